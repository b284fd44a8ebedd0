#include "core/capture/capture.hpp"

#include "core/base/enum_names.hpp"

#include <utility>

namespace gpum {
namespace {

using namespace capture;

constexpr std::chrono::milliseconds polling_period{10};
// What a killed process loses.
constexpr int64_t sealing_period_ns = 250'000'000;
// The fast codec's chunks stay in the processor's cache until they are written. The dense one learns within a chunk.
constexpr std::array<size_t, 2> chunk_bytes{size_t{256} << 10U, size_t{1} << 20U};
constexpr uint64_t default_keep_bytes = uint64_t{64} << 20U;
constexpr uint64_t min_keep_bytes = uint64_t{1} << 20U;
constexpr size_t max_properties = 256;
constexpr size_t max_property_bytes = 65'536;

Properties properties_for(const gpum_capture_desc& desc) {
    check_enum("`codec`", desc.codec, names::codecs.size());
    Properties properties = platform::describe_machine();
    properties.emplace_back("gpumetrics_version", GPUM_VERSION);
    if (desc.property_count > max_properties)
        fail(GPUM_ERROR_INVALID_PARAMETER, "`property_count` is above ", max_properties, ".");
    if (desc.property_count != 0 && (desc.properties == nullptr || desc.property_stride < sizeof(gpum_property)))
        fail(GPUM_ERROR_INVALID_PARAMETER, "`properties` is null, or `property_stride` is not the size of one.");
    for (uint32_t i = 0; i < desc.property_count; ++i) {
        const gpum_property& given = *GPUM_AT(gpum_property, desc.properties, desc.property_stride, i);
        const std::string_view name = or_empty(given.name);
        if (name.empty() || name.size() + or_empty(given.value).size() > max_property_bytes)
            fail(GPUM_ERROR_INVALID_PARAMETER, "Property ", i, " has no name, or is over 64 KiB.");
        std::erase_if(properties, [&](const auto& known) { return known.first == name; });
        properties.emplace_back(name, or_empty(given.value));
    }
    return properties;
}

} // namespace

Capture::Capture(std::shared_ptr<Context> context, const gpum_capture_desc& desc)
    : context_(std::move(context)), codec_(desc.codec), keep_ns_(desc.keep_ns),
      keep_bytes_(desc.keep_bytes != 0 ? desc.keep_bytes : default_keep_bytes), properties_(properties_for(desc)) {
    const bool has_output = desc.output.path != nullptr || desc.output.write != nullptr;
    if (has_output == (keep_ns_ != 0))
        fail(GPUM_ERROR_INVALID_PARAMETER, "Set either `output`, or `keep_ns` for a flight recorder.");
    if (desc.keep_bytes != 0 && (has_output || desc.keep_bytes < min_keep_bytes))
        fail(GPUM_ERROR_INVALID_PARAMETER, "`keep_bytes` is only for a flight recorder, and must be at least 1 MiB.");
    if (has_output) {
        file_.emplace(desc.output, properties_);
        bytes_ = file_->size();
        if (!file_->output().would_replace()) file_->output().commit();
    }
    thread_.emplace("gpum capture", polling_period, [this] {
        const std::scoped_lock lock(mutex_);
        attempt([this] {
            take_inputs();
            // After an early crash, the last run's capture must not pass for this one's.
            const bool is_first = file_ && file_->output().would_replace();
            if (is_first || platform::monotonic_ns() - sealed_ns_ >= sealing_period_ns) seal_all();
        });
    });
}

// A failure may leave half a chunk behind, so nothing is written after one.
template <class Work> void Capture::attempt(Work work) noexcept {
    if (error_.load() != GPUM_SUCCESS) return;
    try {
        try {
            return work();
        } catch (const Error& error) {
            error_ = error.code();
            error_message_ = error.what();
        } catch (const std::bad_alloc&) {
            error_ = GPUM_ERROR_OUT_OF_MEMORY;
            error_message_ = "The process is out of memory.";
        }
        inputs_.clear();
        error_message_ += " The capture has stopped, and has only what came before.";
        context_->log().write(GPUM_LOG_ERROR, error_message_);
    } catch (...) {
        error_ = GPUM_ERROR_FAILED;
    }
}

void Capture::require_no_failure() const {
    if (is_closed_) fail(GPUM_ERROR_INVALID_OPERATION, "The capture has been closed.");
    if (error_.load() != GPUM_SUCCESS) fail(error_.load(), error_message_);
}

gpum_capture_info Capture::info() const {
    return {.error = error_.load(),
            .bytes = bytes_.load(),
            .dropped_rows = dropped_rows_.load(),
            .dropped_events = dropped_events_.load()};
}

void Capture::add(const std::shared_ptr<Producer>& producer) {
    const std::scoped_lock lock(mutex_);
    require_no_failure();
    if (std::ranges::any_of(inputs_, [&](const Input& input) { return &input.reader->producer() == producer.get(); }))
        fail(GPUM_ERROR_INVALID_OPERATION, "The capture has that one already.");
    inputs_.push_back({Reader::of(producer)});
}

void Capture::add(const Batch& batch) {
    const std::scoped_lock lock(mutex_);
    require_no_failure();
    attempt([&] { encode(batch, 0); });
    require_no_failure();
}

// No more than a reader holds is taken from each, so that one which outruns the disk starves no other.
void Capture::take_inputs() {
    std::erase_if(inputs_, [this](Input& input) {
        for (size_t taken_size = 0; taken_size <= input.reader->producer().default_max_rows() + EventLog::max_slots;) {
            const Reader::Taken taken = input.reader->take_raw();
            if (!taken.batch) return taken.state != Producer::State::running;
            const auto let_go = [](Batch* batch) { batch->let_go(); };
            const std::unique_ptr<Batch, decltype(let_go)> held(taken.batch.get());
            encode(*held, taken.dropped_rows - std::exchange(input.dropped_rows, taken.dropped_rows));
            taken_size += 1 + (held->log ? held->log->size() : held->row_count());
        }
        return false;
    });
}

void Capture::take_all() {
    for (const Input& input : inputs_) input.reader->producer().flush();
    take_inputs();
    seal_all();
}

void Capture::encode(const Batch& batch, uint64_t lost_rows) {
    if (!file_ && batch.log && batch.log->size() * sizeof(Record) > keep_bytes_ / 2 &&
        batch.log->size() > max_loose_slots) {
        // A vendor's buffer must not push out all that came before it.
        return encode(*Batch::of_events(batch.stream, batch.path_view, loose_ends(nullptr, *batch.log)), lost_rows);
    }
    dropped_rows_ += lost_rows;
    if (batch.log) dropped_events_ += batch.log->dropped;
    OpenStream& open = streams_[batch.stream.get()];
    if (open.stream.lock() != batch.stream) open = {batch.stream, {stream_count_++}};
    if (!open.encoder) open.encoder = batch.log ? make_event_encoder(codec_) : make_row_encoder(codec_);
    open.origin.stream = batch.stream;
    if (batch.path_view.count > open.origin.paths.count) open.origin.paths = batch.path_view;

    if (!file_ && batch.log) open.begins = open_begins(open.begins.get(), *batch.log);

    // A flight recorder forgets a chunk at a time.
    const size_t limit = file_ ? chunk_bytes[codec_] : std::min<size_t>(chunk_bytes[codec_], keep_bytes_ / 16);
    for (std::optional<size_t> next = 0; next;) {
        next = open.encoder->add(batch, *next, std::exchange(lost_rows, 0));
        open.is_pending = true;
        if (open.encoder->size() >= limit || open.encoder->is_full()) seal(open);
    }
}

void Capture::seal(OpenStream& open) {
    if (open.encoder->size() == 0) return;
    payload_.clear();
    const ChunkType type = open.encoder->finish(payload_, packer_);
    const Bytes payload = payload_.bytes();
    if (file_) {
        file_->write(open.origin, type, payload);
        file_->output().commit();
        bytes_ = file_->size();
        return;
    }
    kept_.push_back(std::make_shared<const KeptChunk>(KeptChunk{open.origin,
                                                                type,
                                                                {payload.begin(), payload.end()},
                                                                platform::monotonic_ns(),
                                                                std::exchange(open.begins_before, open.begins)}));
    forget_old(kept_.back()->bytes());
}

void Capture::seal_all() {
    sealed_ns_ = platform::monotonic_ns();
    for (auto& [address, open] : streams_) {
        if (std::exchange(open.is_pending, false)) {
            seal(open);
        } else {
            // It has been quiet, and may be gone.
            open.encoder.reset();
            open.origin.stream.reset();
        }
    }
    std::erase_if(streams_, [](const auto& entry) { return entry.second.stream.expired(); });
    if (!file_) forget_old(0);
}

void Capture::forget_old(uint64_t added_bytes) {
    const int64_t now = platform::monotonic_ns();
    uint64_t bytes = bytes_ + added_bytes;
    while (!kept_.empty() &&
           (bytes > keep_bytes_ || static_cast<uint64_t>(now - kept_.front()->sealed_ns) > keep_ns_)) {
        bytes -= kept_.front()->bytes();
        kept_.pop_front();
    }
    bytes_ = bytes;
}

// The begins that were forgotten, of zones that outlast that. A hitch or a deadlock is just such a zone.
std::vector<std::shared_ptr<const Capture::KeptChunk>> Capture::chunks_of_open_zones() {
    std::map<uint64_t, std::pair<ChunkOrigin, std::shared_ptr<const EventLog>>> by_stream;
    for (const auto& chunk : kept_) by_stream.try_emplace(chunk->origin.serial, chunk->origin, chunk->begins_before);
    for (const auto& [address, open] : streams_)
        by_stream.try_emplace(open.origin.serial,
                              ChunkOrigin{open.origin.serial, open.stream.lock(), open.origin.paths},
                              open.begins_before);

    std::vector<std::shared_ptr<const KeptChunk>> chunks;
    for (const auto& [serial, found] : by_stream) {
        const auto& [origin, begins] = found;
        if (!origin.stream || !begins || begins->size() == 0) continue;
        const std::unique_ptr<BatchEncoder> encoder = make_event_encoder(GPUM_CODEC_FAST);
        encoder->add(*Batch::of_events(origin.stream, origin.paths, begins), 0, 0);
        payload_.clear();
        const ChunkType type = encoder->finish(payload_, packer_);
        chunks.push_back(std::make_shared<const KeptChunk>(
            KeptChunk{origin, type, {payload_.bytes().begin(), payload_.bytes().end()}}));
    }
    return chunks;
}

void Capture::flush() {
    const std::scoped_lock lock(mutex_);
    require_no_failure();
    attempt([this] { take_all(); });
    require_no_failure();
}

void Capture::save(const gpum_output& output) {
    if (keep_ns_ == 0)
        fail(GPUM_ERROR_INVALID_OPERATION, "Only a flight recorder is saved. This capture writes as it goes.");
    flush();
    std::unique_lock lock(mutex_);
    auto chunks = chunks_of_open_zones();
    chunks.insert(chunks.end(), kept_.begin(), kept_.end());
    lock.unlock();
    FileWriter file(output, properties_);
    if (chunks.empty() && file.output().would_replace())
        fail(GPUM_ERROR_NO_METRICS, "Nothing has been recorded lately, so the existing file is kept.");
    for (const auto& chunk : chunks) file.write(chunk->origin, chunk->type, chunk->payload);
    file.finish();
}

void Capture::close() {
    thread_.reset();
    const std::scoped_lock lock(mutex_);
    bool keeps_old_file = false;
    attempt([&] {
        if (!file_) return;
        take_all();
        keeps_old_file = file_->output().would_replace();
        if (!keeps_old_file) file_->finish();
    });
    inputs_.clear();
    file_.reset();
    require_no_failure();
    is_closed_ = true;
    if (keeps_old_file) fail(GPUM_ERROR_NO_METRICS, "Nothing was recorded, so the existing file is kept.");
}

} // namespace gpum

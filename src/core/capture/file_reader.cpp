#include "core/capture/file_reader.hpp"

namespace gpum::capture {
namespace {

// Of a whole file.
constexpr size_t max_text_bytes = size_t{512} << 20U;
constexpr size_t max_paths = size_t{1} << 24U;
constexpr size_t max_properties = 1024;

} // namespace

Input::Input(const gpum_file_desc& desc) {
    if (desc.path != nullptr ? desc.data != nullptr || desc.size != 0 : desc.data == nullptr)
        fail(GPUM_ERROR_INVALID_PARAMETER, "Set either `path`, or `data` and `size`.");
    if (desc.path != nullptr) {
        file_.emplace(desc.path);
        name_ = concat("'", to_valid_utf8(desc.path), "'");
    } else {
        memory_.assign(static_cast<const std::byte*>(desc.data), static_cast<const std::byte*>(desc.data) + desc.size);
    }
}

bool Input::read(uint64_t offset, std::span<std::byte> bytes) const {
    if (bytes.size() > size() - offset) return false;
    if (file_) return file_->read(offset, bytes);
    std::copy_n(memory_.data() + offset, bytes.size(), bytes.data());
    return true;
}

const char* FileReader::Texts::intern(std::string text) {
    constexpr size_t overhead = 64;
    const auto [known, is_new] = all.insert(std::move(text));
    if (is_new) bytes += known->size() + overhead;
    if (bytes > max_text_bytes) damaged("it has over 512 MiB of names");
    return known->c_str();
}

FileReader::FileReader(std::shared_ptr<const Input> input, Wanted wanted) : input_(std::move(input)), wanted_(wanted) {
    const std::string& name = input_->name();
    if (input_->size() == 0) fail(GPUM_ERROR_BAD_FILE, name, " is empty.");
    FileHeader header;
    const auto bytes = std::as_writable_bytes(std::span(&header, 1));
    const bool has_all = input_->read(0, bytes.first(std::min<uint64_t>(bytes.size(), input_->size()))) &&
                         input_->size() >= bytes.size();
    if (header.magic != FileHeader().magic)
        fail(GPUM_ERROR_BAD_FILE, name, " is not a gpumetrics capture, or has been changed as if it were text.");
    if (has_all && header.version != ~header.inverted_version) refuse("its version does not match its check");
    if (has_all && header.version != format_version) {
        fail(GPUM_ERROR_UNSUPPORTED, name, " has format version ", header.version,
             ", and this gpumetrics reads version ", format_version, ". Upgrade it.");
    }
    offset_ = sizeof header;
    try {
        if (has_all && read_chunk()) return;
    } catch (const Damage& damage) {
        refuse(damage.what());
    }
    fail(GPUM_ERROR_BAD_FILE, name, " is cut short before its first record.");
}

void FileReader::refuse(const char* damage) {
    fail(GPUM_ERROR_BAD_FILE, input_->name(), " is damaged in the chunk at byte ", chunk_offset_, ": ", damage, ".",
         chunk_offset_ > sizeof(FileHeader) ? " What comes before it is intact." : "");
}

gpum_file_info FileReader::info() const {
    return {.format_version = format_version,
            .size = input_->size(),
            .bytes_read = offset_.load(),
            .is_cut_short = is_cut_short_.load() ? 1U : 0U,
            .property_count = static_cast<uint32_t>(properties_.size()),
            .property_stride = sizeof(gpum_property),
            .properties = properties_.data()};
}

Producer::State FileReader::pump() {
    const std::scoped_lock lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    try {
        try {
            while (!has_ended_) {
                if (const std::shared_ptr<Batch> batch = decoder_ ? decoder_->next() : nullptr) {
                    publisher_.publish(batch);
                    return State::running;
                }
                decoder_.reset();
                has_ended_ = !read_chunk();
            }
            return State::ended;
        } catch (const Damage& damage) {
            refuse(damage.what());
        }
    } catch (...) {
        failure_ = std::current_exception();
        throw;
    }
}

bool FileReader::read_payload(ChunkHeader& header) {
    chunk_offset_ = offset_;
    if (!input_->read(chunk_offset_, std::as_writable_bytes(std::span(&header, 1)))) return false;
    if (!header.is_intact(chunk_count_)) damaged("its header does not match its checksum");
    if (header.size > max_chunk_bytes) damaged("it is over 64 MiB");
    const uint64_t start = chunk_offset_ + sizeof header;
    if (header.size > input_->size() - start) return false;
    const std::span<std::byte> payload(payload_.room(header.size + ByteReader::padding), header.size);
    std::fill_n(payload.data() + payload.size(), ByteReader::padding, std::byte{0});
    if (!input_->read(start, payload)) return false;
    if (!header.matches(payload)) damaged("it does not match its checksum");
    sections_.start(payload);
    offset_ = start + header.size;
    return true;
}

bool FileReader::read_chunk() {
    ChunkHeader header;
    is_cut_short_ = !read_payload(header);
    if (is_cut_short_) return false;
    if ((chunk_count_++ == 0) != (header.type == ChunkType::properties)) damaged("the properties are not first");
    const auto stream = [&]() -> KnownStream& {
        if (header.stream >= streams_.size()) damaged("its stream was never given");
        return streams_[header.stream];
    };
    const auto state_for = [&](bool is_events) -> StreamState& {
        if (is_events != (stream().state.stream->view().kind == GPUM_STREAM_TIMELINE))
            damaged("its stream is of another kind");
        return stream().state;
    };
    switch (header.type) {
    case ChunkType::properties: read_properties(ByteReader(sections_.next())); break;
    case ChunkType::stream: read_stream(header.stream, ByteReader(sections_.next())); break;
    case ChunkType::names: read_names(stream(), ByteReader(sections_.next())); break;
    case ChunkType::rows: decoder_ = make_row_decoder(sections_, state_for(false)); break;
    case ChunkType::fast_events:
    case ChunkType::dense_events:
        if (wanted_ == Wanted::all) decoder_ = make_event_decoder(header.type, sections_, state_for(true));
        break;
    case ChunkType::end:
        chunk_offset_ = offset_;
        if (chunk_offset_ != input_->size()) damaged("it comes after the end, as if two files had been joined");
        return false;
    default: damaged("it is of no known type");
    }
    return true;
}

void FileReader::read_properties(ByteReader in) {
    while (in.left() != 0) {
        if (properties_.size() == max_properties) damaged("it has too many properties");
        properties_.push_back({texts_->intern(in.text()), texts_->intern(in.text())});
    }
}

void FileReader::read_stream(uint16_t index, ByteReader in) {
    if (index != streams_.size()) damaged("a stream is out of order");
    const gpum_stream about{.kind = in.at_most(GPUM_STREAM_TIMELINE),
                            .index = index,
                            .process_id = in.at_most(),
                            .device = in.fixed<gpum_device_id>(),
                            .device_name = texts_->intern(in.text()),
                            .source = texts_->intern(in.text())};
    // A stream has its own copy of both.
    texts_->bytes += std::strlen(about.device_name) + std::strlen(about.source);
    if (texts_->bytes > max_text_bytes) damaged("it has over 512 MiB of names");
    const auto paths = std::make_shared<Paths>(Paths{texts_});
    streams_.push_back({{.stream = std::make_shared<const Stream>(about, paths),
                         .intern = [this](std::string text) { return texts_->intern(std::move(text)); }},
                        paths});
}

void FileReader::read_names(KnownStream& known, ByteReader in) {
    Paths& paths = *known.paths;
    const bool are_paths = known.state.stream->view().kind != GPUM_STREAM_TIMELINE;
    while (in.left() != 0) {
        if (++path_count_ > max_paths) damaged("it has over 16,777,216 names");
        const uint32_t parent = in.at_most(paths.names.size()) - 1;
        if ((parent != GPUM_NO_INDEX) != (are_paths && paths.names.size() != 0)) damaged("a path has the wrong parent");
        paths.parents.push_back(parent);
        paths.names.push_back(texts_->intern(in.text()));
    }
    known.state.paths = {paths.names.data(), paths.parents.data(), static_cast<uint32_t>(paths.names.size())};
}

} // namespace gpum::capture

#include "sources/nvidia/activity.hpp"

#include <cxxabi.h>

#include <atomic>
#include <cstring>
#include <mutex>
#include <unordered_map>
#include <utility>

namespace gpum::nvidia {
namespace {

using cupti::ActivityKind;

constexpr std::array kinds{ActivityKind::kernel, ActivityKind::copy, ActivityKind::memset, ActivityKind::peer_copy};
// CUPTI gives a buffer back only when all its records are complete, so a small one comes back sooner.
constexpr size_t buffer_bytes = size_t{64} << 10U;
constexpr uint32_t max_buffers = 512;
constexpr int64_t flush_period_ns = 100'000'000;

template <class Record> Record record_at(const void* bytes) {
    Record record;
    std::memcpy(&record, bytes, sizeof record);
    return record;
}

const char* copy_name(uint8_t kind) {
    constexpr std::array names{"Copy",
                               "Copy from host to device",
                               "Copy from device to host",
                               "Copy from host to array",
                               "Copy from array to host",
                               "Copy from array to array",
                               "Copy from array to device",
                               "Copy from device to array",
                               "Copy from device to device",
                               "Copy from host to host",
                               "Copy from peer to peer"};
    return kind < names.size() ? names[kind] : names[0];
}

std::string demangled(const std::string& name) {
    const auto release = [](char* text) { std::free(text); };
    const std::unique_ptr<char, decltype(release)> text(
        name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr) : nullptr);
    return to_valid_utf8(text ? text.get() : name);
}

// CUPTI's callbacks carry no pointer and cannot be taken back, so this lasts as long as the process.
class Inbox {
public:
    static Inbox& get() {
        static auto* const inbox = new Inbox();
        return *inbox;
    }

    static void lend(uint8_t** buffer, size_t* size, size_t* max_records) {
        // With no buffer CUPTI drops the records, and counts them.
        *buffer = ++get().lent_ <= max_buffers ? static_cast<uint8_t*>(std::malloc(buffer_bytes)) : nullptr;
        if (*buffer == nullptr) --get().lent_;
        *size = *buffer != nullptr ? buffer_bytes : 0;
        *max_records = 0;
    }

    static void take_back(void* /*context*/, uint32_t /*stream*/, uint8_t* buffer, size_t /*size*/, size_t valid_size) {
        if (buffer == nullptr) return;
        get().read(buffer, valid_size);
        std::free(buffer);
        --get().lent_;
    }

    void open(cupti::NextRecord* next_record) {
        const std::scoped_lock lock(mutex_);
        next_record_ = next_record;
        activities_ = {};
    }

    Activities take() {
        const std::scoped_lock lock(mutex_);
        return std::exchange(activities_, {});
    }

private:
    void read(uint8_t* buffer, size_t size) noexcept {
        const std::scoped_lock lock(mutex_);
        for (void* record = nullptr;
             next_record_ != nullptr && size != 0 && next_record_(buffer, size, &record) == cupti::Result::success;) {
            try {
                add(record);
            } catch (const std::bad_alloc&) {
                ++activities_.dropped;
            }
        }
    }

    void add(const void* bytes) {
        switch (record_at<ActivityKind>(bytes)) {
        case ActivityKind::kernel: {
            const auto kernel = record_at<cupti::KernelRecord>(bytes);
            return add(kernel, kernel.name != nullptr ? kernel.name : "Kernel");
        }
        case ActivityKind::copy: {
            const auto copy = record_at<cupti::MemoryRecord>(bytes);
            return add(copy, copy_name(copy.head.copy_kind));
        }
        case ActivityKind::peer_copy: {
            const auto copy = record_at<cupti::PeerCopyRecord>(bytes);
            return add(copy, copy_name(copy.head.copy_kind));
        }
        case ActivityKind::memset: return add(record_at<cupti::MemoryRecord>(bytes), "Memset");
        }
    }

    template <class Record> void add(const Record& record, const char* name) {
        // It had not finished, or the GPU had no memory to time it.
        if (record.head.start == 0 || record.head.end == 0) {
            ++activities_.dropped;
            return;
        }
        activities_.add({.engine = concat("CUDA device ", record.device, ", stream ", record.stream),
                         .name = name,
                         .start_ns = static_cast<int64_t>(record.head.start),
                         .end_ns = static_cast<int64_t>(record.head.end),
                         .id = record.correlation,
                         .bytes = record.head.kind != ActivityKind::kernel ? record.head.bytes : GPUM_NO_VALUE});
    }

    std::atomic<uint32_t> lent_{0};
    std::mutex mutex_;
    cupti::NextRecord* next_record_ = nullptr;
    Activities activities_;
};

#define GPUM_CUPTI_FUNCTION(Type, symbol) library.function<cupti::Type>(#symbol)

class CudaFeed final : public ActivityFeed {
public:
    explicit CudaFeed(const Cupti& library)
        : unsubscribe_(GPUM_CUPTI_FUNCTION(Unsubscribe, cuptiUnsubscribe)),
          disable_(GPUM_CUPTI_FUNCTION(SwitchActivity, cuptiActivityDisable)),
          flush_(GPUM_CUPTI_FUNCTION(FlushActivity, cuptiActivityFlushAll)),
          count_dropped_(GPUM_CUPTI_FUNCTION(CountDropped, cuptiActivityGetNumDroppedRecords)) {
        // Only to find out whether another tool has CUPTI, whose buffers this would otherwise take over.
        const auto ignore = [](void* /*user_data*/, uint32_t /*domain*/, uint32_t /*id*/, const void* /*data*/) {};
        Cupti::check(GPUM_CUPTI_FUNCTION(Subscribe, cuptiSubscribe)(&subscriber_, ignore, nullptr), "cuptiSubscribe");
        try {
            Inbox::get().open(GPUM_CUPTI_FUNCTION(NextRecord, cuptiActivityGetNextRecord));
            const auto clock = [] { return static_cast<uint64_t>(platform::monotonic_ns()); };
            Cupti::check(GPUM_CUPTI_FUNCTION(SetClock, cuptiActivityRegisterTimestampCallback)(clock),
                         "cuptiActivityRegisterTimestampCallback");
            Cupti::check(
                GPUM_CUPTI_FUNCTION(SetBufferCallbacks, cuptiActivityRegisterCallbacks)(Inbox::lend, Inbox::take_back),
                "cuptiActivityRegisterCallbacks");
            for (; enabled_ < kinds.size(); ++enabled_)
                Cupti::check(GPUM_CUPTI_FUNCTION(SwitchActivity, cuptiActivityEnable)(kinds[enabled_]),
                             "cuptiActivityEnable");
        } catch (...) {
            close();
            throw;
        }
    }
    ~CudaFeed() override { close(); }
    CudaFeed(const CudaFeed&) = delete;
    CudaFeed& operator=(const CudaFeed&) = delete;

    Activities take(Urgency urgency) override {
        size_t dropped = 0;
        const int64_t now = platform::monotonic_ns();
        if (urgency != Urgency::routine || now - flushed_ns_ >= flush_period_ns) {
            flushed_ns_ = now;
            urgency == Urgency::last ? stop() : static_cast<void>(flush_(0));
            if (count_dropped_(nullptr, 0, &dropped) != cupti::Result::success) dropped = 0;
        }
        Activities taken = Inbox::get().take();
        taken.dropped += dropped;
        constexpr size_t max_remembered = 16'384;
        if (names_.size() > max_remembered) names_.clear();
        for (Activity& activity : taken.finished) {
            const auto [known, is_new] = names_.try_emplace(activity.name);
            if (is_new) known->second = demangled(activity.name);
            activity.name = known->second;
            activity.process_id = process_id_;
        }
        return taken;
    }

private:
    void stop() noexcept {
        if (enabled_ == 0) return;
        while (enabled_ > 0) disable_(kinds[--enabled_]);
        flush_(cupti::flush_forced);
    }

    void close() noexcept {
        stop();
        Inbox::get().open(nullptr);
        unsubscribe_(subscriber_);
    }

    cupti::Unsubscribe* const unsubscribe_;
    cupti::SwitchActivity* const disable_;
    cupti::FlushActivity* const flush_;
    cupti::CountDropped* const count_dropped_;
    const uint32_t process_id_ = platform::process_id();
    void* subscriber_ = nullptr;
    size_t enabled_ = 0;
    int64_t flushed_ns_ = platform::monotonic_ns();
    std::unordered_map<std::string, std::string> names_;
};

} // namespace

std::unique_ptr<ActivityFeed> make_activity_feed(const Cupti& library) {
    if (library.state.availability != GPUM_AVAILABLE) refuse_to_start(activity_source_name, library.state);
    return std::make_unique<CudaFeed>(library);
}

} // namespace gpum::nvidia

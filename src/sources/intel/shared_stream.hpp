#pragma once

#include "sources/intel/catalog.hpp"
#include "sources/shared/report_window.hpp"

namespace gpum::intel {

// One meter's share of a stream. Guarded by the unit's lock while it has joined.
struct StreamClient {
    std::vector<MeterRequest::Entry> entries;
    const void* sampler = nullptr;
    Set* set = nullptr;
    uint64_t interval_ns = 0;
    std::vector<Column> columns; // In the set that is open, which may be another's.
    ReportWindow window;
    Stream::Loss loss = Stream::Loss::none; // In this window.
};

// A unit has one stream, so the process's meters share this. Every call needs the unit's lock.
class SharedStream {
public:
    explicit SharedStream(std::shared_ptr<Unit> unit) : unit_(std::move(unit)) {}

    // For as long as its meter exists. Fails if it could not run beside each pass of the other samplers.
    void admit(const StreamClient& client);
    void dismiss(const StreamClient& client) noexcept { std::erase(admitted_, &client); }

    // Opens its window. Fails unless one set has its metrics and the other clients'.
    void join(StreamClient& client);
    void leave(StreamClient& client) noexcept;
    void drain();
    // Opens its next window.
    static void renew(StreamClient& client);
    [[nodiscard]] uint64_t interval_ns() const { return stream_->interval_ns; }

private:
    void open(Set& set, uint64_t interval_ns);
    void close() noexcept;
    void share_out(Stream::Loss loss);

    const std::shared_ptr<Unit> unit_;
    std::vector<const StreamClient*> admitted_;
    std::vector<StreamClient*> clients_;
    std::optional<Lease> lease_;
    std::unique_ptr<Stream> stream_;
    Set* set_ = nullptr;
    uint64_t asked_interval_ns_ = 0;
    Rows rows_;
};

} // namespace gpum::intel

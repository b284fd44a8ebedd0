#include "sources/intel/shared_stream.hpp"

namespace gpum::intel {
namespace {

// The hardware keeps adding reports, so a drain that is slower than it must stop somewhere.
constexpr int most_reads = 1024;

bool serves(const Set& set, const StreamClient& client) {
    return &set == client.set || std::ranges::all_of(client.entries, [&](const MeterRequest::Entry& entry) {
        return set.find(entry.metric->request).has_value();
    });
}

[[noreturn]] void refuse_other_set() {
    fail(GPUM_ERROR_BUSY, "Another sampler in this process has the GPU's counters on another set. Select them all in "
                          "one sampler, which takes them in turns.");
}

} // namespace

void SharedStream::admit(const StreamClient& client) {
    for (const StreamClient* other : admitted_) {
        if (other->sampler != client.sampler && !serves(*other->set, client) && !serves(*client.set, *other))
            refuse_other_set();
    }
    admitted_.push_back(&client);
}

void SharedStream::open(Set& set, uint64_t interval_ns) {
    stream_.reset();
    if (!lease_) lease_.emplace(*unit_, "a sampler");
    stream_ = set.open_stream(interval_ns);
    set_ = &set;
    asked_interval_ns_ = interval_ns;
    for (StreamClient* client : clients_) client->window.has_gap = true;
}

void SharedStream::close() noexcept {
    stream_.reset();
    lease_.reset();
    for (StreamClient* client : clients_) client->window.is_lost = true;
}

void SharedStream::join(StreamClient& client) {
    if (stream_) drain();
    std::erase(clients_, &client);
    const auto serves_others = [this](const Set& set) {
        return std::ranges::all_of(clients_, [&](const StreamClient* other) { return serves(set, *other); });
    };
    Set* set = stream_ && serves(*set_, client) ? set_ : client.set;
    if (!serves_others(*set)) {
        const auto wider = std::ranges::find_if(clients_, [&](const StreamClient* other) {
            return serves(*other->set, client) && serves_others(*other->set);
        });
        if (wider == clients_.end()) refuse_other_set();
        set = (*wider)->set;
    }
    uint64_t interval_ns = client.interval_ns;
    for (const StreamClient* other : clients_) interval_ns = std::min(interval_ns, other->interval_ns);

    try {
        if (!stream_ || set != set_ || interval_ns < asked_interval_ns_) open(*set, interval_ns);
        renew(client);
        clients_.push_back(&client);
        for (StreamClient* member : clients_) {
            member->columns.clear();
            for (const MeterRequest::Entry& entry : member->entries) member->columns.emplace_back(*set, entry, *unit_);
        }
    } catch (...) {
        close();
        throw;
    }
}

void SharedStream::leave(StreamClient& client) noexcept {
    std::erase(clients_, &client);
    if (clients_.empty()) close();
}

void SharedStream::renew(StreamClient& client) {
    client.window = ReportWindow(client.entries.size());
    client.loss = Stream::Loss::none;
}

void SharedStream::share_out(Stream::Loss loss) {
    const size_t width = set_->symbols.size();
    const size_t time = set_->find(time_symbol).value_or(0);
    for (size_t start = 0; start + width <= rows_.values.size(); start += width) {
        const double* const row = &rows_.values[start];
        // A row that spans lost reports may hold wrapped counters, or an earlier window's work. Level Zero gives no
        // other sign of one.
        if (!(row[time] <= 1.5 * static_cast<double>(stream_->interval_ns))) {
            loss = std::max(loss, Stream::Loss::some_reports);
            continue;
        }
        for (StreamClient* client : clients_) {
            for (size_t i = 0; i < client->columns.size(); ++i)
                client->window.add(i, client->columns[i].value_in(row, rows_.tiles), row[time],
                                   client->columns[i].is_rounded_down() ? 1.0 / rows_.tiles : 0);
        }
    }
    for (StreamClient* client : clients_) {
        client->loss = std::max(client->loss, loss);
        client->window.has_gap = client->window.has_gap || loss != Stream::Loss::none;
        client->window.is_lost = client->window.is_lost || loss == Stream::Loss::buffer;
    }
}

void SharedStream::drain() {
    try {
        if (!stream_) fail(GPUM_ERROR_FAILED, "The stream of counters closed after a failure in another sampler.");
        for (int round = 0; round < most_reads; ++round) {
            const Stream::Progress progress = stream_->read(rows_);
            share_out(progress.loss);
            if (!progress.may_have_more) return;
        }
        // What is left in the buffer is old, and would be taken for the next window's.
        rows_.values.clear();
        share_out(Stream::Loss::buffer);
        open(*set_, asked_interval_ns_);
    } catch (...) {
        close();
        throw;
    }
}

} // namespace gpum::intel

#include "core/results/reader.hpp"

#include "core/base/polling.hpp"

#include <utility>

namespace gpum {
namespace {

// A small batch counts as more than its rows, so that the bound on rows is a bound on memory.
size_t weight_of(const Batch& batch) {
    constexpr size_t run_weight = 16;
    if (batch.log) return batch.log->size() + (run_weight * batch.log->runs().size()) + 64;
    return std::max<size_t>(batch.row_count(), 8);
}

} // namespace

std::shared_ptr<Reader> Reader::of(const std::shared_ptr<Producer>& producer, uint32_t max_rows) {
    auto reader = std::make_shared<Reader>(producer, max_rows != 0 ? max_rows : producer->default_max_rows());
    producer->add_reader(reader);
    return reader;
}

Reader::Reader(std::shared_ptr<Producer> producer, uint32_t max_rows)
    : producer_(std::move(producer)), max_rows_(max_rows) {}

Reader::~Reader() {
    while (const auto batch = pop_locked()) batch->let_go();
}

std::shared_ptr<Batch> Reader::pop_locked() {
    if (first_ == batches_.size()) return nullptr;
    std::shared_ptr<Batch> batch = std::move(batches_[first_++]);
    queued_rows_ -= weight_of(*batch);
    if (2 * first_ >= batches_.size()) {
        batches_.erase(batches_.begin(), batches_.begin() + static_cast<ptrdiff_t>(std::exchange(first_, 0)));
    }
    return batch;
}

Reader::Taken Reader::pop() {
    const std::scoped_lock lock(mutex_);
    if (loose_ends_) loose_ends_->hold();
    std::shared_ptr<Batch> batch = loose_ends_ ? std::move(loose_ends_) : pop_locked();
    if (batch) dropped_rows_ += batch->rows_lost_before;
    if (batch && batch->log) dropped_events_ += batch->log->dropped;
    return {std::move(batch), Producer::State::running, dropped_rows_, dropped_events_};
}

Reader::Taken Reader::pop_and_merge() {
    if (!producer_->has_events()) return pop();
    const std::scoped_lock lock(merge_mutex_);
    Taken taken = pop();
    if (taken.batch && taken.batch->log) {
        taken.batch = merger_.merge(*taken.batch);
        taken.batch->hold();
    }
    return taken;
}

template <class Pop> Reader::Taken Reader::take(uint64_t timeout_ns, Pop pop_next) {
    Taken taken = pop_next();
    if (taken.batch) return taken;
    if (producer_->pushes() && timeout_ns != 0) {
        constexpr uint64_t decades_ns = 1ULL << 61U;
        std::unique_lock lock(mutex_);
        changed_.wait_for(lock, std::chrono::nanoseconds(std::min(std::exchange(timeout_ns, 0), decades_ns)),
                          [this] { return first_ < batches_.size() || producer_->pump() != Producer::State::running; });
    }
    poll_until(timeout_ns, [&] {
        const Producer::State state = producer_->pump();
        taken = pop_next();
        taken.state = state;
        return taken.batch || state != Producer::State::running;
    });
    return taken;
}

Reader::Taken Reader::take(uint64_t timeout_ns) {
    // A file gives a batch for each pump, which another thread must not take.
    std::unique_lock in_turn(turn_mutex_, std::defer_lock);
    if (producer_->has_events() && !producer_->pushes()) in_turn.lock();
    return take(timeout_ns, [this] { return pop_and_merge(); });
}

Reader::Taken Reader::take_raw() {
    return take(0, [this] { return pop(); });
}

std::vector<std::shared_ptr<Batch>> Reader::unfinished_zones() {
    const std::scoped_lock lock(merge_mutex_);
    return merger_.unfinished();
}

void Reader::drop(const Batch& batch) noexcept {
    dropped_rows_ += batch.row_count();
    if (!batch.log) return;
    try {
        loose_ends_ = Batch::of_events(batch.stream, batch.path_view,
                                       loose_ends(loose_ends_ ? loose_ends_->log.get() : nullptr, *batch.log));
    } catch (const std::bad_alloc&) {
        dropped_events_ += batch.log->dropped + batch.log->size();
    }
}

void Reader::deliver(const std::shared_ptr<Batch>& batch) noexcept {
    const std::scoped_lock lock(mutex_);
    while (queued_rows_ > 0 && queued_rows_ + weight_of(*batch) > max_rows_) {
        const std::shared_ptr<Batch> oldest = pop_locked();
        drop(*oldest);
        oldest->let_go();
    }
    try {
        batches_.push_back(batch);
        queued_rows_ += weight_of(*batch);
        batch->hold();
    } catch (const std::bad_alloc&) {
        dropped_rows_ += batch->row_count();
        if (batch->log) dropped_events_ += batch->log->dropped + batch->log->size();
    }
    changed_.notify_all();
}

void Reader::wake() {
    const std::scoped_lock lock(mutex_);
    changed_.notify_all();
}

template <class Visit> void Publisher::for_each_reader(Visit visit) {
    const std::scoped_lock lock(mutex_);
    for (const auto& known : readers_) {
        if (const auto reader = known.lock()) visit(*reader);
    }
}

void Publisher::wake_readers() {
    for_each_reader([](Reader& reader) { reader.wake(); });
}

void Publisher::add_reader(const std::shared_ptr<Reader>& reader) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(readers_, [](const auto& known) { return known.expired(); });
    readers_.push_back(reader);
}

std::shared_ptr<Batch> Publisher::empty_batch(std::shared_ptr<const Selection> selection, size_t expected_rows) {
    // A few rows in a large batch would pin far more memory than a slow reader's limit allows for.
    auto* spare = std::ranges::find_if(recent_, [&](const auto& batch) {
        return batch && !batch->is_held() && batch->capacity() <= (4 * expected_rows) + 32;
    });
    if (spare == recent_.end()) {
        spare = &recent_[next_replaced_++ % recent_.size()];
        *spare = std::make_shared<Batch>();
    }
    (*spare)->reset(std::move(selection));
    return *spare;
}

void Publisher::publish(const std::shared_ptr<Batch>& batch) {
    batch->seal();
    for_each_reader([&](Reader& reader) { reader.deliver(batch); });
}

} // namespace gpum

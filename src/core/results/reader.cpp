#include "core/results/reader.hpp"

#include "core/base/polling.hpp"

#include <utility>

namespace gpum {
namespace {

// A small batch counts as more than its rows, so that the bound on rows is a bound on memory.
size_t weight_of(const Batch& batch) { return std::max<size_t>(batch.row_count(), 8); }

} // namespace

Reader::Reader(std::shared_ptr<Producer> producer, uint32_t max_rows)
    : producer_(std::move(producer)), max_rows_(max_rows != 0 ? max_rows : default_max_rows) {}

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
    return {pop_locked(), Producer::State::running, dropped_rows_};
}

Reader::Taken Reader::take(uint64_t timeout_ns) {
    Taken taken = pop();
    if (taken.batch) return taken;
    if (producer_->pushes() && timeout_ns != 0) {
        constexpr uint64_t decades_ns = 1ULL << 61U;
        std::unique_lock lock(mutex_);
        changed_.wait_for(lock, std::chrono::nanoseconds(std::min(std::exchange(timeout_ns, 0), decades_ns)),
                          [this] { return first_ < batches_.size() || producer_->pump() != Producer::State::running; });
    }
    poll_until(timeout_ns, [&] {
        const Producer::State state = producer_->pump();
        taken = pop();
        taken.state = state;
        return taken.batch || state != Producer::State::running;
    });
    return taken;
}

void Reader::deliver(const std::shared_ptr<Batch>& batch) noexcept {
    const std::scoped_lock lock(mutex_);
    while (queued_rows_ > 0 && queued_rows_ + weight_of(*batch) > max_rows_) {
        const std::shared_ptr<Batch> oldest = pop_locked();
        dropped_rows_ += oldest->row_count();
        oldest->let_go();
    }
    try {
        batches_.push_back(batch);
        queued_rows_ += weight_of(*batch);
        batch->hold();
    } catch (const std::bad_alloc&) {
        dropped_rows_ += batch->row_count();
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

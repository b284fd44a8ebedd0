#pragma once

#include "core/results/reader.hpp"
#include "core/session/row_writer.hpp"

namespace gpum {

// Reads finished submits and publishes their rows. One thread at a time.
class Collector {
public:
    static constexpr uint32_t max_reserved_scopes = 65'536;

    Collector(Backend& backend, std::shared_ptr<NameTable> names);

    Publisher& publisher() { return publisher_; }
    [[nodiscard]] const ClockMap& clock() const { return clock_; }

    // The number of the reserved scope with that parent and name.
    uint32_t reserve_scope(uint32_t parent, const Name& name);

    // How many submits at the front of one queue can be written. Sets `device_lost` on finding that it is.
    size_t count_finished(std::span<Submission* const> queue, bool& device_lost);

    void write(std::span<Submission* const> finished);
    void complete(Frame& frame);
    void publish();
    // A batch that was kept from the readers.
    void publish(const std::shared_ptr<Batch>& batch);

    // Copied into each batch.
    std::vector<const char*> queue_names;

private:
    bool read_results(Submission& submission, bool& device_lost);
    void label(Batch& batch) const;
    Batch& batch_for(const Frame& frame, size_t expected_rows);

    Backend& backend_;
    std::shared_ptr<PathTable> paths_;
    std::shared_ptr<const Stream> stream_;
    RowRegistry registry_;
    std::unordered_map<uint64_t, uint32_t> reserved_by_parent_and_name_;
    ClockMap clock_;
    RowWriter row_writer_;
    Publisher publisher_;
    std::shared_ptr<Batch> batch_;
};

} // namespace gpum

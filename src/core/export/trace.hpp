#pragma once

#include "core/export/exporter.hpp"

#include <map>
#include <variant>

namespace gpum::exports {

// What Perfetto's and Chrome's formats share: laying a capture out on rows in which slices nest, as viewers need.
class TraceExporter : public Exporter {
public:
    void add_rows(const Batch& batch) final;
    void add_events(const Batch& batch) final;

protected:
    // A row of a viewer.
    struct Lane {
        enum class Kind : uint8_t { thread, process, gpu };

        Kind kind = Kind::thread;
        uint64_t id = 0; // From 1.
        std::string name;
        uint32_t process_id = 0;
        uint32_t thread_id = 0;
        uint32_t gpu = 0;
        std::vector<std::pair<const char*, int64_t>> open_zones; // Names and starts.
    };

    struct Counter {
        uint64_t id = 0; // From the same numbers as lanes.
        std::string name;
        std::string unit;
        uint32_t process_id = 0;
        std::optional<uint32_t> gpu;
    };

    struct Argument {
        const char* name;
        std::variant<uint64_t, std::string> value;
        bool is_number = true;
    };

    // Names stay where they are until the export ends.
    struct Slice {
        const char* name = "";
        int64_t start_ns = 0;
        int64_t end_ns = 0; // GPUM_NO_TIME if it never ended.
        std::span<const Argument> arguments;
        uint64_t submit = 0;    // From 1: the one that it is part of, or stands for.
        bool is_submit = false; // An instant then starts an arrow, and a slice ends it.
    };

    struct Program {
        std::string name;
        uint32_t process_id = 0;
    };

    using Number = std::variant<int64_t, double>;

    // It is of that window, and is shown until the next.
    struct Count {
        int64_t start_ns = 0;
        int64_t end_ns = 0;
        Number number;
    };

    // Again if a thread's name changes.
    virtual void define(const Lane& lane) = 0;
    virtual void define(const Counter& counter) = 0;
    // In a thread's own order, which is all that tells a viewer how zones with the same times nest.
    virtual void begin_zone(const Lane& lane, const Slice& zone) = 0;
    virtual void end_zone(const Lane& lane, const Slice& zone) = 0;
    virtual void add_slice(const Lane& lane, const Slice& slice) = 0;
    virtual void add_instant(const Lane& lane, const Slice& instant) = 0;
    virtual void add_count(const Counter& counter, const Count& value) = 0;

    static Program program_in(Properties properties);
    uint64_t new_id() { return ++last_id_; }

private:
    // One queue or engine, and further lanes for work that overlaps without nesting.
    struct LaneGroup {
        struct Stack {
            Lane lane;
            std::vector<std::pair<int64_t, uint64_t>> open; // Ends and ids, the outermost first.
            int64_t free_from_ns = 0;
        };

        Lane first;
        std::vector<Stack> stacks;
    };

    using Key = std::tuple<Lane::Kind, uint32_t, uint32_t, std::string>;

    uint32_t gpu_of(const gpum_stream& stream);
    Lane& thread(uint32_t process_id, uint32_t thread_id, const char* name = nullptr);
    LaneGroup& group(Lane::Kind kind, uint32_t process_id, uint32_t gpu, std::string name);
    void place(LaneGroup& group, const Slice& slice, uint64_t id = 0, uint64_t parent = 0);
    void count(const Counter& wanted, const Count& value);
    void add_counts(const Batch& batch, size_t row, const char* suffix);
    void add_submits(const Batch& batch, uint64_t first_submit);
    void add_scope(const Batch& batch, size_t row, LaneGroup& lanes, uint64_t submit);
    void open_zone(Lane& lane, const Slice& zone);
    void close_zone(Lane& lane, const Slice& zone);
    void add_event(const gpum_event& event, const gpum_track& track, Lane* own);

    uint64_t last_id_ = 0;
    uint64_t submit_count_ = 0;
    std::map<std::string, uint32_t> gpus_;
    std::map<std::pair<uint32_t, uint32_t>, Lane> threads_;
    std::map<Key, LaneGroup> groups_;
    std::map<std::tuple<uint32_t, std::optional<uint32_t>, std::string>, Counter> counters_;
    std::vector<Argument> arguments_;
};

} // namespace gpum::exports

#pragma once

#include "support/catch.hpp"

#include <iosfwd>

// A batch's event, copied.
struct Event {
    gpum_event_kind kind = 0;
    std::string name;
    int64_t time_ns = 0;
    int64_t start_ns = GPUM_NO_TIME;
    uint64_t context_id = 0;
    uint64_t value = GPUM_NO_VALUE;
    uint32_t version = 0;
    std::string data;
    uint16_t cpu = 0;
    std::string track;
    uint64_t track_id = 0;
    uint32_t track_flags = 0;
    uint32_t process_id = 0;
    uint32_t thread_id = 0;
    int32_t priority = 0;

    bool operator==(const Event&) const = default;
};

std::ostream& operator<<(std::ostream& out, const Event& event);

struct Events {
    // Takes every batch that is ready.
    explicit Events(gpum_reader reader);

    // As "+outer +inner -inner !mark =value -outer", with "(" and ")" for spans.
    [[nodiscard]] std::string outline() const;
    [[nodiscard]] std::vector<Event> of_kind(gpum_event_kind kind) const;

    std::vector<Event> all;
    uint64_t dropped = 0;
    gpum_result result = GPUM_SUCCESS;
};

// The result of recording it.
gpum_result record(const char* name, gpum_event_desc desc);
gpum_result record_at(int64_t time_ns, gpum_event_kind kind, const char* name, gpum_event_desc desc = {});

gpum_output output_to(std::string& bytes);
gpumetrics::File open_bytes(gpum_context context, const std::string& bytes);
std::string export_of(gpumetrics::File& file, gpum_export_format format);

// A folder that goes with this object.
class Scratch {
public:
    Scratch();
    ~Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;

    [[nodiscard]] std::string path(const std::string& name) const { return folder_ + "/" + name; }
    [[nodiscard]] std::string read(const std::string& name) const;
    void write(const std::string& name, const std::string& bytes) const;
    [[nodiscard]] std::vector<std::string> names() const;

private:
    std::string folder_;
};

#pragma once

#include <gpumetrics/gpumetrics.hpp>

#include <map>
#include <string>

// A batch's row, copied.
struct Row {
    std::string name;
    std::string path; // "frame/scene/shadows"
    std::string queue;
    uint64_t frame = 0;
    uint64_t submit = 0;
    uint64_t id = 0;
    uint64_t parent = 0;
    uint64_t tag = 0;
    uint32_t path_id = 0;
    uint32_t index = 0;
    gpum_boundary boundary = 0;
    uint8_t flags = 0;
    int64_t start_ns = 0;
    int64_t end_ns = 0;
    std::map<std::string, std::pair<uint64_t, gpum_status>> cells;
    std::map<std::string, gpum_storage> storages;

    // These two fail the test unless the value is valid.
    [[nodiscard]] uint64_t value(const std::string& column) const;
    [[nodiscard]] double number(const std::string& column) const {
        return gpum_value_to_double(value(column), storages.at(column), cells.at(column).second);
    }
    [[nodiscard]] uint64_t bits(const std::string& column) const { return cells.at(column).first; }
    [[nodiscard]] std::string status(const std::string& column) const {
        return gpum_status_string(cells.at(column).second);
    }
};

struct Rows {
    std::vector<Row> all;
    std::vector<gpum_frame> frames;
    uint64_t dropped_rows = 0;

    // Takes every batch that is ready, checking on the way that nothing unmeasured reads as a value.
    gpum_result take_from(gpum_reader reader);

    [[nodiscard]] std::vector<Row> named(const std::string& name) const;
    // Fails the test unless there is exactly one.
    [[nodiscard]] Row only(const std::string& name) const;
};

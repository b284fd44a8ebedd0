#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

// The GPU behind PVRScope's double, which is built both as a shared library and as an archive.
struct PowerVr {
    static constexpr unsigned every_group = 0xFFFFFFFF;

    struct Counter {
        std::string name;
        bool is_percentage;
        unsigned group;
        float value;
    };

    struct Packet {
        unsigned event;
        double seconds;
        unsigned process_id;
    };

    PowerVr();
    void reset();

    std::mutex mutex;
    std::vector<Counter>
        counters; // Those that are added show in readings at once, and in the list when it is asked for.
    unsigned start_result = 0;
    bool has_data = true;
    unsigned readings_to_switch = 0; // After a request for a group.

    std::vector<Packet> packets; // In the driver's ring. A drain takes them if recording is on.

    int clients = 0;
    unsigned active_group = 0;
    unsigned readings = 0;
    std::vector<int64_t> drain_times_ns;
    std::vector<std::string> violations;
};

PowerVr& powervr();

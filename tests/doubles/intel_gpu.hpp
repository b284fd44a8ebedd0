#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

// The GPU behind the doubles of both Metrics Discovery and Level Zero's driver.
namespace intel_double {

// Numbered as both libraries do.
enum Option : uint8_t { disaggregation, latency, utilization, average, rate, bytes };
enum Type : uint8_t { duration, event, throughput = 3, timestamp, flag, ratio, raw };

// What passed between two reports, or during a query.
struct Span {
    uint64_t ns = 0;
    double busy_percent = 0;
    uint64_t threads = 0;
    uint64_t signal = 0; // Depends on the set that the hardware had.
    bool has_error = false;
};

struct Counter {
    enum class Of : uint8_t { time, clocks, frequency, busy, threads, signal, error };

    [[nodiscard]] double value(const Span& span) const;
    // False if it is refused. It changes the symbol, unit and type, as the real library does.
    bool apply(Option option, uint64_t number);

    std::string symbol;
    std::string unit;
    Of of = Of::threads;
    Type type = event;
    bool is_float = false;
    bool streams = true;
    bool queries = true;
    double factor = 1;
    bool is_per_ns = false;
    std::vector<Option> options; // Of a prototype. It has eight instances.
};

struct Set {
    std::string symbol;
    uint32_t categories = 3;
    uint32_t key = 0;
    std::vector<Counter> counters;
};

const std::vector<Set>& listed_sets();
const std::vector<Counter>& prototypes();
// What a built set starts with, and what follows any set's counters.
std::vector<Counter> leading_counters();
const std::vector<Counter>& information();
constexpr size_t room_in_a_set = 3;

struct Report {
    uint64_t ns = 0;
    double busy_ns = 0;
};

// The difference of two. A thread starts each microsecond.
Span between(const Report& before, const Report& after, uint32_t key);

struct Gpu {
    // Makes the stream's next reports. Without any call to this, they follow the real clock.
    void run(uint32_t reports, double busy_percent = 75, double share_of_interval = 1);
    // The next of them are not delivered.
    void lose(uint32_t reports);
    void overflow();

    // For the doubles. They give the granted interval, or nothing if the unit is taken.
    std::optional<uint32_t> open_stream(uint32_t asked_ns);
    std::vector<Report> read(size_t most);
    void require(bool holds, const std::string& rule);

    std::recursive_mutex mutex;
    bool is_busy = false; // With another program's stream.
    bool is_lost = false;
    bool follows_clock = true;
    bool spoils_queries = false;
    uint32_t tiles = 1;

    bool is_streaming = false;
    uint32_t interval_ns = 0;
    uint32_t streams_opened = 0;
    bool has_lost_reports = false;
    bool has_overflowed = false;
    int live_objects = 0;
    std::vector<std::string> violations;

private:
    std::deque<Report> reports_;
    Report latest_;
    int64_t next_report_ns_ = 0;
};

Gpu& gpu();

} // namespace intel_double

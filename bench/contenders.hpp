#pragma once

#include "workload.hpp"

#include <memory>

inline constexpr size_t max_threads = 2;

// One way of timing a frame's scopes on the null driver.
class Contender {
public:
    virtual ~Contender() = default;

    // Called on each thread at once.
    virtual void record(size_t thread) = 0;
    // Called on one thread afterwards. Gives the number of scopes that it timed.
    virtual size_t collect(size_t threads) = 0;
};

enum class Interface : uint8_t { c_strings, c_interned, cpp_strings, c_counting, c_statistics, c_cpu_time };

// The walk alone, which is taken off every figure.
std::unique_ptr<Contender> make_bare(const Workload& workload);
// The driver calls alone.
std::unique_ptr<Contender> make_floor(const Workload& workload);
std::unique_ptr<Contender> make_gpumetrics(const Workload& workload, Interface interface);
std::unique_ptr<Contender> make_tracy(const Workload& workload);

// The same three on OpenGL, with one thread.
std::unique_ptr<Contender> make_gl_floor(const Workload& workload);
std::unique_ptr<Contender> make_gl_gpumetrics(const Workload& workload, Interface interface);
std::unique_ptr<Contender> make_gl_tracy(const Workload& workload);

template <class SourceLocation> std::vector<SourceLocation> tracy_sites(const Workload& workload) {
    std::vector<SourceLocation> sites;
    sites.reserve(workload.names.size());
    for (const std::string& name : workload.names) sites.push_back({name.c_str(), "record", __FILE__, __LINE__, 0});
    return sites;
}

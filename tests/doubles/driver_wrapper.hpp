#pragma once

#include "doubles/query_checker.hpp"

#include <array>
#include <deque>
#include <functional>
#include <mutex>
#include <set>
#include <span>

// Queue families of the hardware that the wrapper pretends to be. Each has two queues.
enum Family : uint8_t { graphics_family, compute_family, transfer_family, untimed_family };

// What a software driver cannot show. The real driver still runs every command.
struct FakeHardware {
    float period_ns = 1;
    uint32_t valid_bits = 64;
    uint64_t ticks_at_start = 1'000'000; // When the wrapper is made.
    double drift = 0;
    bool has_monotonic_domain = true;
};

// Stands between the library and the real driver. It always checks the queries, and can change what the driver says.
// One exists at a time.
class DriverWrapper {
public:
    DriverWrapper(VkQueue real_queue, const FakeHardware* hardware);
    ~DriverWrapper();
    DriverWrapper(const DriverWrapper&) = delete;
    DriverWrapper& operator=(const DriverWrapper&) = delete;

    static PFN_vkVoidFunction get_instance_proc_addr(VkInstance instance, const char* name);
    static VkResult queue_submit(VkQueue queue, uint32_t count, const VkSubmitInfo* batches, VkFence fence);

    VkQueue queue(Family family = graphics_family, uint32_t index = 0);
    [[nodiscard]] uint64_t ticks_at(int64_t host_ns) const;

    // For the test's own command buffers.
    void begin_commands(VkCommandBuffer commands, uint32_t family);
    template <class Use> auto with_checker(Use use) {
        const std::scoped_lock lock(mutex_);
        return use(checker_);
    }

    // Set these while no other thread is in the library.
    std::deque<uint64_t> scripted_ticks; // Replace the next timestamps that the host reads.
    std::function<void(VkQueryType, std::span<uint64_t>)> edit_results;
    int unavailable_reads = 0;
    uint64_t calibration_deviation_ns = 1000;
    int64_t calibration_error_ns = 0;
    uint64_t visible_fences = UINT64_MAX; // Later fences, counted in submit order, look unsignalled.
    std::set<VkQueue> stalled_queues;     // Their fences look unsignalled.
    bool is_lost = false;
    std::function<bool(const std::string&)> should_fail; // Asked at each call that can fail.

    std::map<std::string, uint64_t> calls;
    uint64_t fences_submitted = 0;

private:
    struct Hooks;
    struct Fence {
        VkQueue queue = nullptr;
        uint64_t submits = 0;
        uint64_t number = 0;
    };

    VkQueue real_queue_;
    const bool is_fake_;
    const FakeHardware hardware_;
    const int64_t start_ns_;
    std::array<VkQueueFamilyProperties, 4> families_;
    std::array<uint64_t, 8> fake_queues_{};

    std::mutex mutex_;
    QueryChecker checker_;
    std::map<VkCommandPool, uint32_t> pool_families_;
    std::map<VkCommandBuffer, uint32_t> buffer_families_;
    std::map<VkFence, Fence> fences_;
};

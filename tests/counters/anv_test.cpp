// Mesa's anv, on the simulated Tiger Lake, under the validation layer.
#include "counters/injected.hpp"
#include "counters/triangles.hpp"

#include <array>
#include <cmath>
#include <set>
#include <span>

namespace {

// anv's counters all have the finest scope, so the others are shown by changing what it says.
VkPerformanceCounterScopeKHR claimed_scope = VK_PERFORMANCE_COUNTER_SCOPE_COMMAND_KHR;
PFN_vkEnumeratePhysicalDeviceQueueFamilyPerformanceQueryCountersKHR real_list = nullptr;
std::vector<uint32_t> submitted_passes;
size_t counter_resets = 0;
std::set<VkQueryPool> counter_pools;

VkResult list_counters(VkPhysicalDevice gpu, uint32_t family, uint32_t* count, VkPerformanceCounterKHR* counters,
                       VkPerformanceCounterDescriptionKHR* texts) {
    const VkResult result = real_list(gpu, family, count, counters, texts);
    for (uint32_t i = 0; counters != nullptr && i < *count; ++i) counters[i].scope = claimed_scope;
    return result;
}

VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo* batches, VkFence fence) {
    for (const VkSubmitInfo& batch : std::span(batches, count)) {
        if (batch.pNext != nullptr)
            submitted_passes.push_back(
                static_cast<const VkPerformanceQuerySubmitInfoKHR*>(batch.pNext)->counterPassIndex);
    }
    return vkQueueSubmit(queue, count, batches, fence);
}

VkResult create_pool(VkDevice device, const VkQueryPoolCreateInfo* info, const VkAllocationCallbacks* allocator,
                     VkQueryPool* out) {
    const VkResult result = vkCreateQueryPool(device, info, allocator, out);
    if (info->queryType == VK_QUERY_TYPE_PERFORMANCE_QUERY_KHR) counter_pools.insert(*out);
    return result;
}

void reset_pool(VkCommandBuffer commands, VkQueryPool pool, uint32_t first, uint32_t count) {
    counter_resets += counter_pools.count(pool);
    vkCmdResetQueryPool(commands, pool, first, count);
}

PFN_vkVoidFunction get_device_proc_addr(VkDevice device, const char* name) {
    const std::map<std::string, PFN_vkVoidFunction> hooks{
        {"vkQueueSubmit", reinterpret_cast<PFN_vkVoidFunction>(submit)},
        {"vkCreateQueryPool", reinterpret_cast<PFN_vkVoidFunction>(create_pool)},
        {"vkCmdResetQueryPool", reinterpret_cast<PFN_vkVoidFunction>(reset_pool)}};
    return hooks.contains(name) ? hooks.at(name) : vkGetDeviceProcAddr(device, name);
}

PFN_vkVoidFunction get_instance_proc_addr(VkInstance instance, const char* name) {
    const PFN_vkVoidFunction real = vkGetInstanceProcAddr(instance, name);
    if (!contains(name, "PerformanceQueryCounters")) return real;
    real_list = reinterpret_cast<decltype(real_list)>(real);
    return reinterpret_cast<PFN_vkVoidFunction>(list_counters);
}

class Anv : public Triangles {
public:
    explicit Anv(gpum_vk_features withheld = 0, bool validates = true) : Triangles(withheld, validates) {
        instance_functions = get_instance_proc_addr;
        device_functions = get_device_proc_addr;
        claimed_scope = VK_PERFORMANCE_COUNTER_SCOPE_COMMAND_KHR;
        submitted_passes.clear();
        counter_pools.clear();
        counter_resets = 0;
    }

    ~Anv() {
        close();
        CHECK(!simulated_i915_is_stream_open());
        if (!resubmits_ || driver_under_test() != "intel") return;
        // Debian's layer wrongly wants a reset between passes. The current one checks these tests in full.
        for (const std::string& message : take_messages()) {
            if (!contains(message, "QueryNotReset")) FAIL_CHECK(message);
        }
    }

    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): never called through the base
    void start(const std::string& metrics, gpum_pass_mode mode = GPUM_PASSES_ROTATE) {
        Triangles::start(metrics, mode);
        resubmits_ = mode == GPUM_PASSES_RESUBMIT;
    }

private:
    bool resubmits_ = false;
};

const std::string threads = "vulkan.counters:vs_threads_dispatched";
const std::string busy = "vulkan.counters:gpu_busy";
constexpr const char* three_sets =
    "vulkan.counters:vf_bottleneck, vulkan.counters:posh_ring_busy, vulkan.counters:testcounter0";

} // namespace

TEST_CASE("a replay of every counter on anv gives the injected values") {
    const gpum_pass_mode mode = GENERATE(as<gpum_pass_mode>{}, GPUM_PASSES_REPLAY, GPUM_PASSES_RESUBMIT);
    const bool has_times = GENERATE(false, true);
    // The validation layer crashes on a timestamp in a submit whose counter pass is not 0.
    Anv anv(GENERATE(0U, uint32_t{GPUM_VK_FEATURE_HOST_QUERY_RESET}), !has_times || mode != GPUM_PASSES_RESUBMIT);
    anv.start(has_times ? "gpu.duration, vulkan.counters:*" : "vulkan.counters:*", mode);
    const auto scene = [&] {
        anv.leaf("one", {1});
        anv.leaf("two", {2, 3});
    };
    const Recorded once = anv.record(scene, GPUM_VK_RECORDER_REUSABLE);
    const uint32_t passes = anv.session.info().pass_count;
    CHECK(passes <= 25);
    for (uint32_t pass = 0; pass < passes; ++pass) {
        anv.session.begin_pass(0, pass);
        anv.run(mode == GPUM_PASSES_RESUBMIT ? once : anv.record(scene));
        REQUIRE(anv.session.end_pass(1min) == GPUM_SUCCESS);
    }
    const Rows rows = anv.drain();
    CHECK(rows.only("one").cells.size() == (has_times ? 182 : 181));
    check_injected(rows.only("one"), 1, 3);
    check_injected(rows.only("two"), 2, 15);
    for (const auto& [name, cell] : rows.only("one").cells) {
        // Some equations divide by counters that the simulation gives no meaning.
        if (cell.second != GPUM_STATUS_VALID && cell.second != GPUM_STATUS_UNDEFINED)
            FAIL_CHECK(name << " is " << gpum_status_string(cell.second));
    }
    CHECK(rows.only("frame").value(threads) == 18);
    CHECK(anv.warnings.empty());
}

TEST_CASE_METHOD(Anv, "resubmitted passes reset once, take each index, and give nothing before the last") {
    start(three_sets, GPUM_PASSES_RESUBMIT);
    const gpumetrics::Plan plan = session.plan();
    REQUIRE(plan.info().pass_count == 3);
    CHECK(plan.info().needs_rerecording == 0);
    const Recorded always = record([&] { leaf("always", {1}); }, GPUM_VK_RECORDER_REUSABLE);
    const Recorded sometimes = record([&] { leaf("sometimes", {1}); }, GPUM_VK_RECORDER_REUSABLE);
    for (uint32_t pass = 0; pass < 3; ++pass) {
        CHECK(!reader.poll());
        session.begin_pass(0, pass);
        run(always);
        CHECK(session.end_pass(1min) == GPUM_SUCCESS);
    }
    CHECK(counter_resets == 1);
    CHECK(submitted_passes == std::vector<uint32_t>{1, 2}); // With no index, a batch takes 0.
    CHECK(drain().only("always").value("vulkan.counters:testcounter0") == 6532);

    gpum_result result = GPUM_SUCCESS;
    for (uint32_t pass = 0; pass < 3; ++pass) {
        session.begin_pass(1, pass);
        run(always);
        if (pass != 1) run(sometimes);
        result = session.end_pass(1min);
    }
    CHECK(result == GPUM_INCOMPLETE);
    const Rows rows = drain();
    CHECK(rows.only("always").value("vulkan.counters:testcounter0") == 6532);
    CHECK(rows.only("sometimes").status("vulkan.counters:testcounter0") == "mismatch");

    run(always);
    CHECK(drain().only("always").status("vulkan.counters:testcounter0") == "not_in_this_pass");
}

TEST_CASE_METHOD(Anv, "an engine's own submit is told each pass's index") {
    start(three_sets, GPUM_PASSES_RESUBMIT);
    const Recorded recorded = record([&] { leaf("scope", {1}); }, GPUM_VK_RECORDER_REUSABLE);
    for (uint32_t pass = 0; pass < 3; ++pass) {
        session.begin_pass(0, pass);
        const auto desc =
            gpumetrics::sized<gpum_vk_submit_desc>({.recorder_count = 1, .recorders = &recorded.recorder});
        gpum_vk_submit prepared{};
        gpumetrics::check(gpum_vk_submit_prepare(session, queue, &desc, &prepared));
        VkPerformanceQuerySubmitInfoKHR index{VK_STRUCTURE_TYPE_PERFORMANCE_QUERY_SUBMIT_INFO_KHR};
        gpumetrics::check(gpum_vk_submit_get_counter_pass(prepared, &index.counterPassIndex));
        const VkSubmitInfo batch{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                 .pNext = index.counterPassIndex != GPUM_NO_INDEX ? &index : nullptr,
                                 .commandBufferCount = 1,
                                 .pCommandBuffers = &recorded.commands};
        gpumetrics::check(gpum_vk_submit_commit(prepared, vkQueueSubmit(queue, 1, &batch, VK_NULL_HANDLE)));
        session.end_pass(1min);
    }
    CHECK(drain().only("scope").number("vulkan.counters:posh_ring_busy") == Approx(0.1716).epsilon(1e-3));
}

TEST_CASE_METHOD(Anv, "counters rotate on anv with frames in flight") {
    start(three_sets);
    CHECK(session.plan().info().needs_rerecording == 1);
    for (uint64_t number = 0; number < 9; ++number) {
        run(record([&] { leaf("scope", {1}); }));
        session.end_frame(number);
    }
    std::map<std::string, std::vector<double>> values;
    for (const Row& row : drain().named("scope")) {
        for (const auto& [name, cell] : row.cells) {
            if (cell.second != GPUM_STATUS_NOT_IN_THIS_PASS) values[name].push_back(std::round(1e4 * row.number(name)));
        }
    }
    CHECK(values["vulkan.counters:vf_bottleneck"] == std::vector(3, 6736.0));
    CHECK(values["vulkan.counters:posh_ring_busy"] == std::vector(3, 1716.0));
    CHECK(values["vulkan.counters:testcounter0"] == std::vector(3, 6532e4));
}

TEST_CASE_METHOD(Anv, "counters are taken per draw inside a declared pass, as far as their scope allows") {
    claimed_scope = GENERATE(VK_PERFORMANCE_COUNTER_SCOPE_COMMAND_KHR, VK_PERFORMANCE_COUNTER_SCOPE_RENDER_PASS_KHR);
    start(threads + "," + busy);
    const Rows rows = frame([&] {
        leaf("undeclared", {5});
        const Scope parent(recorder, "parent");
        pass(
            [&] {
                draw(1);
                const Scope scope(recorder, {.boundary = GPUM_BOUNDARY_DRAW, .name = "draw"});
                draw(2);
            },
            true);
    });
    CHECK(rows.only("undeclared").number(busy) == Approx(75));
    if (claimed_scope == VK_PERFORMANCE_COUNTER_SCOPE_COMMAND_KHR) {
        CHECK(rows.only("draw").number(busy) == Approx(75));
        CHECK(rows.only("parent").value(threads) == 9);
        CHECK(rows.only("parent").status(busy) == "unsupported");
    } else {
        CHECK(rows.only("draw").status(threads) == "unsupported");
        CHECK(rows.only("parent").status(threads) == "partial");
    }
}

TEST_CASE_METHOD(Anv, "a counter for whole command buffers is the frame's") {
    claimed_scope = VK_PERFORMANCE_COUNTER_SCOPE_COMMAND_BUFFER_KHR;
    start(threads);
    const auto scene = [&] {
        leaf("scope", {1});
        pass([&] { draw(2); }, true);
    };
    const Rows rows = frame(scene, GPUM_VK_RECORDER_WHOLE_BUFFER);
    CHECK(rows.only("frame").value(threads) == 9);
    CHECK(rows.only("scope").status(threads) == "not_collected");
    CHECK(frame(scene).only("frame").status(threads) == "unsupported");
    session.select((threads + "@draw").c_str());
    CHECK(contains(warnings.at(0), "GPUM_VK_RECORDER_WHOLE_BUFFER"));
    CHECK(contains(warnings.at(1), "Select it @frame"));
}

TEST_CASE_METHOD(Anv, "a busy counter unit on anv is an error that keeps the device and the old selection") {
    start("pipeline.input_vertices");
    {
        const BusyUnit other_profiler;
        CHECK_FAILS(BUSY, "Close the other profiler", session.select(busy.c_str()));
        CHECK(frame([&] { leaf("scope", {1}); }).only("scope").status("pipeline.input_vertices") == "valid");
    }
    session.select(busy.c_str());
    CHECK(frame([&] { leaf("scope", {1}); }).only("scope").number(busy) == Approx(75));
}

TEST_CASE_METHOD(Anv, "a query across the wrap of anv's clock is disjoint, and its neighbours are valid") {
    const std::string frequency = "vulkan.counters:avg_gpu_core_frequency";
    start(frequency + ", vulkan.counters:gpu_core_clocks");
    CHECK(frame([&] { leaf("before", {1}); }).only("before").number(frequency) == Approx(1e9).epsilon(1e-3));
    simulated_i915_wrap_timestamp_in_next_draw();
    const Rows rows = frame([&] {
        leaf("across", {1});
        leaf("after", {1});
    });
    CHECK(rows.only("across").status(frequency) == "disjoint");
    CHECK(rows.only("frame").status("vulkan.counters:gpu_core_clocks") == "disjoint");
    CHECK(rows.only("after").number(frequency) == Approx(1e9).epsilon(1e-3));
}

TEST_CASE("counters need their feature, and the message says how to get it") {
    Anv anv(GPUM_VK_FEATURE_COUNTERS | GPUM_VK_FEATURE_MULTIPLE_COUNTER_POOLS);
    CHECK_FAILS(UNSUPPORTED, "gpum_vk_get_requirements", anv.start(busy));
}

TEST_CASE_METHOD(Anv, "a reusable recorder's counters are read before its next run resets them") {
    start(threads);
    const Recorded recorded = record([&] { leaf("scope", {1}); }, GPUM_VK_RECORDER_REUSABLE);
    run(recorded);
    CHECK_VK(vkQueueWaitIdle(queue));
    run(recorded);
    const std::vector<Row> runs = drain().named("scope");
    REQUIRE(runs.size() == 2);
    for (const Row& row : runs) CHECK(row.value(threads) == 3);
}

TEST_CASE_METHOD(Anv, "many recorders share anv's one pool of counters") {
    start(threads);
    std::vector<Recorded> all(100);
    for (Recorded& recorded : all) recorded = record([&] { leaf("scope", {1}); });
    for (const Recorded& recorded : all) run(recorded);
    const std::vector<Row> scopes = drain().named("scope");
    REQUIRE(scopes.size() == all.size());
    for (const Row& row : scopes) CHECK(row.value(threads) == 3);
}

TEST_CASE_METHOD(Anv, "resubmitting rejects a percentage whose scope would be cut") {
    start(busy + "@frame@draw, " + threads, GPUM_PASSES_RESUBMIT);
    CHECK(contains(warnings.at(0), "finer scopes cut its own"));
}

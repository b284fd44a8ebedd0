// Calls every exported function with each argument spoiled in turn.
#include "doubles/null_session.hpp"
#include "support/catch.hpp"

#include <gpumetrics/cuda.h>
#include <gpumetrics/level_zero.h>
#include <gpumetrics/opengl.h>
#include <gpumetrics/source.h>

#include <fstream>
#include <functional>
#include <set>

using gpumetrics::sized;

namespace {

// A pointer that may be null.
template <class Pointer> struct Optional {
    operator Pointer() const { return pointer; }
    Pointer pointer;
};
template <class Pointer> Optional(Pointer) -> Optional<Pointer>;

template <class T>
concept Handle = requires(T handle) { handle.id; } && sizeof(T) == 8 && !std::is_same_v<T, gpum_scope>;
template <class T>
concept SizedPointer = requires(T pointer) { pointer->struct_size; };

struct Objects : NullSession {
    Objects() {
        const gpum_recorder first = begin();
        {
            const gpumetrics::Scope scope(first, "scope");
        }
        finish_frame(first, 0);
        batch = reader.poll();
        recorder = gpumetrics::Recorder(begin());
        gpumetrics::check(gpum_vk_submit_prepare(session, queue, &no_recorders, &prepared));
    }

    VkQueue queue = null_driver::handle<VkQueue>();
    gpum_vk_submit_desc no_recorders = sized<gpum_vk_submit_desc>();
    gpumetrics::Source source{context, {.name = "simulated"}};
    gpumetrics::Selection selection{source, "device.power"};
    gpumetrics::Plan plan{source, "device.power"};
    gpumetrics::Sampler sampler{source};
    gpumetrics::Stats stats{context};
    gpumetrics::Batch batch{gpum_batch{}};
    gpumetrics::Recorder recorder;
    gpum_vk_submit prepared{};
    gpumetrics::Capture capture{context, {.keep_ns = 1}};

    [[nodiscard]] std::vector<uint64_t> ids() const {
        return {gpum_context(context).id, gpum_source(source).id,     gpum_selection(selection).id,
                gpum_session(session).id, gpum_recorder(recorder).id, prepared.id,
                gpum_reader(reader).id,   batch->handle.id,           gpum_stats(stats).id,
                gpum_plan(plan).id,       gpum_sampler(sampler).id,   gpum_capture(capture).id};
    }
};

struct Spoiler : Objects {
    template <class Result, class... Parameters, class... Given>
    void spoil(const char* name, Result (*function)(Parameters...), const Given&... given) {
        INFO(name);
        covered.insert(name);
        const std::tuple<Parameters...> good{given...};
        const auto spoil_one = [&]<size_t Index, class As>(std::integral_constant<size_t, Index>, const As&) {
            using Parameter = std::tuple_element_t<Index, std::tuple<Parameters...>>;
            const auto expect = [&](Parameter bad, const char* cause) {
                auto arguments = good;
                std::get<Index>(arguments) = bad;
                gpum_source_destroy({1}); // Leaves another call's message.
                const Result result = std::apply(function, arguments);
                INFO("argument " << Index);
                if constexpr (std::is_same_v<Result, gpum_result>) CHECK(result == GPUM_ERROR_INVALID_PARAMETER);
                check_failure(name, gpum_last_error(), GPUM_ERROR_INVALID_PARAMETER, cause);
                CHECK(std::string(gpum_last_error_message()).starts_with(std::string(name) + ": "));
            };
            spoil_argument<Parameter, !std::is_same_v<As, Optional<Parameter>>>(std::get<Index>(good), expect);
        };
        [&]<size_t... Indices>(std::index_sequence<Indices...>) {
            (spoil_one(std::integral_constant<size_t, Indices>{}, given), ...);
        }(std::index_sequence_for<Given...>{});
    }

    template <class Parameter, bool IsRequired>
    void spoil_argument(Parameter good, const std::function<void(Parameter, const char*)>& expect) {
        if constexpr (Handle<Parameter>) {
            expect({0}, "null handle");
            expect({0x0123456789ABCDEF}, "not a handle");
            for (size_t i = 0; i < alive.size(); ++i)
                alive[i] == good.id ? expect({stale[i]}, "stale") : expect({alive[i]}, " handle, not a ");
        }
        if constexpr (std::is_pointer_v<Parameter> && IsRequired) expect(nullptr, "is null");
        if constexpr (SizedPointer<Parameter>) {
            for (const uint32_t size : {0U, good->struct_size - 1, UINT32_MAX}) {
                auto spoiled = *good;
                spoiled.struct_size = size;
                expect(&spoiled, "struct_size");
            }
        }
    }

    // Of objects whose slots are then taken by new ones.
    std::vector<uint64_t> stale = Objects().ids();
    Objects newer;
    std::vector<uint64_t> alive = ids();
    // A process has one at a time.
    const uint64_t stale_timeline = stale.emplace_back(gpum_timeline(gpumetrics::Timeline(context)).id);
    gpumetrics::Timeline timeline{context};
    const uint64_t alive_timeline = alive.emplace_back(gpum_timeline(timeline).id);
    std::set<std::string> covered;
};

template <class T> T* output() {
    static T value{};
    if constexpr (SizedPointer<T*>) value.struct_size = sizeof value;
    return &value;
}

template <class T> const T* input(T value = {}) { return &(*output<T>() = sized(value)); }

} // namespace

#define SPOIL(function, ...) spoil(#function, function, __VA_ARGS__)

TEST_CASE_METHOD(Spoiler,
                 "every function refuses null, stale and wrong-type handles, null pointers and short structs") {
    const gpum_source child = source;
    const gpum_recorder no_recorder{};
    const VkSubmitInfo batch1{VK_STRUCTURE_TYPE_SUBMIT_INFO};
    const VkSubmitInfo2 batch2{VK_STRUCTURE_TYPE_SUBMIT_INFO_2};
    const VkDeviceCreateInfo device_info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO};
    const Optional<VkFence> no_fence{};
    const gpum_vk_session_desc session_desc = null_driver::session_desc();

    SPOIL(gpum_context_create, Optional{input<gpum_context_desc>()}, output<gpum_context>());
    SPOIL(gpum_context_destroy, context);
    SPOIL(gpum_context_copy_last_error, context, output<char>(), 1U);
    SPOIL(gpum_device_count, context, output<uint32_t>());
    SPOIL(gpum_device_get_info, context, 0U, output<gpum_device_info>());
    SPOIL(gpum_provider_count, context, output<uint32_t>());
    SPOIL(gpum_provider_probe, context, 0U, Optional<const gpum_device_id*>{}, output<gpum_provider_info>());
    SPOIL(gpum_name_intern, context, "name", output<gpum_name>());

    SPOIL(gpum_source_create, context, Optional{input<gpum_source_desc>({.name = "process"})}, output<gpum_source>());
    SPOIL(gpum_source_create_composite, &child, 1U, output<gpum_source>());
    SPOIL(gpum_source_destroy, source);
    SPOIL(gpum_source_get_info, source, output<gpum_source_info>());
    SPOIL(gpum_source_get_child, source, 0U, output<gpum_source>());
    SPOIL(gpum_source_get_metric, source, 0U, output<gpum_metric_info>());
    SPOIL(gpum_source_get_group, source, 0U, output<gpum_group_info>());
    SPOIL(gpum_source_find_metric, source, "device.power", output<uint32_t>());
    SPOIL(gpum_source_find_metric_by_id, source, 0U, 0U, output<uint32_t>());
    SPOIL(gpum_source_match_metrics, source, "*", Optional<uint32_t*>{}, 0U, output<uint32_t>());
    SPOIL(gpum_source_match_prototypes, source, "*", Optional<uint32_t*>{}, 0U, output<uint32_t>());
    SPOIL(gpum_source_read, source, 0U, output<uint64_t>(), output<gpum_status>());
    SPOIL(gpum_source_get_prototype, source, 0U, output<gpum_metric_info>());
    SPOIL(gpum_source_get_option, source, 0U, 0U, output<gpum_option_info>());
    SPOIL(gpum_source_find_prototype, source, "simulated:cache.hits", output<uint32_t>());
    SPOIL(gpum_source_instantiate, source, input<gpum_instance_desc>(), Optional{output<gpum_instance_info>()});
    SPOIL(gpum_source_get_instance, source, 0U, output<gpum_instance_info>());
    SPOIL(gpum_source_remove_instance, source, "simulated:cache.hits");
    SPOIL(gpum_source_prepare, source, Optional<const char*>{}, Optional<const char*>{});
    std::array<char, 16> half{};
    SPOIL(gpum_selection_split, context, "device.power", 0U, half.data(), half.data(), 16U);
    SPOIL(gpum_selection_create, source, "device.power", output<gpum_selection>());
    SPOIL(gpum_selection_get_info, selection, output<gpum_selection_info>());
    SPOIL(gpum_selection_destroy, selection);

    SPOIL(gpum_plan_create, source, "device.power", 0U, output<gpum_plan>());
    SPOIL(gpum_plan_get_info, plan, output<gpum_plan_info>());
    SPOIL(gpum_plan_get_pass, plan, 0U, output<gpum_pass_info>());
    SPOIL(gpum_plan_destroy, plan);

    SPOIL(gpum_sampler_create, source, Optional{input<gpum_sampler_desc>()}, output<gpum_sampler>());
    SPOIL(gpum_sampler_destroy, sampler);
    SPOIL(gpum_sampler_create_reader, sampler, Optional{input<gpum_reader_desc>()}, output<gpum_reader>());
    SPOIL(gpum_sampler_start, sampler);
    SPOIL(gpum_sampler_stop, sampler);
    SPOIL(gpum_sampler_tick, sampler);
    SPOIL(gpum_sampler_get_info, sampler, output<gpum_sampler_info>());
    SPOIL(gpum_sampler_get_plan, sampler, output<gpum_plan>());

    SPOIL(gpum_cuda_session_create, context, Optional{input<gpum_cuda_session_desc>()}, output<gpum_session>(),
          output<gpum_recorder>());
    SPOIL(gpum_ze_session_create, context, input<gpum_ze_session_desc>(), output<gpum_session>());
    SPOIL(gpum_context_add_source, context, input<gpum_custom_source_desc>());
    SPOIL(gpum_session_create, context, Optional{input<gpum_session_desc>()}, output<gpum_session>());
    SPOIL(gpum_recorder_begin, session, Optional<void*>{}, output<gpum_recorder>());
    SPOIL(gpum_session_submit, session, input<gpum_submit_desc>());
    SPOIL(gpum_gl_session_create, context, input<gpum_gl_session_desc>(), output<gpum_session>(),
          output<gpum_recorder>());
    SPOIL(gpum_gl_session_create_source, session, output<gpum_source>());
    SPOIL(gpum_session_get_plan, session, output<gpum_plan>());
    SPOIL(gpum_session_begin_pass, session, 1U, 0U);
    SPOIL(gpum_session_end_pass, session, 0U);
    SPOIL(gpum_session_destroy, session, 0U);
    SPOIL(gpum_session_wait, session, 0U);
    SPOIL(gpum_session_end_frame, session, 1U);
    SPOIL(gpum_session_select, session, "gpu.duration");
    SPOIL(gpum_session_pause, session);
    SPOIL(gpum_session_resume, session);
    SPOIL(gpum_session_get_info, session, output<gpum_session_info>());
    SPOIL(gpum_scope_reserve, session, gpum_scope{}, "name", output<gpum_scope>());
    SPOIL(gpum_scope_begin, recorder, "name");
    SPOIL(gpum_scope_begin_sized, recorder, "name", uint64_t{4});
    SPOIL(gpum_scope_begin_with, recorder, input<gpum_scope_desc>({.name = "name"}), output<gpum_scope>());
    SPOIL(gpum_scope_end, recorder, gpum_scope{});
    SPOIL(gpum_scope_hide, recorder, gpum_scope{});
    SPOIL(gpum_recorder_set_own_queries, recorder, 0U);
    SPOIL(gpum_recorder_share_timestamp, recorder);
    SPOIL(gpum_recorder_pause, recorder);
    SPOIL(gpum_recorder_resume, recorder);
    SPOIL(gpum_recorder_end, recorder);
    SPOIL(gpum_recorder_release, recorder);

    SPOIL(gpum_session_create_reader, session, Optional{input<gpum_reader_desc>()}, output<gpum_reader>());
    SPOIL(gpum_reader_destroy, reader);
    SPOIL(gpum_reader_poll, reader, output<gpum_batch>());
    SPOIL(gpum_reader_wait, reader, 0U, output<gpum_batch>());
    SPOIL(gpum_batch_release, batch);
    SPOIL(gpum_batch_read_doubles, batch, 0U, output<double>(), 1U);
    SPOIL(gpum_batch_find_row, batch, 0U, gpum_boundary{GPUM_BOUNDARY_FRAME}, 0U, output<uint32_t>());
    SPOIL(gpum_stats_create, context, Optional{input<gpum_stats_desc>()}, output<gpum_stats>());
    SPOIL(gpum_stats_destroy, stats);
    SPOIL(gpum_stats_add, stats, batch);
    SPOIL(gpum_stats_snapshot, stats, output<gpum_snapshot>());
    SPOIL(gpum_stats_get_series, stats, 0U, 0U, output<gpum_series>());

    SPOIL(gpum_timeline_create, context, Optional{input<gpum_timeline_desc>()}, output<gpum_timeline>());
    SPOIL(gpum_timeline_destroy, timeline);
    SPOIL(gpum_timeline_create_reader, timeline, Optional{input<gpum_reader_desc>()}, output<gpum_reader>());
    SPOIL(gpum_timeline_flush, timeline);
    SPOIL(gpum_timeline_pause, timeline);
    SPOIL(gpum_timeline_resume, timeline);
    SPOIL(gpum_timeline_get_info, timeline, output<gpum_timeline_info>());
    SPOIL(gpum_event_name_intern, "name");
    SPOIL(gpum_event_record, input<gpum_event_desc>());
    SPOIL(gpum_site_resolve, output<gpum_site>());
    SPOIL(gpum_thread_set_name, "name");
    SPOIL(gpum_capture_create, context, input<gpum_capture_desc>(), output<gpum_capture>());
    SPOIL(gpum_capture_add_session, capture, session);
    SPOIL(gpum_capture_add_sampler, capture, sampler);
    SPOIL(gpum_capture_add_timeline, capture, timeline);
    SPOIL(gpum_capture_add_batch, capture, batch);
    SPOIL(gpum_capture_flush, capture);
    SPOIL(gpum_capture_save, capture, output<gpum_output>());
    SPOIL(gpum_capture_get_info, capture, output<gpum_capture_info>());
    SPOIL(gpum_capture_close, capture);
    SPOIL(gpum_file_open, context, input<gpum_file_desc>(), output<gpum_reader>());
    SPOIL(gpum_file_get_info, reader, output<gpum_file_info>());
    SPOIL(gpum_file_export, reader, input<gpum_export_desc>());

    SPOIL(gpum_vk_get_requirements, context, input<gpum_vk_requirements_desc>(), output<gpum_vk_requirements>());
    SPOIL(gpum_vk_get_enabled_features, &device_info, output<gpum_vk_features>());
    SPOIL(gpum_vk_session_create, context, &session_desc, output<gpum_session>());
    SPOIL(gpum_vk_session_create_source, session, 0U, output<gpum_source>());
    SPOIL(gpum_vk_queue_set_name, session, queue, 0U, "name");
    SPOIL(gpum_vk_recorder_begin, session, commands[0], Optional{input<gpum_vk_recorder_desc>()},
          output<gpum_recorder>());
    SPOIL(gpum_vk_recorder_cut, recorder);
    SPOIL(gpum_vk_recorder_enter_pass, recorder, 0U, 0U);
    SPOIL(gpum_vk_recorder_leave_pass, recorder);
    SPOIL(gpum_vk_recorder_executed, recorder, &no_recorder, 1U);
    SPOIL(gpum_vk_queue_submit, session, queue, 1U, &batch1, no_fence, input<gpum_vk_submit_desc>());
    SPOIL(gpum_vk_queue_submit2, session, queue, 1U, &batch2, no_fence, input<gpum_vk_submit_desc>());
    SPOIL(gpum_vk_submit_prepare, session, queue, input<gpum_vk_submit_desc>(), output<gpum_vk_submit>());
    SPOIL(gpum_vk_submit_get_counter_pass, prepared, output<uint32_t>());
    SPOIL(gpum_vk_submit_commit, prepared, 0);

    for (const uint64_t id : alive) CHECK(gpum_handle_is_alive(id) == 1);
    for (const uint64_t id : stale) CHECK(gpum_handle_is_alive(id) == 0);
    // The rest take no handle and no pointer.
    covered.insert({"gpum_abi_version", "gpum_last_error", "gpum_last_error_message", "gpum_handle_is_alive",
                    "gpum_value_to_double", "gpum_now_ns", "gpum_zone_begin", "gpum_zone_end", "gpum_zone_next",
                    "gpum_mark", "gpum_value_i64", "gpum_value_f64", "gpum_thread_set_context"});
    std::ifstream exports(GPUM_EXPORTS_FILE);
    REQUIRE(exports.good());
    for (std::string name; std::getline(exports, name);) {
        if (!covered.contains(name) && !name.ends_with("_string")) FAIL_CHECK(name << " is not covered");
    }
}

TEST_CASE_METHOD(Objects, "bad values are refused, and named") {
    using gpumetrics::Source;
    namespace vulkan = gpumetrics::vulkan;
    CHECK_FAILS(INVALID_PARAMETER, "`log_level` 9", gpumetrics::Context({.log_level = 9}));
    CHECK_FAILS(INVALID_PARAMETER, "`reserved` in `desc`", gpumetrics::Sampler(source, {.reserved = 1}));
    CHECK_FAILS(INVALID_PARAMETER, "`type` 9", Source(context, {.type = 9}));
    CHECK_FAILS(INVALID_PARAMETER, "`graphics_api` 9", Source(context, {.graphics_api = 9}));
    CHECK_FAILS(INVALID_PARAMETER, "`categories` has unknown bits", Source(context, {.categories = 16}));
    CHECK_FAILS(INVALID_PARAMETER, "`flags` has unknown bits", Source(context, {.flags = 2}));
    CHECK_FAILS(INVALID_PARAMETER, "`child_count` is 0", Source(std::vector<gpum_source>{}));
    CHECK_FAILS(INVALID_PARAMETER, "`children` is a null handle", Source(std::vector<gpum_source>(1)));
    CHECK_FAILS(INVALID_PARAMETER, "Device index 9", gpum_device_get_info(context, 9, output<gpum_device_info>()));
    CHECK_FAILS(INVALID_PARAMETER, "Provider index 99",
                gpum_provider_probe(context, 99, nullptr, output<gpum_provider_info>()));
    CHECK_FAILS(INVALID_PARAMETER, "Child index 0", gpum_source_get_child(source, 0, output<gpum_source>()));
    CHECK_FAILS(INVALID_PARAMETER, "Group index 99", source.group(99));
    CHECK_FAILS(INVALID_PARAMETER, "Metric index 99", source.read(99));
    CHECK_FAILS(INVALID_PARAMETER, "Option index 99",
                gpum_source_get_option(source, 0, 99, output<gpum_option_info>()));
    CHECK_FAILS(INVALID_PARAMETER, "Instance index 0",
                gpum_source_get_instance(source, 0, output<gpum_instance_info>()));
    CHECK_FAILS(INVALID_PARAMETER, "`option_stride` is 0",
                gpum_source_instantiate(source, input<gpum_instance_desc>({.option_count = 1}), nullptr));
    CHECK_FAILS(INVALID_PARAMETER, "`options` is null",
                gpum_source_instantiate(
                    source, input<gpum_instance_desc>({.option_count = 1, .option_stride = sizeof(gpum_option_value)}),
                    nullptr));
    CHECK_FAILS(INVALID_PARAMETER, "Column index 1", gpum_batch_read_doubles(batch, 1, output<double>(), 1));
    CHECK_FAILS(INVALID_PARAMETER, "`window_frames` is above",
                gpumetrics::Stats(context, {.window_frames = UINT32_MAX}));
    CHECK_FAILS(INVALID_PARAMETER, "`capacity` is 0", gpum_context_copy_last_error(context, output<char>(), 0));

    CHECK_FAILS(INVALID_PARAMETER, "pass mode 3", gpumetrics::Plan(source, "device.power", 3));
    CHECK_FAILS(INVALID_PARAMETER, "pass mode 3", gpumetrics::Session(context, {.pass_mode = 3}));
    CHECK_FAILS(INVALID_PARAMETER, "Pass index 1", plan.pass(1));
    CHECK_FAILS(INVALID_PARAMETER, "`boundary` must be", batch.find_row(0, 3, 0));
    CHECK_FAILS(INVALID_PARAMETER, "belongs to a graphics API",
                gpum_recorder_begin(session, nullptr, output<gpum_recorder>()));
    CHECK_FAILS(INVALID_PARAMETER, "not a GL session", gpum_gl_session_create_source(session, output<gpum_source>()));
    CHECK_FAILS(INVALID_PARAMETER, "`get_proc_address` is null",
                gpum_gl_session_create(context, input<gpum_gl_session_desc>(), output<gpum_session>(),
                                       output<gpum_recorder>()));

    const auto create = [&](auto spoil) {
        gpum_vk_session_desc desc = null_driver::session_desc();
        spoil(desc);
        return vulkan::create_session(context, desc);
    };
    CHECK_FAILS(INVALID_PARAMETER, "`instance` is null", create([](auto& desc) { desc.instance = nullptr; }));
    CHECK_FAILS(INVALID_PARAMETER, "`physical_device` is null",
                create([](auto& desc) { desc.physical_device = nullptr; }));
    CHECK_FAILS(INVALID_PARAMETER, "`device` is null", create([](auto& desc) { desc.device = nullptr; }));
    CHECK_FAILS(INVALID_PARAMETER, "`get_instance_proc_addr` is null",
                create([](auto& desc) { desc.get_instance_proc_addr = nullptr; }));
    CHECK_FAILS(INVALID_PARAMETER, "has no vk", create([](auto& desc) {
                    desc.get_device_proc_addr = [](VkDevice, const char*) { return PFN_vkVoidFunction{}; };
                }));
    CHECK_FAILS(INVALID_PARAMETER, "`max_scopes` is above", create([](auto& desc) { desc.max_scopes = UINT32_MAX; }));
    CHECK_FAILS(INVALID_PARAMETER, "`enabled_features` has unknown bits",
                create([](auto& desc) { desc.enabled_features = 1U << 20U; }));
    CHECK_FAILS(INVALID_PARAMETER, "neither extension",
                create([](auto& desc) { desc.enabled_features = GPUM_VK_FEATURE_CALIBRATED_TIMESTAMPS; }));
    CHECK_FAILS(INVALID_PARAMETER, "Queue family index 1",
                vulkan::begin_recorder(session, commands[0], {.queue_family = 1}));
    CHECK_FAILS(INVALID_PARAMETER, "Queue family index 1", gpum_vk_queue_set_name(session, queue, 1, "name"));
    CHECK_FAILS(INVALID_PARAMETER, "Queue family index 1",
                gpum_vk_session_create_source(session, 1, output<gpum_source>()));
    CHECK_FAILS(INVALID_PARAMETER, "`flags` has unknown bits",
                vulkan::begin_recorder(session, commands[0], {.flags = 1U << 20U}));
    CHECK_FAILS(INVALID_PARAMETER, "`view_mask` is for a secondary",
                vulkan::begin_recorder(session, commands[0], {.view_mask = 3}));
    CHECK_FAILS(INVALID_PARAMETER, "Only a secondary", begin(0, GPUM_VK_RECORDER_CONTINUES_PASS));
    CHECK_FAILS(INVALID_PARAMETER, "`flags` has unknown bits", gpum_vk_recorder_enter_pass(recorder, 0, 4));
    CHECK_FAILS(INVALID_PARAMETER, "`recorders` is a null handle", submit(std::vector<gpum_recorder>(1)));
    CHECK_FAILS(INVALID_PARAMETER, "`vk_result` is 1", gpum_vk_submit_commit(prepared, VK_NOT_READY));
    CHECK_FAILS(UNSUPPORTED, "no vkQueueSubmit2",
                gpum_vk_queue_submit2(session, queue, 0, nullptr, VK_NULL_HANDLE, &no_recorders));
    CHECK_FAILS(INVALID_PARAMETER, "wrong sType",
                gpum_vk_get_enabled_features(output<VkDeviceCreateInfo>(), output<gpum_vk_features>()));
}

TEST_CASE_METHOD(Objects, "a struct from a newer header works unless it sets a field that is unknown here") {
    struct {
        gpum_reader_desc desc{sizeof(gpum_reader_desc) + sizeof(uint64_t)};
        uint64_t future = 0;
    } in;
    gpum_reader made{};
    CHECK(gpum_session_create_reader(session, &in.desc, &made) == GPUM_SUCCESS);
    gpum_reader_destroy(made);
    in.future = 1;
    CHECK_FAILS(UNSUPPORTED, "Upgrade the library", gpum_session_create_reader(session, &in.desc, &made));
    CHECK(made.id == 0);

    struct {
        gpum_source_info info{sizeof(gpum_source_info) + sizeof(uint64_t)};
        uint64_t future = 7;
        uint64_t beyond = 7;
    } out;
    CHECK(gpum_source_get_info(source, &out.info) == GPUM_SUCCESS);
    CHECK(out.info.struct_size == sizeof out.info + sizeof(uint64_t));
    CHECK(out.future == 0);
    CHECK(out.beyond == 7);
}

TEST_CASE("enumerators have names") {
    CHECK(gpum_abi_version() == (GPUM_ABI_MAJOR << 16U | GPUM_ABI_MINOR));
    const std::vector<std::pair<std::string, std::string>> names{
        {gpum_result_string(GPUM_END), "end"},
        {gpum_result_string(GPUM_ERROR_DEVICE_LOST), "device_lost"},
        {gpum_result_string(INT32_MIN), "unknown"},
        {gpum_status_string(GPUM_STATUS_DEVICE_LOST), "device_lost"},
        {gpum_result_string(GPUM_ERROR_BAD_FILE), "bad_file"},
        {gpum_stream_kind_string(GPUM_STREAM_TIMELINE), "timeline"},
        {gpum_event_kind_string(GPUM_EVENT_ACTIVITY), "activity"},
        {gpum_codec_string(GPUM_CODEC_DENSE), "dense"},
        {gpum_export_format_string(GPUM_EXPORT_CSV), "csv"},
        {gpum_status_string(200), "unknown"},
        {gpum_storage_string(GPUM_STORAGE_BOOL), "bool"},
        {gpum_log_level_string(GPUM_LOG_ERROR), "error"},
        {gpum_device_type_string(GPUM_DEVICE_SOFTWARE), "software"},
        {gpum_source_type_string(GPUM_SOURCE_COMPOSITE), "composite"},
        {gpum_graphics_api_string(GPUM_GRAPHICS_D3D12), "d3d12"},
        {gpum_availability_string(GPUM_UNAVAILABLE_DISABLED), "disabled"},
        {gpum_category_string(GPUM_CATEGORY_TIMESTAMP), "timestamp"},
        {gpum_category_string(3), "unknown"},
        {gpum_kind_string(GPUM_KIND_OTHER), "other"},
        {gpum_aggregation_string(GPUM_AGGREGATION_LAST), "last"},
        {gpum_reach_string(GPUM_REACH_DEVICE), "device"},
        {gpum_direction_string(GPUM_DIRECTION_HIGHER_IS_BETTER), "higher_is_better"},
        {gpum_option_type_string(GPUM_OPTION_VENDOR), "vendor"},
        {gpum_boundary_string(GPUM_BOUNDARY_CALL), "call"},
        {gpum_pass_mode_string(GPUM_PASSES_RESUBMIT), "resubmit"},
        {gpum_status_string(GPUM_STATUS_MISMATCH), "mismatch"},
        {gpum_clock_state_string(GPUM_CLOCK_MISMATCHED), "mismatched"}};
    for (const auto& [actual, expected] : names) CHECK(actual == expected);
}

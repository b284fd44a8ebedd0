#include "capi/recorder_call.hpp"
#include "sources/vulkan/backend.hpp"
#include "sources/vulkan/features.hpp"
#include "sources/vulkan/session.hpp"

using namespace gpum;
using namespace gpum::capi;

namespace {

struct PreparedSubmit {
    std::shared_ptr<Session> session;
    VkQueue queue = nullptr;
    std::vector<gpum_recorder> recorders;
    Submission* submission = nullptr;
};

} // namespace

namespace gpum::capi {
GPUM_HANDLE(gpum_vk_submit, PreparedSubmit, submit);
}

namespace {

// A submit's arguments, checked.
struct SubmitArguments {
    SubmitArguments(Call& call, gpum_session session_handle, VkQueue queue_handle, const gpum_vk_submit_desc* given)
        : session(call.get(session_handle)), queue(required(queue_handle, "queue")),
          frame(input_struct(given, "desc").frame), named(given->recorders, given->recorder_count),
          late{input_array(given->parts, given->part_count, "parts"),
               input_array(given->wholes, given->part_count, "wholes")} {}

    [[nodiscard]] vulkan::SubmitRequest request() const {
        return {*session, queue, named.primaries.items, frame, late};
    }

    std::shared_ptr<Session> session;
    VkQueue queue;
    uint64_t frame;
    SubmittedRecorders named;
    LateParts late;
};

// A lost device takes the recorders too: their rows say that it was lost.
template <class Submit> void use_up_on_loss(std::span<const gpum_recorder> recorders, Submit submit) {
    try {
        submit();
    } catch (const Error& error) {
        if (error.code() == GPUM_ERROR_DEVICE_LOST) std::ranges::for_each(recorders, use_up);
        throw;
    }
}

template <class Batch>
void queue_submit(Call& call, gpum_session session, VkQueue queue, uint32_t count, const Batch* batches, VkFence fence,
                  const gpum_vk_submit_desc* desc) {
    const SubmitArguments arguments(call, session, queue, desc);
    use_up_on_loss(arguments.named.handles,
                   [&] { vulkan::submit(arguments.request(), input_array(batches, count, "submits"), fence); });
    std::ranges::for_each(arguments.named.handles, use_up);
}

template <class Desc> void require_gpu(const Desc& desc) {
    required(desc.instance, "instance");
    required(desc.physical_device, "physical_device");
    required(desc.get_instance_proc_addr, "get_instance_proc_addr");
}

template <class Body> gpum_result with_vulkan_recorder(const char* function, gpum_recorder handle, Body body) {
    return with_recorder(function, handle, [&](Recorder& found) {
        vulkan::backend_of(found.session());
        body(found);
    });
}

// The commands have been recorded whatever is wrong with the declaration, so the recorder moves on before it fails.
void declare_secondaries(Recorder& primary, const gpum_recorder* secondaries, uint32_t count) {
    primary.require_recording();
    bool all_recorded = true;
    std::exception_ptr first_error;
    const std::span<const gpum_recorder> handles = input_array(secondaries, count, "secondaries");
    for (const gpum_recorder handle : handles) {
        try {
            all_recorded = all_recorded && handle.id != 0;
            if (handle.id == 0) continue;
            primary.session().add_secondary(primary, peek_recorder(handle, "secondaries"));
        } catch (...) {
            all_recorded = false;
            if (!first_error) first_error = std::current_exception();
        }
    }
    if (!first_error) std::ranges::for_each(handles, use_up);
    primary.executed(all_recorded);
    if (first_error) std::rethrow_exception(first_error);
}

} // namespace

gpum_result gpum_vk_get_requirements(gpum_context context, const gpum_vk_requirements_desc* desc,
                                     gpum_vk_requirements* out_requirements) {
    return guarded(__func__, [&](Call& call) {
        const OutputStruct out(out_requirements, "out_requirements");
        call.get(context);
        require_gpu(input_struct(desc, "desc"));
        out.set(vulkan::requirements_for(call.context, *desc));
    });
}

gpum_result gpum_vk_get_enabled_features(const VkDeviceCreateInfo* create_info, gpum_vk_features* out_features) {
    return guarded(__func__, [&](Call&) {
        gpum_vk_features& out = output(out_features, "out_features");
        out = vulkan::enabled_features(*required(create_info, "create_info"));
    });
}

gpum_result gpum_vk_session_create(gpum_context context, const gpum_vk_session_desc* desc, gpum_session* out_session) {
    return guarded(__func__, [&](Call& call) {
        gpum_session& out = output(out_session, "out_session");
        call.get(context);
        require_gpu(input_struct(desc, "desc"));
        required(desc->device, "device");
        const auto session = vulkan::create_session(call.context, *desc);
        out = call.add<gpum_session>(session, session.get());
    });
}

gpum_result gpum_vk_session_create_source(gpum_session session, uint32_t queue_family, gpum_source* out_source) {
    return guarded(__func__, [&](Call& call) {
        gpum_source& out = output(out_source, "out_source");
        out = call.add<gpum_source>(vulkan::create_family_source(*call.get(session), queue_family));
    });
}

gpum_result gpum_vk_queue_set_name(gpum_session session, VkQueue queue, uint32_t queue_family, const char* name) {
    return guarded(__func__, [&](Call& call) {
        const auto found = call.get(session);
        vulkan::name_queue(*found, required(queue, "queue"), queue_family, required(name, "name"));
    });
}

gpum_result gpum_vk_recorder_begin(gpum_session session, VkCommandBuffer command_buffer,
                                   const gpum_vk_recorder_desc* desc, gpum_recorder* out_recorder) {
    return guarded(__func__, [&](Call& call) {
        gpum_recorder& out = output(out_recorder, "out_recorder");
        const auto found = call.get(session);
        Recorder& recorder =
            vulkan::begin_recorder(*found, required(command_buffer, "command_buffer"), optional_struct(desc, "desc"));
        out = add_recorder(call, found, recorder);
    });
}

gpum_result gpum_vk_recorder_cut(gpum_recorder recorder) {
    return with_vulkan_recorder(__func__, recorder, [](Recorder& found) { found.cut(); });
}

gpum_result gpum_vk_recorder_enter_pass(gpum_recorder recorder, uint32_t view_mask, uint32_t flags) {
    return with_vulkan_recorder(__func__, recorder,
                                [&](Recorder& found) { vulkan::enter_pass(found, view_mask, flags); });
}

gpum_result gpum_vk_recorder_leave_pass(gpum_recorder recorder) {
    return with_vulkan_recorder(__func__, recorder, [](Recorder& found) { found.leave_pass(); });
}

gpum_result gpum_vk_recorder_executed(gpum_recorder recorder, const gpum_recorder* secondaries,
                                      uint32_t secondary_count) {
    return with_vulkan_recorder(__func__, recorder,
                                [&](Recorder& found) { declare_secondaries(found, secondaries, secondary_count); });
}

gpum_result gpum_vk_queue_submit(gpum_session session, VkQueue queue, uint32_t submit_count,
                                 const VkSubmitInfo* submits, VkFence fence, const gpum_vk_submit_desc* desc) {
    return guarded(__func__,
                   [&](Call& call) { queue_submit(call, session, queue, submit_count, submits, fence, desc); });
}

gpum_result gpum_vk_queue_submit2(gpum_session session, VkQueue queue, uint32_t submit_count,
                                  const VkSubmitInfo2* submits, VkFence fence, const gpum_vk_submit_desc* desc) {
    return guarded(__func__,
                   [&](Call& call) { queue_submit(call, session, queue, submit_count, submits, fence, desc); });
}

gpum_result gpum_vk_submit_prepare(gpum_session session, VkQueue queue, const gpum_vk_submit_desc* desc,
                                   gpum_vk_submit* out_submit) {
    return guarded(__func__, [&](Call& call) {
        gpum_vk_submit& out = output(out_submit, "out_submit");
        const SubmitArguments arguments(call, session, queue, desc);
        const auto prepared = std::make_shared<PreparedSubmit>();
        *prepared = {arguments.session, queue, {arguments.named.handles.begin(), arguments.named.handles.end()}};
        // The handle comes first, because a submit that is prepared must be committed.
        const auto handle = call.add<gpum_vk_submit>(prepared, arguments.session.get());
        try {
            use_up_on_loss(arguments.named.handles,
                           [&] { prepared->submission = vulkan::prepare_submit(arguments.request()); });
        } catch (...) {
            try_remove_handle(handle.id);
            throw;
        }
        out = handle;
    });
}

gpum_result gpum_vk_submit_commit(gpum_vk_submit submit, int32_t vk_result) {
    return guarded(__func__, [&](Call& call) {
        call.get(submit);
        if (vk_result > 0)
            fail(GPUM_ERROR_INVALID_PARAMETER, "`vk_result` is ", vk_result, ", which no submit returns.");
        const auto prepared = call.remove(submit);
        use_up_on_loss(prepared->recorders, [&] {
            vulkan::commit_submit(*prepared->session, prepared->queue, prepared->submission,
                                  static_cast<VkResult>(vk_result));
        });
        if (vk_result == VK_SUCCESS) std::ranges::for_each(prepared->recorders, use_up);
    });
}

gpum_result gpum_vk_submit_get_counter_pass(gpum_vk_submit submit, uint32_t* out_index) {
    return guarded(__func__, [&](Call& call) {
        uint32_t& out = *required(out_index, "out_index") = GPUM_NO_INDEX;
        const Submission* const submission = call.get(submit)->submission;
        if (submission != nullptr && submission->counter_pass != 0) out = submission->counter_pass;
    });
}

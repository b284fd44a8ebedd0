// The Vulkan calls, for the owners in gpumetrics.hpp.
#ifndef GPUMETRICS_VULKAN_HPP
#define GPUMETRICS_VULKAN_HPP

#include "gpumetrics.hpp"
#include "vulkan.h"

namespace gpumetrics::vulkan {

inline gpum_vk_requirements requirements(gpum_context context, const gpum_vk_requirements_desc& desc) {
    const auto given = sized(desc);
    return info_from<gpum_vk_requirements>([&](auto* out) { return gpum_vk_get_requirements(context, &given, out); });
}

inline Session create_session(gpum_context context, const gpum_vk_session_desc& desc) {
    const auto given = sized(desc);
    gpum_session session{};
    check(gpum_vk_session_create(context, &given, &session));
    return Session(session);
}

inline Recorder begin_recorder(gpum_session session, VkCommandBuffer commands, const gpum_vk_recorder_desc& desc = {}) {
    const auto given = sized(desc);
    gpum_recorder recorder{};
    check(gpum_vk_recorder_begin(session, commands, &given, &recorder));
    return Recorder(recorder);
}

// These three declare the one Vulkan command that `record` records.
template <class Record>
gpum_result enter_pass(gpum_recorder recorder, Record record, uint32_t view_mask = 0, uint32_t flags = 0) {
    gpum_vk_recorder_cut(recorder);
    record();
    return check(gpum_vk_recorder_enter_pass(recorder, view_mask, flags));
}

template <class Record> gpum_result leave_pass(gpum_recorder recorder, Record record) {
    gpum_vk_recorder_cut(recorder);
    record();
    return check(gpum_vk_recorder_leave_pass(recorder));
}

template <class Record>
gpum_result execute(gpum_recorder recorder, const std::vector<gpum_recorder>& secondaries, Record record) {
    gpum_vk_recorder_cut(recorder);
    record();
    return check(gpum_vk_recorder_executed(recorder, secondaries.data(), static_cast<uint32_t>(secondaries.size())));
}

// For gpum_vk_queue_submit and its kin. `recorders` is any contiguous container of gpum_recorder.
template <class Recorders> gpum_vk_submit_desc submit_desc(const Recorders& recorders, uint64_t frame = 0) noexcept {
    return {sizeof(gpum_vk_submit_desc),
            static_cast<uint32_t>(std::size(recorders)),
            std::data(recorders),
            frame,
            nullptr,
            nullptr,
            0,
            0};
}

} // namespace gpumetrics::vulkan

#endif

#include "sources/vulkan/session.hpp"

#include "core/catalog/portable.hpp"
#include "sources/vulkan/backend.hpp"
#include "sources/vulkan/metrics.hpp"

namespace gpum::vulkan {
namespace {

uint32_t view_count(uint32_t view_mask) { return static_cast<uint32_t>(std::max(std::popcount(view_mask), 1)); }

} // namespace

VulkanBackend& backend_of(const Session& session) {
    Backend& backend = session.backend();
    if (typeid(backend) != typeid(VulkanBackend))
        fail(GPUM_ERROR_INVALID_PARAMETER, "The session is not a Vulkan session.");
    return static_cast<VulkanBackend&>(backend);
}

std::shared_ptr<Session> create_session(const std::shared_ptr<Context>& context, const gpum_vk_session_desc& desc) {
    const SessionLimits limits(desc.max_scopes);
    auto backend = std::make_unique<VulkanBackend>(context, desc, limits);
    return std::make_shared<Session>(context, std::move(backend), desc.metrics != nullptr ? desc.metrics : gpu_duration,
                                     desc.pass_mode, limits);
}

std::shared_ptr<IMetricsSource> create_family_source(Session& session, uint32_t family) {
    const LogicalDevice& device = device_of(session);
    const Capabilities capabilities = capabilities_of({&device.family(family), 1}, device.features, true);
    return SessionCatalog(session.context(), source_factories(session.context(), capabilities,
                                                              {device.instance_vk, device.physical_device}, family))
        .whole();
}

void name_queue(Session& session, VkQueue queue, uint32_t family, const char* name) {
    device_of(session).check_family(family);
    session.name_queue(queue, family, name);
}

Recorder& begin_recorder(Session& session, VkCommandBuffer commands, const gpum_vk_recorder_desc& desc) {
    device_of(session).check_family(desc.queue_family);
    check_flags("`flags`", desc.flags, (GPUM_VK_RECORDER_DECLARES_PASSES << 1U) - 1);
    const auto has = [&](uint32_t flag) { return (desc.flags & flag) != 0; };
    if (has(GPUM_VK_RECORDER_CONTINUES_PASS) && !has(GPUM_VK_RECORDER_SECONDARY)) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "Only a secondary continues a pass. Add GPUM_VK_RECORDER_SECONDARY.");
    }
    if (desc.view_mask != 0 && !has(GPUM_VK_RECORDER_CONTINUES_PASS)) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "`view_mask` is for a secondary that continues a pass. Give a primary's to "
                                           "gpum_vk_recorder_enter_pass.");
    }
    if (has(GPUM_VK_RECORDER_COUNT)) backend_of(session).prepare_to_count(commands, desc.queue_family);
    return session.begin_recorder({.commands = commands,
                                   .family = desc.queue_family,
                                   .api_flags = desc.flags,
                                   .views = view_count(desc.view_mask),
                                   .counts = has(GPUM_VK_RECORDER_COUNT),
                                   .is_reusable = has(GPUM_VK_RECORDER_REUSABLE),
                                   .is_secondary = has(GPUM_VK_RECORDER_SECONDARY),
                                   .continues_pass = has(GPUM_VK_RECORDER_CONTINUES_PASS),
                                   .resumes_pass = has(GPUM_VK_RECORDER_RESUMES_PASS),
                                   .spans_commands = has(GPUM_VK_RECORDER_WHOLE_BUFFER),
                                   .has_no_queries = has(GPUM_VK_RECORDER_NO_QUERIES),
                                   .declares_passes = has(GPUM_VK_RECORDER_DECLARES_PASSES)});
}

void enter_pass(Recorder& recorder, uint32_t view_mask, uint32_t flags) {
    check_flags("`flags`", flags, GPUM_VK_PASS_SECONDARIES | GPUM_VK_PASS_SUSPENDING);
    recorder.enter_pass(
        {view_count(view_mask), (flags & GPUM_VK_PASS_SECONDARIES) != 0, (flags & GPUM_VK_PASS_SUSPENDING) != 0});
}

} // namespace gpum::vulkan

// Tells each command buffer's state of the commands that matter to it.
#include "vulkan_layer/command_buffer.hpp"
#include "vulkan_layer/hooks.hpp"

namespace layer {
namespace {

template <auto Function> constexpr const char* name_of = nullptr;
#define GPUM_NAME(function) template <> [[maybe_unused]] constexpr const char* name_of<&Next::function> = #function;
GPUM_DRAWS(GPUM_NAME)
GPUM_MESH_DRAWS(GPUM_NAME)
GPUM_DISPATCHES(GPUM_NAME)
#undef GPUM_NAME

VKAPI_ATTR VkResult VKAPI_CALL begin(VkCommandBuffer handle, const VkCommandBufferBeginInfo* info) {
    CommandBuffer& commands = CommandBuffer::of(handle);
    const VkResult result = commands.next().vkBeginCommandBuffer(handle, info);
    result == VK_SUCCESS ? commands.begin(*info) : commands.reset();
    return result;
}

VKAPI_ATTR VkResult VKAPI_CALL end(VkCommandBuffer handle) {
    CommandBuffer& commands = CommandBuffer::of(handle);
    commands.end();
    return commands.next().vkEndCommandBuffer(handle);
}

VKAPI_ATTR VkResult VKAPI_CALL reset(VkCommandBuffer handle, VkCommandBufferResetFlags flags) {
    CommandBuffer& commands = CommandBuffer::of(handle);
    commands.reset();
    return commands.next().vkResetCommandBuffer(handle, flags);
}

template <auto Function, auto Before, class... Arguments>
VKAPI_ATTR void VKAPI_CALL tell(VkCommandBuffer handle, Arguments... arguments) {
    CommandBuffer& commands = CommandBuffer::of(handle);
    (commands.*Before)();
    (commands.next().*Function)(handle, arguments...);
}

template <auto Function, bool IsMesh, class... Arguments>
VKAPI_ATTR void VKAPI_CALL draw(VkCommandBuffer handle, Arguments... arguments) {
    CommandBuffer& commands = CommandBuffer::of(handle);
    if (IsMesh) commands.before_mesh_draw();
    const gpum_scope scope = commands.before_draw(name_of<Function>);
    (commands.next().*Function)(handle, arguments...);
    commands.after_draw(scope);
}

const char* text_of(const VkDebugUtilsLabelEXT& label) { return label.pLabelName; }
const char* text_of(const VkDebugMarkerMarkerInfoEXT& marker) { return marker.pMarkerName; }

// The loader offers labels whether or not anything below the layer takes them.
template <auto Function, class Label>
VKAPI_ATTR void VKAPI_CALL begin_label(VkCommandBuffer handle, const Label* label) {
    CommandBuffer& commands = CommandBuffer::of(handle);
    if (commands.next().*Function != nullptr) (commands.next().*Function)(handle, label);
    commands.begin_label(label_text(text_of(*label)));
}

template <auto Function> VKAPI_ATTR void VKAPI_CALL end_label(VkCommandBuffer handle) {
    CommandBuffer& commands = CommandBuffer::of(handle);
    commands.end_label();
    if (commands.next().*Function != nullptr) (commands.next().*Function)(handle);
}

bool holds_secondaries(VkSubpassContents contents) { return contents == VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS; }
bool holds_secondaries(const VkSubpassBeginInfo* info) { return holds_secondaries(info->contents); }

template <auto Function, class Contents>
VKAPI_ATTR void VKAPI_CALL begin_pass(VkCommandBuffer handle, const VkRenderPassBeginInfo* info, Contents contents) {
    CommandBuffer& commands = CommandBuffer::of(handle);
    const RenderPass& pass = *commands.device().passes.find(info->renderPass);
    const char* const name =
        pass.name.empty() ? commands.device().pass_name(info->renderArea.extent) : pass.name.c_str();
    commands.before_pass({name, pass.view_mask(0), holds_secondaries(contents)}, &pass);
    (commands.next().*Function)(handle, info, contents);
    commands.after_pass_begin();
}

template <auto Function>
VKAPI_ATTR void VKAPI_CALL begin_rendering(VkCommandBuffer handle, const VkRenderingInfo* info) {
    constexpr VkRenderingFlags inline_too = 0x10; // VK_RENDERING_CONTENTS_INLINE_BIT_KHR
    const auto has = [info](VkRenderingFlags flag) { return (info->flags & flag) != 0; };
    CommandBuffer& commands = CommandBuffer::of(handle);
    commands.before_pass({commands.device().pass_name(info->renderArea.extent), info->viewMask,
                          has(VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT) && !has(inline_too),
                          has(VK_RENDERING_SUSPENDING_BIT), has(VK_RENDERING_RESUMING_BIT)});
    (commands.next().*Function)(handle, info);
    commands.after_pass_begin();
}

template <auto Function, class Contents, class... Rest>
VKAPI_ATTR void VKAPI_CALL next_subpass(VkCommandBuffer handle, Contents contents, Rest... rest) {
    CommandBuffer& commands = CommandBuffer::of(handle);
    commands.cut();
    (commands.next().*Function)(handle, contents, rest...);
    commands.after_next_subpass(holds_secondaries(contents));
}

template <auto Function, class... Arguments>
VKAPI_ATTR void VKAPI_CALL end_pass(VkCommandBuffer handle, Arguments... arguments) {
    CommandBuffer& commands = CommandBuffer::of(handle);
    commands.before_pass_end();
    (commands.next().*Function)(handle, arguments...);
    commands.after_pass_end();
}

VKAPI_ATTR void VKAPI_CALL execute(VkCommandBuffer handle, uint32_t count, const VkCommandBuffer* secondaries) {
    CommandBuffer& commands = CommandBuffer::of(handle);
    commands.before_secondaries({secondaries, count});
    commands.next().vkCmdExecuteCommands(handle, count, secondaries);
    commands.after_secondaries({secondaries, count});
}

template <auto Function, bool Begins, class... Rest>
VKAPI_ATTR void VKAPI_CALL own_query(VkCommandBuffer handle, VkQueryPool pool, Rest... rest) {
    CommandBuffer& commands = CommandBuffer::of(handle);
    if (Begins) commands.set_own_query(pool, true);
    (commands.next().*Function)(handle, pool, rest...);
    if (!Begins) commands.set_own_query(pool, false);
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a template's name
#define GPUM_HOOK_WITH(function, hook) GPUM_HOOK(function, hook<&Next::function>)
#define GPUM_HOOK_DRAW(function) GPUM_HOOK(function, draw<&Next::function, false>)
#define GPUM_HOOK_MESH_DRAW(function) GPUM_HOOK(function, draw<&Next::function, true>)
#define GPUM_HOOK_TRANSFER(function) GPUM_HOOK(function, tell<&Next::function, &CommandBuffer::before_transfer>)

#define GPUM_HOOK_BARRIER(function) GPUM_HOOK(function, tell<&Next::function, &CommandBuffer::before_barrier>)

PFN_vkVoidFunction find_work_hook(std::string_view name, const Device& device) {
    // A draw is inside a pass, which has started the measuring, so by default it costs nothing.
    if (device.is_per(GPUM_BOUNDARY_DRAW)) {
        GPUM_DRAWS(GPUM_HOOK_DRAW)
    }
    if (device.is_per(GPUM_BOUNDARY_DRAW) || device.counts) {
        GPUM_MESH_DRAWS(GPUM_HOOK_MESH_DRAW)
    }
    if (device.counts) {
        GPUM_HOOK(vkCmdBindPipeline, tell<&Next::vkCmdBindPipeline, &CommandBuffer::before_bind>)
    }
    GPUM_DISPATCHES(GPUM_HOOK_DRAW)
    GPUM_TRANSFERS(GPUM_HOOK_TRANSFER)
    GPUM_BARRIERS(GPUM_HOOK_BARRIER)
    return nullptr;
}

} // namespace

bool may_take_time(std::string_view name) {
    // State, markers, and what can only be inside a pass.
    constexpr std::array harmless{"Set",
                                  "Bind",
                                  "Push",
                                  "ResetEvent",
                                  "WriteTimestamp",
                                  "WriteBufferMarker",
                                  "InsertDebug",
                                  "DebugMarker",
                                  "BeginConditional",
                                  "EndConditional",
                                  "Draw",
                                  "ClearAttachments",
                                  "BeginTransform",
                                  "EndTransform"};
    constexpr std::string_view prefix = "vkCmd";
    return name.starts_with(prefix) && std::ranges::none_of(harmless, [&](const char* start) {
               return name.substr(prefix.size()).starts_with(start);
           });
}

PFN_vkVoidFunction find_label_hook(std::string_view name) {
    GPUM_HOOK_WITH(vkCmdBeginDebugUtilsLabelEXT, begin_label)
    GPUM_HOOK_WITH(vkCmdEndDebugUtilsLabelEXT, end_label)
    GPUM_HOOK_WITH(vkCmdDebugMarkerBeginEXT, begin_label)
    GPUM_HOOK_WITH(vkCmdDebugMarkerEndEXT, end_label)
    return nullptr;
}

PFN_vkVoidFunction find_command_hook(std::string_view name, const Device& device) {
    GPUM_HOOK(vkBeginCommandBuffer, begin)
    GPUM_HOOK(vkEndCommandBuffer, end)
    GPUM_HOOK(vkResetCommandBuffer, reset)
    GPUM_HOOK(vkCmdExecuteCommands, execute)
    GPUM_HOOK_WITH(vkCmdBeginRenderPass, begin_pass)
    GPUM_HOOK_WITH(vkCmdBeginRenderPass2, begin_pass)
    GPUM_HOOK_WITH(vkCmdBeginRenderPass2KHR, begin_pass)
    GPUM_HOOK_WITH(vkCmdBeginRendering, begin_rendering)
    GPUM_HOOK_WITH(vkCmdBeginRenderingKHR, begin_rendering)
    GPUM_HOOK_WITH(vkCmdNextSubpass, next_subpass)
    GPUM_HOOK_WITH(vkCmdNextSubpass2, next_subpass)
    GPUM_HOOK_WITH(vkCmdNextSubpass2KHR, next_subpass)
    GPUM_HOOK_WITH(vkCmdEndRenderPass, end_pass)
    GPUM_HOOK_WITH(vkCmdEndRenderPass2, end_pass)
    GPUM_HOOK_WITH(vkCmdEndRenderPass2KHR, end_pass)
    GPUM_HOOK_WITH(vkCmdEndRendering, end_pass)
    GPUM_HOOK_WITH(vkCmdEndRenderingKHR, end_pass)
    GPUM_HOOK_WITH(vkCmdEndRendering2EXT, end_pass)
    GPUM_HOOK_WITH(vkCmdEndRendering2KHR, end_pass)
    GPUM_HOOK(vkCmdBeginQuery, own_query<&Next::vkCmdBeginQuery, true>)
    GPUM_HOOK(vkCmdBeginQueryIndexedEXT, own_query<&Next::vkCmdBeginQueryIndexedEXT, true>)
    GPUM_HOOK(vkCmdEndQuery, own_query<&Next::vkCmdEndQuery, false>)
    GPUM_HOOK(vkCmdEndQueryIndexedEXT, own_query<&Next::vkCmdEndQueryIndexedEXT, false>)
    return find_work_hook(name, device);
}

} // namespace layer

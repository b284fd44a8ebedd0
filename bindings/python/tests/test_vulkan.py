import gc
import subprocess
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import vulkan as vk

import gpumetrics
from gpumetrics.vulkan import Features, RecorderFlags
from support import scopes_of

METRICS = "pipeline.compute_invocations, pipeline.input_vertices, gpu.duration"


def shader(device, folder, kind, stage, source):
    command = ["glslangValidator", "-V", "--stdin", "-S", kind, "-o", folder / "shader.spv"]
    subprocess.run(command, input=f"#version 450\n{source}", text=True, check=True)
    code = (folder / "shader.spv").read_bytes()
    module = vk.vkCreateShaderModule(device, vk.VkShaderModuleCreateInfo(codeSize=len(code), pCode=code), None)
    return vk.VkPipelineShaderStageCreateInfo(stage=stage, module=module, pName="main")


def compute_pipeline(device, folder):
    stage = shader(
        device, folder, "comp", vk.VK_SHADER_STAGE_COMPUTE_BIT, "layout(local_size_x = 8) in; void main() {}"
    )
    layout = vk.vkCreatePipelineLayout(device, vk.VkPipelineLayoutCreateInfo(), None)
    info = vk.VkComputePipelineCreateInfo(stage=stage, layout=layout)
    return vk.vkCreateComputePipelines(device, vk.VK_NULL_HANDLE, 1, [info], None)[0]


def empty_pass(device, folder):
    """How to begin a render pass that has no attachments, and a pipeline that draws in it."""
    render_pass = vk.vkCreateRenderPass(device, vk.VkRenderPassCreateInfo(pSubpasses=[vk.VkSubpassDescription()]), None)
    size = vk.VkFramebufferCreateInfo(renderPass=render_pass, width=8, height=8, layers=1)
    stage = shader(device, folder, "vert", vk.VK_SHADER_STAGE_VERTEX_BIT, "void main() { gl_Position = vec4(0); }")
    info = vk.VkGraphicsPipelineCreateInfo(
        pStages=[stage],
        pVertexInputState=vk.VkPipelineVertexInputStateCreateInfo(),
        pInputAssemblyState=vk.VkPipelineInputAssemblyStateCreateInfo(topology=vk.VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST),
        pRasterizationState=vk.VkPipelineRasterizationStateCreateInfo(rasterizerDiscardEnable=True, lineWidth=1),
        layout=vk.vkCreatePipelineLayout(device, vk.VkPipelineLayoutCreateInfo(), None),
        renderPass=render_pass,
    )
    begin_info = vk.VkRenderPassBeginInfo(
        renderPass=render_pass,
        framebuffer=vk.vkCreateFramebuffer(device, size, None),
        renderArea=vk.VkRect2D(extent=vk.VkExtent2D(8, 8)),
    )
    return begin_info, vk.vkCreateGraphicsPipelines(device, vk.VK_NULL_HANDLE, 1, [info], None)[0]


@pytest.fixture(scope="module")
def gpu(tmp_path_factory):
    version = vk.VK_MAKE_VERSION(1, 3, 0)
    application = vk.VkApplicationInfo(apiVersion=version)
    instance = vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=application), None)
    physical = vk.vkEnumeratePhysicalDevices(instance)[0]
    needs = gpumetrics.vulkan.requirements(instance, physical, METRICS, api_version=version)
    synchronization = vk.VkPhysicalDeviceSynchronization2Features(synchronization2=True)
    info = vk.VkDeviceCreateInfo(
        pNext=synchronization,
        pQueueCreateInfos=[vk.VkDeviceQueueCreateInfo(queueCount=1, pQueuePriorities=[1.0])],
        pEnabledFeatures=vk.VkPhysicalDeviceFeatures(
            pipelineStatisticsQuery=Features.PIPELINE_STATISTICS in needs.required
        ),
        ppEnabledExtensionNames=list(needs.extensions),
    )
    device = vk.vkCreateDevice(physical, info, None)
    features = gpumetrics.vulkan.enabled_features(vk.ffi.addressof(info))
    return SimpleNamespace(
        device=device,
        queue=vk.vkGetDeviceQueue(device, 0, 0),
        pool=vk.vkCreateCommandPool(device, vk.VkCommandPoolCreateInfo(), None),
        pipeline=compute_pipeline(device, tmp_path_factory.mktemp("shader")),
        session=lambda: gpumetrics.vulkan.Session(instance, physical, device, METRICS, enabled_features=features),
    )


def begin(gpu, level=vk.VK_COMMAND_BUFFER_LEVEL_PRIMARY):
    info = vk.VkCommandBufferAllocateInfo(commandPool=gpu.pool, level=level, commandBufferCount=1)
    commands = vk.vkAllocateCommandBuffers(gpu.device, info)[0]
    inheritance = vk.VkCommandBufferInheritanceInfo()
    vk.vkBeginCommandBuffer(commands, vk.VkCommandBufferBeginInfo(pInheritanceInfo=inheritance))
    return commands


def record_dispatch(gpu, session, groups, flags=RecorderFlags.NONE):
    commands = begin(gpu, level=int(RecorderFlags.SECONDARY in flags))
    with session.record(commands, RecorderFlags.COUNT | flags) as recorder, recorder.scope("dispatch"):
        vk.vkCmdBindPipeline(commands, vk.VK_PIPELINE_BIND_POINT_COMPUTE, gpu.pipeline)
        vk.vkCmdDispatch(commands, groups, 1, 1)
    vk.vkEndCommandBuffer(commands)
    return commands, recorder


def invocations(reader):
    return [(row.name, row.queue, row.values["pipeline.compute_invocations"]) for row in scopes_of(reader)]


def test_the_library_submits(gpu):
    with gpu.session() as session:
        reader = session.reader()
        session.name_queue(gpu.queue, 0, "main")
        commands, recorder = record_dispatch(gpu, session, 5, RecorderFlags.REUSABLE)
        submit = vk.VkSubmitInfo(pCommandBuffers=[commands])
        for _ in range(2):
            session.submit(gpu.queue, vk.ffi.addressof(submit), recorder)
            session.end_frame()
            session.wait()
        assert not session.source().metric("pipeline.compute_invocations").unsupported_reason
    assert invocations(reader) == [("dispatch", "main", 40)] * 2


def test_the_program_submits_a_secondary_after_a_failed_try(gpu):
    with gpu.session() as session:
        reader = session.reader()
        session.name_queue(gpu.queue, 0, "main")
        secondary, inner = record_dispatch(gpu, session, 3, RecorderFlags.SECONDARY)
        commands = begin(gpu)
        with session.record(commands, RecorderFlags.COUNT) as recorder, recorder.scope("outer"):
            recorder.cut()
            vk.vkCmdExecuteCommands(commands, 1, [secondary])
            recorder.executed(inner)
        vk.vkEndCommandBuffer(commands)
        with pytest.raises(KeyError), session.submitting(gpu.queue, recorder):
            raise KeyError
        with session.submitting(gpu.queue, recorder):
            with ThreadPoolExecutor() as pool:
                assert isinstance(pool.submit(recorder.pause).exception(), gpumetrics.BusyError)
            vk.vkQueueSubmit(gpu.queue, 1, [vk.VkSubmitInfo(pCommandBuffers=[commands])], vk.VK_NULL_HANDLE)
    assert invocations(reader) == [("outer", "main", 24), ("dispatch", "main", 24)]


def test_scopes_lie_around_and_inside_a_declared_pass_and_go_through_submit2(gpu, tmp_path):
    begin_info, pipeline = empty_pass(gpu.device, tmp_path)
    with gpu.session() as session:
        reader = session.reader()
        commands = begin(gpu)
        with session.record(commands, RecorderFlags.COUNT) as recorder, recorder.scope("pass"):
            recorder.cut()
            vk.vkCmdBeginRenderPass(commands, begin_info, vk.VK_SUBPASS_CONTENTS_INLINE)
            recorder.enter_pass()
            vk.vkCmdBindPipeline(commands, vk.VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline)
            vk.vkCmdDraw(commands, 3, 1, 0, 0)
            with recorder.scope("cube"):
                vk.vkCmdDraw(commands, 36, 1, 0, 0)
            recorder.cut()
            vk.vkCmdEndRenderPass(commands)
            recorder.leave_pass()
        vk.vkEndCommandBuffer(commands)
        submit = vk.VkSubmitInfo2(pCommandBufferInfos=[vk.VkCommandBufferSubmitInfo(commandBuffer=commands)])
        session.submit(gpu.queue, vk.ffi.addressof(submit), recorder, version=2)
    assert [(row.name, row.values["pipeline.input_vertices"]) for row in scopes_of(reader)] == [
        ("pass", 39),
        ("cube", 36),
    ]


def test_parts_in_two_command_buffers_add_up(gpu):
    with gpu.session() as session:
        reader = session.reader()
        whole = session.reserve_scope("whole")
        buffers, recorders, parts = [begin(gpu), begin(gpu)], [], {}
        for groups, commands in enumerate(buffers, 2):
            with session.record(commands, RecorderFlags.COUNT) as recorder, recorder.scope("part") as part:
                vk.vkCmdBindPipeline(commands, vk.VK_PIPELINE_BIND_POINT_COMPUTE, gpu.pipeline)
                vk.vkCmdDispatch(commands, groups, 1, 1)
                part.hide()
            vk.vkEndCommandBuffer(commands)
            recorders.append(recorder)
            parts[part] = whole
        submit = vk.VkSubmitInfo(pCommandBuffers=buffers)
        session.submit(gpu.queue, vk.ffi.addressof(submit), *recorders, parts=parts)
    assert [(name, count) for name, _, count in invocations(reader)] == [("whole", 40)]


def test_a_forgotten_session_leaves_its_device_alone(gpu):
    with pytest.warns(RuntimeWarning, match="leaked"):  # noqa: PT031
        handle = gpu.session().handle
        gc.collect()
    assert gpumetrics.raw.lib.gpum_session_destroy(handle, 0) == gpumetrics.Result.SUCCESS

//! A device, and a pipeline whose triangles each cover 64 by 64 samples.

use ash::vk::{self, Handle};
use gpumetrics::{Context, VkFeatures, vulkan};
use std::io::Cursor;
use std::process::Command;

pub type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

const AREA: vk::Rect2D =
    vk::Rect2D { offset: vk::Offset2D { x: 0, y: 0 }, extent: vk::Extent2D { width: 64, height: 64 } };

pub struct Renderer {
    instance: ash::Instance,
    pub device: ash::Device,
    pub queue: vk::Queue,
    pub queue_family: u32,
    /// All that a session needs to know about the device.
    pub handles: vulkan::SessionDesc<'static>,
    pool: vk::CommandPool,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
}

impl Renderer {
    /// Enables what `metrics` needs.
    pub fn new(context: &Context, metrics: &str) -> Fallible<Self> {
        unsafe {
            let entry = ash::Entry::linked();
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let instance =
                entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
            let physical = *instance.enumerate_physical_devices()?.first().ok_or("There is no Vulkan device.")?;
            let families = instance.get_physical_device_queue_family_properties(physical);
            let draws = families.iter().position(|family| family.queue_flags.contains(vk::QueueFlags::GRAPHICS));
            let queue_family = draws.ok_or("No queue can draw.")? as u32;

            let gpu = vulkan::Gpu {
                instance: instance.handle().as_raw(),
                physical_device: physical.as_raw(),
                get_instance_proc_addr: entry.static_fn().get_instance_proc_addr as _,
            };
            let needs = vulkan::requirements(context, gpu, application.api_version, metrics)?;
            let wanted = needs.required | needs.optional;
            let features = vk::PhysicalDeviceFeatures::default()
                .pipeline_statistics_query(wanted.contains(VkFeatures::PIPELINE_STATISTICS))
                .occlusion_query_precise(wanted.contains(VkFeatures::PRECISE_OCCLUSION));
            let mut features12 = vk::PhysicalDeviceVulkan12Features::default()
                .host_query_reset(wanted.contains(VkFeatures::HOST_QUERY_RESET));
            let mut features13 =
                vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true).synchronization2(true);
            let extensions: Vec<_> = needs.extensions.iter().map(|name| name.as_ptr()).collect();
            let queues =
                [vk::DeviceQueueCreateInfo::default().queue_family_index(queue_family).queue_priorities(&[1.0])];
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions)
                .enabled_features(&features)
                .push_next(&mut features12)
                .push_next(&mut features13);
            let device = instance.create_device(physical, &info, None)?;
            let enabled_features = vulkan::enabled_features(&info)?;

            let layout = device.create_pipeline_layout(&Default::default(), None)?;
            Ok(Self {
                handles: vulkan::SessionDesc {
                    gpu,
                    device: device.handle().as_raw(),
                    enabled_features,
                    ..Default::default()
                },
                queue: device.get_device_queue(queue_family, 0),
                pool: device.create_command_pool(
                    &vk::CommandPoolCreateInfo::default().queue_family_index(queue_family),
                    None,
                )?,
                pipeline: create_pipeline(&device, layout)?,
                layout,
                queue_family,
                device,
                instance,
            })
        }
    }

    pub fn begin_commands(&self, level: vk::CommandBufferLevel) -> Fallible<vk::CommandBuffer> {
        let info =
            vk::CommandBufferAllocateInfo::default().command_pool(self.pool).level(level).command_buffer_count(1);
        let inheritance = vk::CommandBufferInheritanceInfo::default();
        unsafe {
            let commands = self.device.allocate_command_buffers(&info)?[0];
            self.device.begin_command_buffer(
                commands,
                &vk::CommandBufferBeginInfo::default().inheritance_info(&inheritance),
            )?;
            Ok(commands)
        }
    }

    pub fn begin_pass(&self, commands: vk::CommandBuffer) {
        unsafe {
            self.device.cmd_begin_rendering(commands, &vk::RenderingInfo::default().render_area(AREA).layer_count(1));
            self.device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, self.pipeline);
        }
    }

    pub fn draw_pass(&self, commands: vk::CommandBuffer, triangles: u32) {
        self.begin_pass(commands);
        unsafe {
            self.device.cmd_draw(commands, 3 * triangles, 1, 0, 0);
            self.device.cmd_end_rendering(commands);
        }
    }
}

impl Drop for Renderer {
    fn drop(&mut self) {
        unsafe {
            self.device.destroy_command_pool(self.pool, None);
            self.device.destroy_pipeline(self.pipeline, None);
            self.device.destroy_pipeline_layout(self.layout, None);
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}

fn compile_vertex_shader() -> Fallible<Vec<u32>> {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../examples/minimal/triangle.vert");
    let compiled = Command::new("glslangValidator").args(["--quiet", "-V", source, "-o", "/dev/stdout"]).output();
    let compiled = compiled.map_err(|error| format!("Cannot run glslangValidator: {error}"))?;
    Ok(ash::util::read_spv(&mut Cursor::new(compiled.stdout))?)
}

fn create_pipeline(device: &ash::Device, layout: vk::PipelineLayout) -> Fallible<vk::Pipeline> {
    let code = compile_vertex_shader()?;
    let module = unsafe { device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)? };
    let stages =
        [vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::VERTEX).module(module).name(c"main")];
    let input = vk::PipelineVertexInputStateCreateInfo::default();
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let viewports =
        [vk::Viewport::default().width(AREA.extent.width as f32).height(AREA.extent.height as f32).max_depth(1.0)];
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&[AREA]);
    let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let depth = vk::PipelineDepthStencilStateCreateInfo::default();
    let mut no_attachments = vk::PipelineRenderingCreateInfo::default();
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&raster)
        .multisample_state(&samples)
        .depth_stencil_state(&depth)
        .layout(layout)
        .push_next(&mut no_attachments);
    let pipelines = unsafe { device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
    unsafe { device.destroy_shader_module(module, None) };
    Ok(pipelines.map_err(|(_, error)| error)?[0])
}

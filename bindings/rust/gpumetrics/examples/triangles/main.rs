//! Measures Vulkan draws made through `ash`. It needs a Vulkan 1.3 driver and `glslangValidator`, but no window.

pub mod renderer;

use ash::vk::{self, Handle};
use gpumetrics::{Context, VkRecorderFlags, vulkan};
use renderer::{Fallible, Renderer};
use std::time::Duration;

const METRICS: &str = "gpu.duration, pipeline.input_vertices, pipeline.input_primitives, pipeline.samples_passed";

/// Gives a line for each row.
pub fn measure() -> Fallible<Vec<String>> {
    let context = Context::new()?;
    let renderer = Renderer::new(&context, METRICS)?;
    // The session is declared after the renderer, so it is dropped before the device.
    let session =
        unsafe { vulkan::session(&context, vulkan::SessionDesc { metrics: Some(METRICS), ..renderer.handles })? };
    let reader = session.reader()?;

    let commands = renderer.begin_commands(vk::CommandBufferLevel::PRIMARY)?;
    let desc =
        vulkan::RecorderDesc { flags: VkRecorderFlags::COUNT, queue_family: renderer.queue_family, view_mask: 0 };
    let mut recorder = unsafe { session.begin_recorder(commands.as_raw(), desc)? };
    {
        let _scene = recorder.scope(c"scene");
        for (name, triangles) in [(c"shadows", 2), (c"lighting", 5)] {
            let _pass = recorder.scope(name);
            renderer.draw_pass(commands, triangles);
        }
    }
    recorder.end()?;
    unsafe {
        renderer.device.end_command_buffer(commands)?;
        let desc = vulkan::SubmitDesc { queue: renderer.queue.as_raw(), frame: 0, parts: &[] };
        session.submit(desc, &[vk::SubmitInfo::default().command_buffers(&[commands])], 0, [&mut recorder])?;
    }
    session.end_frame(0)?;

    // A game would not wait: it would find these rows in a later frame's poll.
    session.wait(Duration::MAX)?;
    let mut lines = Vec::new();
    while let Some(batch) = reader.poll()? {
        for row in batch.rows() {
            let [ns, vertices, triangles, samples] = [0, 1, 2, 3].map(|column| row.value(column));
            lines.push(format!(
                "{}: {vertices} vertices, {triangles} triangles, {samples} samples in {ns} ns",
                row.name()
            ));
        }
    }
    Ok(lines)
}

fn main() -> Fallible<()> {
    println!("{}", measure()?.join("\n"));
    Ok(())
}

#[allow(dead_code)]
#[path = "../../examples/triangles/main.rs"]
mod example;

use super::*;
use ash::vk::{self, Handle};
use example::renderer::{Fallible, Renderer};
use gpumetrics::vulkan::{self, RecorderDesc, SubmitDesc};
use std::panic::{self, AssertUnwindSafe};

/// True once a process of its own has run the test, with no complaint from the validation layer.
fn has_run_validated(test: &str) -> bool {
    let environment = [("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"), ("VK_LOADER_DEBUG", "layer")];
    in_own_process(&format!("vulkan::{test}"), &environment).is_some_and(|output| {
        assert!(output.contains("Inserted device layer") && !output.contains("Validation Error"), "{output}");
        true
    })
}

#[test]
fn the_example_counts_exactly() -> Fallible<()> {
    if has_run_validated("the_example_counts_exactly") {
        return Ok(());
    }
    let lines = example::measure()?;
    assert_eq!(lines.len(), 4);
    for (line, (name, n)) in lines.iter().zip([("scene", 7), ("shadows", 2), ("lighting", 5), ("frame", 7)]) {
        let (counts, time) = line.split_once(" in ").unwrap();
        assert_eq!(counts, format!("{name}: {} vertices, {n} triangles, {} samples", 3 * n, 64 * 64 * n));
        assert!(time.trim_end_matches(" ns").parse::<u64>()? > 0);
    }
    Ok(())
}

#[test]
fn a_reusable_recorder_goes_through_every_kind_of_submit() -> Fallible<()> {
    if has_run_validated("a_reusable_recorder_goes_through_every_kind_of_submit") {
        return Ok(());
    }
    let (context, metrics) = (Context::new()?, "pipeline.input_vertices");
    let renderer = Renderer::new(&context, metrics)?;
    let (device, queue, queue_family) = (&renderer.device, renderer.queue, renderer.queue_family);
    unsafe {
        let mut session =
            vulkan::session(&context, vulkan::SessionDesc { metrics: Some(metrics), ..renderer.handles })?;
        assert!(session.source(queue_family)?.find_metric(metrics).is_ok());
        session.name_queue(queue.as_raw(), queue_family, "graphics")?;
        let reader = session.reader()?;
        let begin = |level, more| -> Fallible<_> {
            let commands = renderer.begin_commands(level)?;
            let flags = VkRecorderFlags::COUNT | VkRecorderFlags::REUSABLE | more;
            Ok((
                commands,
                session.begin_recorder(commands.as_raw(), RecorderDesc { flags, queue_family, view_mask: 0 })?,
            ))
        };

        let (inner, mut secondary) = begin(vk::CommandBufferLevel::SECONDARY, VkRecorderFlags::SECONDARY)?;
        let scope = secondary.scope(c"secondary");
        renderer.draw_pass(inner, 10);
        drop(scope);
        secondary.end()?;
        device.end_command_buffer(inner)?;

        let (commands, mut primary) = begin(vk::CommandBufferLevel::PRIMARY, VkRecorderFlags::NONE)?;
        let part = primary.scope(c"part");
        part.hide()?;
        primary.cut()?;
        renderer.begin_pass(commands);
        primary.enter_pass(0, VkPassFlags::NONE)?;
        let scope = primary.scope(c"draw");
        device.cmd_draw(commands, 3, 1, 0, 0);
        drop(scope);
        primary.cut()?;
        device.cmd_end_rendering(commands);
        primary.leave_pass()?;
        primary.cut()?;
        device.cmd_execute_commands(commands, &[inner]);
        primary.executed([Some(&mut secondary)])?;
        let parts = [(part.id(), session.reserve_scope(None, "whole")?)];
        drop(part);
        primary.end()?;
        device.end_command_buffer(commands)?;

        let desc = SubmitDesc { queue: queue.as_raw(), frame: 0, parts: &parts };
        assert!(session.submit_with(desc, [&mut primary], |_| -1).unwrap_err().message().contains("VkResult -1"));
        assert!(
            panic::catch_unwind(AssertUnwindSafe(|| session.submit_with(desc, [&mut primary], |_| panic!()))).is_err()
        );
        let (buffers, infos) = ([commands], [vk::CommandBufferSubmitInfo::default().command_buffer(commands)]);
        let submits = [vk::SubmitInfo::default().command_buffers(&buffers)];
        for frame in 0..3 {
            let desc = SubmitDesc { frame, ..desc };
            match frame {
                0 => session.submit(desc, &submits, 0, [&mut primary])?,
                1 => session.submit2(
                    desc,
                    &[vk::SubmitInfo2::default().command_buffer_infos(&infos)],
                    0,
                    [&mut primary],
                )?,
                _ => session.submit_with(desc, [&mut primary], |_| {
                    device.queue_submit(queue, &submits, vk::Fence::null()).err().map_or(0, vk::Result::as_raw)
                })?,
            }
            session.end_frame(frame)?;
            assert!(session.wait(PATIENCE)?);
            assert_eq!(table(&reader), ["draw 3", "secondary 30", "whole 33", "frame 33"]);
        }
        drop((primary, secondary));
        session.close(PATIENCE)?;
    }
    Ok(())
}

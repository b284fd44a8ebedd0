//! Scopes in Vulkan, with any Vulkan crate. A handle is a `u64`, as `ash`'s `as_raw` gives it, and a type parameter
//! stands for that crate's version of a Vulkan struct.

use crate::ffi::{self, Strings, c_string};
use crate::{Context, DeferredRecorder, Error, ErrorKind, PassMode, ReservedScope, Result, ScopeId, Session, Source};
use crate::{VkFeatures, VkPassFlags, VkRecorderFlags, recorder, sys};
use std::ffi::{CStr, c_void};
use std::panic::{self, AssertUnwindSafe};
use std::ptr;

const VK_ERROR_UNKNOWN: i32 = -13;

fn pointer(handle: u64) -> *mut c_void {
    ptr::with_exposed_provenance_mut(handle as usize)
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Gpu {
    pub instance: u64,
    pub physical_device: u64,
    /// A `PFN_vkGetInstanceProcAddr`. The library reaches Vulkan only through it.
    pub get_instance_proc_addr: *const c_void,
}

/// What to enable in `vkCreateDevice`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Requirements {
    /// The selection needs these, and the GPU has them.
    pub required: VkFeatures,
    /// The GPU has these, and they give exact start times or cheaper submits.
    pub optional: VkFeatures,
    /// Named metrics need these, but the GPU lacks them.
    pub missing: VkFeatures,
    /// Device extensions for `required` and `optional`.
    pub extensions: Vec<&'static CStr>,
}

/// `api_version` is the instance's `VkApplicationInfo::apiVersion`.
///
/// # Safety
/// The members of `gpu` must be valid and belong together.
pub unsafe fn requirements(context: &Context, gpu: Gpu, api_version: u32, metrics: &str) -> Result<Requirements> {
    let metrics = c_string(metrics)?;
    let desc = sized!(gpum_vk_requirements_desc {
        api_version,
        instance: pointer(gpu.instance),
        physical_device: pointer(gpu.physical_device),
        get_instance_proc_addr: gpu.get_instance_proc_addr,
        metrics: metrics.as_ptr(),
    });
    let raw = fetch!(gpum_vk_get_requirements(context.as_raw(), &desc) -> gpum_vk_requirements)?;
    let extensions = &raw.extensions[..raw.extension_count as usize];
    Ok(Requirements {
        required: VkFeatures::from_raw(raw.required),
        optional: VkFeatures::from_raw(raw.optional),
        missing: VkFeatures::from_raw(raw.missing),
        extensions: extensions.iter().map(|&name| unsafe { CStr::from_ptr(name) }).collect(),
    })
}

/// Reads a session's `enabled_features` from what you gave `vkCreateDevice`.
///
/// # Safety
/// `create_info` must be a valid `VkDeviceCreateInfo`.
pub unsafe fn enabled_features<DeviceCreateInfo>(create_info: &DeviceCreateInfo) -> Result<VkFeatures> {
    fetch!(gpum_vk_get_enabled_features(ptr::from_ref(create_info).cast())).map(VkFeatures::from_raw)
}

#[derive(Clone, Copy, Debug, Default)]
pub struct SessionDesc<'a> {
    pub gpu: Gpu,
    pub device: u64,
    /// The session uses nothing else.
    pub enabled_features: VkFeatures,
    /// A selection. Default: "gpu.duration".
    pub metrics: Option<&'a str>,
    pub pass_mode: PassMode,
    pub max_scopes: u32,
    /// A `PFN_vkGetDeviceProcAddr`, or null.
    pub get_device_proc_addr: *const c_void,
    /// A `VkAllocationCallbacks`, which is copied, or null.
    pub allocator: *const c_void,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct RecorderDesc {
    pub flags: VkRecorderFlags,
    /// The command pool's.
    pub queue_family: u32,
    /// Of the pass that a secondary continues.
    pub view_mask: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct SubmitDesc<'a> {
    pub queue: u64,
    /// Default: the frame after the last that was ended.
    pub frame: u64,
    /// Hidden scopes of the recorders, each with the reserved scope that it is a part of in this submit.
    pub parts: &'a [(ScopeId, ReservedScope)],
}

#[derive(Debug)]
pub struct Vulkan(());

pub type Recorder = DeferredRecorder<Vulkan>;

/// # Safety
/// The handles and pointers must be valid and belong together, and the device must have `enabled_features`. The device
/// must outlive the session and its recorders, or a successful [`Session::close`].
pub unsafe fn session(context: &Context, desc: SessionDesc) -> Result<Session<Vulkan>> {
    let mut strings = Strings::default();
    let desc = sized!(gpum_vk_session_desc {
        enabled_features: desc.enabled_features.as_raw(),
        instance: pointer(desc.gpu.instance),
        physical_device: pointer(desc.gpu.physical_device),
        device: pointer(desc.device),
        get_instance_proc_addr: desc.gpu.get_instance_proc_addr,
        get_device_proc_addr: desc.get_device_proc_addr,
        allocator: desc.allocator,
        metrics: strings.add(desc.metrics)?,
        max_scopes: desc.max_scopes,
        pass_mode: desc.pass_mode.as_raw(),
    });
    Ok(Session::own(fetch!(gpum_vk_session_create(context.as_raw(), &desc))?, Vulkan(())))
}

fn with_submit_desc<'r>(
    desc: SubmitDesc,
    recorders: impl IntoIterator<Item = &'r mut Recorder>,
    submit: impl FnOnce(&sys::gpum_vk_submit_desc) -> Result<()>,
) -> Result<()> {
    let (parts, wholes): (Vec<_>, Vec<_>) = desc
        .parts
        .iter()
        .map(|(part, whole)| (sys::gpum_scope { id: part.0 }, sys::gpum_scope { id: whole.0 }))
        .unzip();
    recorder::hand_over(recorders.into_iter().map(Some), |recorders| {
        submit(&sized!(gpum_vk_submit_desc {
            recorder_count: ffi::count(recorders),
            recorders: recorders.as_ptr(),
            frame: desc.frame,
            parts: parts.as_ptr(),
            wholes: wholes.as_ptr(),
            part_count: ffi::count(&parts),
        }))
    })
}

impl Session<Vulkan> {
    /// Lists what the session can measure on one queue family, and why not the rest.
    ///
    /// # Safety
    /// Use the source only while the instance lives.
    pub unsafe fn source(&self, queue_family: u32) -> Result<Source> {
        fetch!(gpum_vk_session_create_source(self.as_raw(), queue_family)).map(Source::own)
    }

    /// Names a queue for batches.
    ///
    /// # Safety
    /// `queue` must be a queue of the session's device.
    pub unsafe fn name_queue(&self, queue: u64, queue_family: u32, name: &str) -> Result<()> {
        run!(gpum_vk_queue_set_name(self.as_raw(), pointer(queue), queue_family, c_string(name)?.as_ptr()))
    }

    /// Call it straight after `vkBeginCommandBuffer`.
    ///
    /// # Safety
    /// Until the recorder has ended, its calls and its scopes record commands: the command buffer must then be
    /// recording, and its pool used by no other thread. `desc` and the recorder's declarations must be true. Submit the
    /// command buffer only through this session, and not after dropping the recorder.
    pub unsafe fn begin_recorder(&self, command_buffer: u64, desc: RecorderDesc) -> Result<Recorder> {
        let RecorderDesc { flags, queue_family, view_mask } = desc;
        let desc = sized!(gpum_vk_recorder_desc { flags: flags.as_raw(), queue_family, view_mask });
        Ok(Recorder::own(self, fetch!(gpum_vk_recorder_begin(self.as_raw(), pointer(command_buffer), &desc))?))
    }

    /// `vkQueueSubmit`, with the library's own batches before and after yours. It uses up recorders that are not reusable.
    ///
    /// # Safety
    /// As for `vkQueueSubmit`. `recorders` must be those of the primaries in `submits`, in order.
    pub unsafe fn submit<'r, SubmitInfo>(
        &self,
        desc: SubmitDesc,
        submits: &[SubmitInfo],
        fence: u64,
        recorders: impl IntoIterator<Item = &'r mut Recorder>,
    ) -> Result<()> {
        let (queue, count, submits) = (pointer(desc.queue), ffi::count(submits), submits.as_ptr().cast());
        with_submit_desc(desc, recorders, |desc| {
            run!(gpum_vk_queue_submit(self.as_raw(), queue, count, submits, fence, desc))
        })
    }

    /// The same for `vkQueueSubmit2`.
    ///
    /// # Safety
    /// As for [`submit`](Self::submit), with `VkSubmitInfo2`.
    pub unsafe fn submit2<'r, SubmitInfo2>(
        &self,
        desc: SubmitDesc,
        submits: &[SubmitInfo2],
        fence: u64,
        recorders: impl IntoIterator<Item = &'r mut Recorder>,
    ) -> Result<()> {
        let (queue, count, submits) = (pointer(desc.queue), ffi::count(submits), submits.as_ptr().cast());
        with_submit_desc(desc, recorders, |desc| {
            run!(gpum_vk_queue_submit2(self.as_raw(), queue, count, submits, fence, desc))
        })
    }

    /// For an engine that keeps its own submit. `submit` is given the `counterPassIndex` to chain to each batch, if one
    /// is needed, and returns its `VkResult`. A panic counts as a submit that failed.
    ///
    /// # Safety
    /// No other thread may use the queue meanwhile. `submit` must submit the recorders' command buffers to it, in order.
    pub unsafe fn submit_with<'r>(
        &self,
        desc: SubmitDesc,
        recorders: impl IntoIterator<Item = &'r mut Recorder>,
        submit: impl FnOnce(Option<u32>) -> i32,
    ) -> Result<()> {
        with_submit_desc(desc, recorders, |raw| {
            let prepared: sys::gpum_vk_submit =
                fetch!(gpum_vk_submit_prepare(self.as_raw(), pointer(desc.queue), raw))?;
            let pass =
                fetch!(gpum_vk_submit_get_counter_pass(prepared)).ok().filter(|&pass| pass != sys::GPUM_NO_INDEX);
            // The session cannot end until the submit is committed, and a commit refuses a positive result.
            let result = panic::catch_unwind(AssertUnwindSafe(|| submit(pass)));
            let code = result.as_ref().ok().copied().filter(|&code| code <= 0).unwrap_or(VK_ERROR_UNKNOWN);
            let committed = run!(gpum_vk_submit_commit(prepared, code));
            match result.unwrap_or_else(|payload| panic::resume_unwind(payload)) {
                0 => committed,
                code => committed.and(Err(Error::new(ErrorKind::FAILED, format!("The submit gave VkResult {code}.")))),
            }
        })
    }
}

/// Scopes lie outside render passes unless the pass is declared. A declaration brackets one command: [`cut`](Self::cut),
/// the command, and then one of the other three calls.
impl Recorder {
    /// Ends the library's active queries.
    pub fn cut(&self) -> Result<()> {
        run!(gpum_vk_recorder_cut(self.as_raw()))
    }

    /// After `vkCmdBeginRendering`, `vkCmdBeginRenderPass` or `vkCmdNextSubpass`.
    pub fn enter_pass(&self, view_mask: u32, flags: VkPassFlags) -> Result<()> {
        run!(gpum_vk_recorder_enter_pass(self.as_raw(), view_mask, flags.as_raw()))
    }

    /// After `vkCmdEndRendering` or `vkCmdEndRenderPass`.
    pub fn leave_pass(&self) -> Result<()> {
        run!(gpum_vk_recorder_leave_pass(self.as_raw()))
    }

    /// After `vkCmdExecuteCommands`, with an entry for each command buffer: `None` for one that has no recorder.
    pub fn executed<'r>(&self, secondaries: impl IntoIterator<Item = Option<&'r mut Recorder>>) -> Result<()> {
        recorder::hand_over(secondaries, |all| {
            run!(gpum_vk_recorder_executed(self.as_raw(), all.as_ptr(), ffi::count(all)))
        })
    }
}

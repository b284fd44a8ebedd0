//! Hardware counters for scopes on Level Zero command lists.

use crate::ffi::Strings;
use crate::{Context, DeferredRecorder, PassMode, Plain, Result, Session};
use std::ffi::c_void;

#[derive(Clone, Copy, Debug, Default)]
pub struct SessionDesc<'a> {
    /// A `ze_context_handle_t`.
    pub context: *mut c_void,
    /// A `ze_device_handle_t`: a GPU, or one of its tiles.
    pub device: *mut c_void,
    /// A selection. Default: "gpu.duration".
    pub metrics: Option<&'a str>,
    pub pass_mode: PassMode,
    pub max_scopes: u32,
}

#[derive(Debug)]
pub struct LevelZero(Plain);

/// Creates a session, which holds the GPU's counters until it ends.
///
/// # Safety
/// The handles must be valid, and outlive the session and its recorders.
pub unsafe fn session(context: &Context, desc: SessionDesc) -> Result<Session<LevelZero>> {
    let mut strings = Strings::default();
    let desc = sized!(gpum_ze_session_desc {
        pass_mode: desc.pass_mode.as_raw(),
        context: desc.context,
        device: desc.device,
        metrics: strings.add(desc.metrics)?,
        max_scopes: desc.max_scopes,
    });
    Ok(Session::own(fetch!(gpum_ze_session_create(context.as_raw(), &desc))?, LevelZero(Plain::default())))
}

impl Session<LevelZero> {
    /// # Safety
    /// `list` must be a `ze_command_list_handle_t` of the session's device. It must be open, and used by no other
    /// thread, during each call on the recorder or its scopes. Run it at most once, and not after dropping the recorder.
    pub unsafe fn begin_recorder(&self, list: *mut c_void) -> Result<DeferredRecorder<LevelZero>> {
        unsafe { self.begin_plain(list) }
    }

    /// Says that the lists of these recorders have been executed. It uses them up, unless it fails.
    pub fn submit<'r>(
        &self,
        queue: &str,
        frame: u64,
        recorders: impl IntoIterator<Item = &'r mut DeferredRecorder<LevelZero>>,
    ) -> Result<()> {
        self.submit_plain(&self.api.0, queue, frame, recorders)
    }
}

//! Hardware counters for scopes around CUDA work.

use crate::ffi::Strings;
use crate::{Context, PassMode, Recorder, Result, Session, sys};

#[derive(Clone, Copy, Debug, Default)]
pub struct SessionDesc<'a> {
    /// A selection. Default: "gpu.duration".
    pub metrics: Option<&'a str>,
    /// A selection of several passes needs `REPLAY`.
    pub pass_mode: PassMode,
    /// In one frame. A scope takes one, and its parent another after it.
    pub max_ranges: u32,
}

#[derive(Debug)]
pub struct Cuda(Recorder);

/// Creates a session on the current CUDA context.
///
/// # Safety
/// That context must outlive the session, and be current wherever the session or its recorder is used.
pub unsafe fn session(context: &Context, desc: SessionDesc) -> Result<Session<Cuda>> {
    let mut strings = Strings::default();
    let (pass_mode, metrics) = (desc.pass_mode.as_raw(), strings.add(desc.metrics)?);
    let desc = sized!(gpum_cuda_session_desc { pass_mode, metrics, max_ranges: desc.max_ranges });
    let mut session = sys::gpum_session::default();
    let recorder = fetch!(gpum_cuda_session_create(context.as_raw(), &desc, &mut session))?;
    Ok(Session::own(session, Cuda(Recorder::new(recorder))))
}

impl Session<Cuda> {
    /// Its one recorder, which [`end_frame`](Self::end_frame) submits.
    pub fn recorder(&self) -> &Recorder {
        &self.api.0
    }
}

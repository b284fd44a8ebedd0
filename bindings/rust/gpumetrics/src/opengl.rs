//! Scopes in OpenGL and OpenGL ES.

use crate::ffi::Strings;
use crate::{Context, GlFlags, PassMode, Recorder, Result, Session, Source, sys};
use std::ffi::{c_char, c_void};
use std::mem;

/// `eglGetProcAddress` and its like. It must give core functions too.
pub type GetProcAddress = unsafe extern "C" fn(name: *const c_char) -> *const c_void;

#[derive(Clone, Copy, Debug, Default)]
pub struct SessionDesc<'a> {
    /// A selection. Default: "gpu.duration".
    pub metrics: Option<&'a str>,
    pub flags: GlFlags,
    pub pass_mode: PassMode,
    pub max_scopes: u32,
    /// Gives the calling thread's context, or null. Default: that of EGL or GLX.
    pub get_current_context: Option<unsafe extern "C" fn() -> *mut c_void>,
}

#[derive(Debug)]
pub struct OpenGl(Recorder);

/// Creates a session on the current GL context.
///
/// # Safety
/// The functions must be those of that context, which must outlive the session. It must be current wherever the session
/// or its recorder is used, or else the recorder must be paused.
pub unsafe fn session(
    context: &Context,
    get_proc_address: GetProcAddress,
    desc: SessionDesc,
) -> Result<Session<OpenGl>> {
    let mut strings = Strings::default();
    let desc = sized!(gpum_gl_session_desc {
        flags: desc.flags.as_raw(),
        // The two types differ only in the type of pointer returned.
        get_proc_address: unsafe { mem::transmute::<GetProcAddress, sys::gpum_gl_get_proc_address>(get_proc_address) },
        get_current_context: desc.get_current_context,
        metrics: strings.add(desc.metrics)?,
        max_scopes: desc.max_scopes,
        pass_mode: desc.pass_mode.as_raw(),
    });
    let mut session = sys::gpum_session::default();
    let recorder = fetch!(gpum_gl_session_create(context.as_raw(), &desc, &mut session))?;
    Ok(Session::own(session, OpenGl(Recorder::new(recorder))))
}

impl Session<OpenGl> {
    /// Its one recorder, which [`end_frame`](Self::end_frame) submits.
    pub fn recorder(&self) -> &Recorder {
        &self.api.0
    }

    /// Lists what the session can measure, and why not the rest.
    ///
    /// # Safety
    /// Use the source only while the GL context is current.
    pub unsafe fn source(&self) -> Result<Source> {
        fetch!(gpum_gl_session_create_source(self.as_raw())).map(Source::own)
    }
}

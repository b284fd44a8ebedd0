use crate::ffi::{self, FromRaw, Owned, Strings, c_string};
use crate::{ClockState, Context, DeferredRecorder, Error, ErrorKind, Outcome, PassMode, Plan, Reader};
use crate::{ReservedScope, Result, callback, recorder, sys};
use std::ffi::c_void;
use std::ptr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// In place of a frame's number: the work runs, and its results are thrown away. For warming up.
pub const NO_FRAME: u64 = sys::GPUM_NO_FRAME;

#[derive(Clone, Copy, Debug, Default)]
pub struct SessionDesc<'a> {
    /// A selection. Default: "gpu.duration", or with no timestamps "cpu.duration".
    pub metrics: Option<&'a str>,
    pub pass_mode: PassMode,
    /// Your source whose timestamps time the scopes. Default: the first that has any.
    pub clock_source: Option<&'a str>,
    /// Recorded and not yet finished. More are dropped and counted.
    pub max_scopes: u32,
}

record! {
    SessionInfo from gpum_session_info {
        clock_state: ClockState,
        clock_uncertainty_ns: Option<u64>,
        dropped_scopes: u64,
        submits_in_flight: u32,
        query_slots: u32,
        is_device_lost: bool,
        pass_count: u32,
        disjoint_events: u64,
    }
}

/// The API of a session that has none: for your own sources, `simulated` and `process`.
#[derive(Debug, Default)]
pub struct Plain {
    /// A queue takes one submit at a time, and these queues are only names.
    submitting: Mutex<()>,
}

/// Measures scopes on one device, through the API `A`.
///
/// It ends when it and all its unsubmitted or reusable recorders have been dropped, and then waits for its work
/// without a limit. [`close`](Self::close) takes a timeout.
#[derive(Debug)]
pub struct Session<A = Plain> {
    /// Shared with the recorders, since destroying it under one that is recording would be a race.
    pub(crate) handle: Arc<Owned<sys::gpum_session>>,
    /// For GL and CUDA it holds the recorder, which ending a frame touches too. That keeps the session from being `Sync`.
    pub(crate) api: A,
}

impl<A> Session<A> {
    pub(crate) fn own(raw: sys::gpum_session, api: A) -> Self {
        Self { handle: Arc::new(Owned::new(raw)), api }
    }

    /// For calls through [`sys`].
    pub fn as_raw(&self) -> sys::gpum_session {
        self.handle.raw
    }

    /// A reader of the rows that finish from now on.
    pub fn reader(&self) -> Result<Reader> {
        self.reader_with_limit(0)
    }

    /// The same, keeping at most `max_rows` unread.
    pub fn reader_with_limit(&self, max_rows: u32) -> Result<Reader> {
        fetch!(gpum_session_create_reader(self.as_raw(), &sized!(gpum_reader_desc { max_rows }))).map(Reader::own)
    }

    /// Says that `frame` and all earlier frames get no more submits. In GL and CUDA it submits what was recorded.
    pub fn end_frame(&self, frame: u64) -> Result<()> {
        run!(gpum_session_end_frame(self.as_raw(), frame))
    }

    /// Waits until the readers have the results of everything submitted. False if the timeout passed first.
    pub fn wait(&self, timeout: Duration) -> Result<bool> {
        Ok(call!(gpum_session_wait(self.as_raw(), ffi::nanoseconds(timeout)))? == Outcome::SUCCESS)
    }

    /// Changes the selection for recorders and frames that begin afterwards.
    pub fn select(&self, metrics: &str) -> Result<()> {
        run!(gpum_session_select(self.as_raw(), c_string(metrics)?.as_ptr()))
    }

    pub fn plan(&self) -> Result<Plan> {
        fetch!(gpum_session_get_plan(self.as_raw())).map(Plan::own)
    }

    /// Begins a pass of a replay. Take every pass in order, from 0, with the same `frame`.
    pub fn begin_pass(&self, frame: u64, pass: u32) -> Result<()> {
        run!(gpum_session_begin_pass(self.as_raw(), frame, pass))
    }

    /// Waits for the pass's work. After `NOT_READY`, call it again. `INCOMPLETE` if the passes' scopes differed.
    pub fn end_pass(&self, timeout: Duration) -> Result<Outcome> {
        call!(gpum_session_end_pass(self.as_raw(), ffi::nanoseconds(timeout)))
    }

    /// Recorders that begin while the session is paused start paused.
    pub fn pause(&self) -> Result<()> {
        run!(gpum_session_pause(self.as_raw()))
    }

    pub fn resume(&self) -> Result<()> {
        run!(gpum_session_resume(self.as_raw()))
    }

    /// A scope that any of the session's recorders can record a part of, or use as a parent.
    pub fn reserve_scope(&self, parent: Option<ReservedScope>, name: &str) -> Result<ReservedScope> {
        let parent = sys::gpum_scope { id: parent.map_or(0, |parent| parent.0) };
        let scope: sys::gpum_scope = fetch!(gpum_scope_reserve(self.as_raw(), parent, c_string(name)?.as_ptr()))?;
        Ok(ReservedScope(scope.id))
    }

    pub fn info(&self) -> Result<SessionInfo> {
        Ok(unsafe { SessionInfo::from_c(fetch!(gpum_session_get_info(self.as_raw()) -> gpum_session_info)?) })
    }

    /// Waits up to `timeout` for submitted work and frees every driver object. Later calls fail.
    ///
    /// The error is `BUSY`, and the session stays usable, if work is still running or a recorder is still held.
    pub fn close(&mut self, timeout: Duration) -> Result<()> {
        if Arc::get_mut(&mut self.handle).is_none() {
            return Err(Error::new(ErrorKind::BUSY, "The session has recorders. Submit or drop them first."));
        }
        run!(gpum_session_destroy(self.as_raw(), ffi::nanoseconds(timeout)))
    }

    pub(crate) unsafe fn begin_plain(&self, commands: *mut c_void) -> Result<DeferredRecorder<A>> {
        Ok(DeferredRecorder::own(self, fetch!(gpum_recorder_begin(self.as_raw(), commands))?))
    }

    pub(crate) fn submit_plain<'r>(
        &self,
        plain: &Plain,
        queue: &str,
        frame: u64,
        recorders: impl IntoIterator<Item = &'r mut DeferredRecorder<A>>,
    ) -> Result<()>
    where
        A: 'r,
    {
        let queue = c_string(queue)?;
        recorder::hand_over(recorders.into_iter().map(Some), |recorders| {
            let recorder_count = ffi::count(recorders);
            let desc = sized!(gpum_submit_desc {
                recorder_count,
                recorders: recorders.as_ptr(),
                frame,
                queue: queue.as_ptr()
            });
            let _lock =
                (!callback::is_running()).then(|| plain.submitting.lock().unwrap_or_else(PoisonError::into_inner));
            run!(gpum_session_submit(self.as_raw(), &desc))
        })
    }
}

impl Session<Plain> {
    pub fn new(context: &Context, desc: SessionDesc) -> Result<Self> {
        let mut strings = Strings::default();
        let desc = sized!(gpum_session_desc {
            pass_mode: desc.pass_mode.as_raw(),
            metrics: strings.add(desc.metrics)?,
            clock_source: strings.add(desc.clock_source)?,
            max_scopes: desc.max_scopes,
        });
        Ok(Self::own(fetch!(gpum_session_create(context.as_raw(), &desc))?, Plain::default()))
    }

    pub fn begin_recorder(&self) -> Result<DeferredRecorder> {
        self.begin_recorder_for(0)
    }

    /// `commands` is yours, such as the number or address of a command list. It is only passed to your sources.
    pub fn begin_recorder_for(&self, commands: usize) -> Result<DeferredRecorder> {
        unsafe { self.begin_plain(ptr::with_exposed_provenance_mut(commands)) }
    }

    /// Says that the work of these recorders, which have ended, is on its way. It uses them up, unless it fails.
    /// A `frame` of 0 means the frame after the last that was ended.
    pub fn submit<'r>(
        &self,
        queue: &str,
        frame: u64,
        recorders: impl IntoIterator<Item = &'r mut DeferredRecorder>,
    ) -> Result<()> {
        self.submit_plain(&self.api, queue, frame, recorders)
    }
}

//! Writing captures.

use crate::callback::Lent;
use crate::ffi::{self, FromRaw, Owned, Strings};
use crate::output::{self, Sink};
use crate::{Batch, Codec, Context, ErrorKind, Output, Result, Sampler, Session, Timeline, sys};
use std::io::Write;
use std::path::Path;
use std::time::Duration;

#[derive(Clone, Copy, Debug, Default)]
pub struct CaptureDesc<'a> {
    pub codec: Codec,
    /// Names and values of yours, such as a build's number. They add to or replace those of the machine.
    pub properties: &'a [(&'a str, &'a str)],
}

record! {
    CaptureInfo from gpum_capture_info {
        /// Of the write that failed, after which nothing more is written.
        error: Option<ErrorKind>,
        /// Written so far, or held by a flight recorder.
        bytes: u64,
        dropped_rows: u64,
        dropped_events: u64,
    }
}

type OwnedSink = Sink<Box<dyn Write + Send>>;

/// For a sink that the library has finished with.
fn finish<T>(sink: Option<Lent>, result: Result<T>) -> Result<T> {
    if sink.is_none() {
        return result;
    }
    unsafe { &mut *Lent::user_data(sink.as_ref()).cast::<OwnedSink>() }.finish(result)
}

/// Encodes results on a thread of its own. Dropping it closes it, but only [`close`](Self::close) reports a failed write.
#[derive(Debug)]
pub struct Capture(Owned<sys::gpum_capture>);

impl Capture {
    /// A file that exists is replaced only when there is something to put in it.
    pub fn create(context: &Context, path: impl AsRef<Path>, desc: CaptureDesc) -> Result<Self> {
        let mut strings = Strings::default();
        let output = output::to_path(&mut strings, path.as_ref())?;
        Self::start(context, desc, sized!(gpum_capture_desc { output }), None)
    }

    /// The writer is called on any thread, and flushed after each write.
    pub fn to_writer(context: &Context, writer: impl Write + Send + 'static, desc: CaptureDesc) -> Result<Self> {
        let lent = Some(Lent::new(OwnedSink::new(Box::new(writer))));
        let output = OwnedSink::output(Lent::user_data(lent.as_ref()).cast());
        Self::start(context, desc, sized!(gpum_capture_desc { output }), lent)
    }

    /// Keeps the last `keep` in memory for [`save`](Self::save), within `keep_bytes`. Zero bytes means 64 MiB.
    pub fn flight_recorder(context: &Context, keep: Duration, keep_bytes: u64, desc: CaptureDesc) -> Result<Self> {
        Self::start(context, desc, sized!(gpum_capture_desc { keep_ns: ffi::nanoseconds(keep), keep_bytes }), None)
    }

    fn start(
        context: &Context,
        desc: CaptureDesc,
        mut raw: sys::gpum_capture_desc,
        lent: Option<Lent>,
    ) -> Result<Self> {
        let mut strings = Strings::default();
        let mut properties = Vec::new();
        for &(name, value) in desc.properties {
            properties.push(sys::gpum_property { name: strings.add(name)?, value: strings.add(value)? });
        }
        raw.codec = desc.codec.as_raw();
        raw.property_count = ffi::count(&properties);
        raw.property_stride = size_of::<sys::gpum_property>() as u32;
        raw.properties = properties.as_ptr();
        match fetch!(gpum_capture_create(context.as_raw(), &raw)) {
            Ok(raw) => Ok(Self(Owned { raw, lent })),
            failed => finish(lent, failed).map(|raw| Self(Owned::new(raw))),
        }
    }

    /// From now on it takes all the session's results. Either may be dropped first.
    pub fn add_session<A>(&self, session: &Session<A>) -> Result<()> {
        run!(gpum_capture_add_session(self.0.raw, session.as_raw()))
    }

    pub fn add_sampler(&self, sampler: &Sampler) -> Result<()> {
        run!(gpum_capture_add_sampler(self.0.raw, sampler.0.raw))
    }

    pub fn add_timeline(&self, timeline: &Timeline) -> Result<()> {
        run!(gpum_capture_add_timeline(self.0.raw, timeline.0.raw))
    }

    /// Encodes one batch from any reader, on the calling thread.
    pub fn add_batch(&self, batch: &Batch) -> Result<()> {
        run!(gpum_capture_add_batch(self.0.raw, batch.handle.raw))
    }

    /// Writes all that has finished, which otherwise takes up to 0.3 s. It does not wait for the GPU.
    pub fn flush(&self) -> Result<()> {
        run!(gpum_capture_flush(self.0.raw))
    }

    /// Writes what a flight recorder holds as a capture. It goes on recording.
    pub fn save(&self, output: Output) -> Result<()> {
        output.lend(|output| run!(gpum_capture_save(self.0.raw, &output)))
    }

    pub fn info(&self) -> Result<CaptureInfo> {
        Ok(unsafe { CaptureInfo::from_c(fetch!(gpum_capture_get_info(self.0.raw) -> gpum_capture_info)?) })
    }

    /// Flushes, ends the file, and reports any write that has failed.
    pub fn close(mut self) -> Result<()> {
        let is_ours = self.0.can_destroy();
        let result = run!(gpum_capture_close(self.0.raw));
        finish(self.0.lent.take_if(|_| is_ours), result)
    }
}

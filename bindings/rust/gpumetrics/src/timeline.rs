//! Collecting events, and reading them.

use crate::ffi::{self, FromRaw, Owned, Strings};
use crate::{Context, EventKind, Reader, Result, TrackFlags, sys};

#[derive(Clone, Copy, Debug, Default)]
pub struct TimelineDesc<'a> {
    pub is_paused: bool,
    /// For all threads' events until they are collected. Default: 32 MiB.
    pub buffer_bytes: u64,
    /// Comma-separated sources of GPU activity: "nvidia.activity", "powervr".
    pub activity: Option<&'a str>,
}

record! {
    TimelineInfo from gpum_timeline_info { is_paused: bool, dropped_events: u64, buffer_bytes_used: u64 }
}

record! {
    /// Where events happen: a thread, or one of a GPU's engines.
    Track<'a> from gpum_track { id: u64, name: &'a str, flags: TrackFlags, process_id: u32, thread_id: u32, priority: i32 }
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Payload<'a> {
    None,
    I64(i64),
    F64(f64),
    Buffer {
        bytes: &'a [u8],
        version: u32,
    },
    /// Of a GPU's copy or memset.
    Size(u64),
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event<'a> {
    pub kind: EventKind,
    pub name: &'a str,
    /// Indexes the batch's `path_names`.
    pub name_id: u32,
    /// Of an activity or a buffer: its end.
    pub time_ns: i64,
    /// Of an end whose begin was read, an activity or a buffer.
    pub start_ns: Option<i64>,
    pub context_id: u64,
    pub payload: Payload<'a>,
    /// Indexes the batch's `tracks`.
    pub track: usize,
    pub cpu: Option<u16>,
}

impl FromRaw<sys::gpum_event> for Event<'_> {
    unsafe fn from_c(raw: sys::gpum_event) -> Self {
        let kind = EventKind::from_raw(raw.kind.into());
        unsafe {
            let payload = match kind {
                EventKind::I64 => Payload::I64(raw.value as i64),
                EventKind::F64 => Payload::F64(f64::from_bits(raw.value)),
                EventKind::BUFFER => {
                    Payload::Buffer { bytes: ffi::array(raw.data.cast(), raw.value as usize), version: raw.version }
                }
                _ => Option::from_c(raw.value).map_or(Payload::None, Payload::Size),
            };
            Self {
                kind,
                name: ffi::text(raw.name),
                name_id: raw.name_id,
                time_ns: raw.time_ns,
                start_ns: FromRaw::from_c(raw.start_ns),
                context_id: raw.context_id,
                payload,
                track: raw.track as usize,
                cpu: FromRaw::from_c(raw.cpu),
            }
        }
    }
}

/// Collects the process's events on a thread of its own. Dropping it gives its readers all that was recorded.
#[derive(Debug)]
pub struct Timeline(pub(crate) Owned<sys::gpum_timeline>);

impl Timeline {
    /// The error is `BUSY` if the process has one already.
    pub fn new(context: &Context, desc: TimelineDesc) -> Result<Self> {
        let mut strings = Strings::default();
        let desc = sized!(gpum_timeline_desc {
            is_paused: desc.is_paused.into(),
            buffer_bytes: desc.buffer_bytes,
            activity: strings.add(desc.activity)?,
        });
        Ok(Self(Owned::new(fetch!(gpum_timeline_create(context.as_raw(), &desc))?)))
    }

    /// A reader of the events that are collected from now on.
    pub fn reader(&self) -> Result<Reader> {
        self.reader_with_limit(0)
    }

    /// The same, keeping at most `max_events` unread.
    pub fn reader_with_limit(&self, max_events: u32) -> Result<Reader> {
        let desc = sized!(gpum_reader_desc { max_rows: max_events });
        fetch!(gpum_timeline_create_reader(self.0.raw, &desc)).map(Reader::own)
    }

    /// Gives the readers all that has been recorded, which they otherwise get within about 10 ms.
    pub fn flush(&self) -> Result<()> {
        run!(gpum_timeline_flush(self.0.raw))
    }

    /// While it is paused nothing is recorded, but for the ends of open zones.
    pub fn pause(&self) -> Result<()> {
        run!(gpum_timeline_pause(self.0.raw))
    }

    pub fn resume(&self) -> Result<()> {
        run!(gpum_timeline_resume(self.0.raw))
    }

    pub fn info(&self) -> Result<TimelineInfo> {
        Ok(unsafe { TimelineInfo::from_c(fetch!(gpum_timeline_get_info(self.0.raw) -> gpum_timeline_info)?) })
    }
}

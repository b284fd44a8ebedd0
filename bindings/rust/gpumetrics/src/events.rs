//! Recording CPU events. These calls do nothing while there is no [`Timeline`](crate::Timeline), or inside a callback.

use crate::ffi::{self, c_string};
use crate::{Error, EventKind, Outcome, Result, callback, sys};
use std::cell::UnsafeCell;
use std::ffi::CStr;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};
use std::time::Duration;

/// The clock of every time that the library gives.
pub fn now_ns() -> i64 {
    unsafe { sys::gpum_now_ns() }
}

/// Names the calling thread. Default: the system's name for it.
pub fn set_thread_name(name: &str) -> Result<()> {
    run!(gpum_thread_set_name(c_string(name)?.as_ptr()))
}

/// Gives the calling thread's later events a context id, such as the number of a job. 0 is none.
pub fn set_thread_context(context_id: u64) {
    if !callback::is_running() {
        unsafe { sys::gpum_thread_set_context(context_id) };
    }
}

/// An interned name, good until the process ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EventName(u32);

/// What [`EventName::record`] records.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Record<'a> {
    ZoneBegin,
    /// Record it only if its begin succeeded.
    ZoneEnd,
    /// A zone that may end on another thread, as in an async task. Its end has the same name and context id.
    SpanBegin,
    SpanEnd,
    Mark,
    I64(i64),
    F64(f64),
    /// Up to 4 MiB in a format of yours, whose contents start `span` before the event.
    Buffer {
        bytes: &'a [u8],
        version: u32,
        span: Duration,
    },
}

#[derive(Clone, Copy, Debug, Default)]
pub struct EventDesc {
    /// Default: now.
    pub time_ns: Option<i64>,
    /// Default: the thread's, except for a span.
    pub context_id: u64,
}

impl EventName {
    pub fn new(text: &str) -> Result<Self> {
        if callback::is_running() {
            return Err(Error::reentry());
        }
        let name = unsafe { sys::gpum_event_name_intern(c_string(text)?.as_ptr()) };
        if name == 0 { Err(Error::last()) } else { Ok(Self(name)) }
    }

    #[inline]
    pub fn zone(self) -> Zone {
        Zone::own(if callback::is_running() {
            sys::gpum_zone::default()
        } else {
            unsafe { sys::gpum_zone_begin(self.0) }
        })
    }

    #[inline]
    pub fn mark(self) {
        if !callback::is_running() {
            unsafe { sys::gpum_mark(self.0) };
        }
    }

    #[inline]
    pub fn value_i64(self, value: i64) {
        if !callback::is_running() {
            unsafe { sys::gpum_value_i64(self.0, value) };
        }
    }

    #[inline]
    pub fn value_f64(self, value: f64) {
        if !callback::is_running() {
            unsafe { sys::gpum_value_f64(self.0, value) };
        }
    }

    /// Records any event, with every option. `INCOMPLETE` if it was dropped, and `NOT_READY` if nothing is being recorded.
    pub fn record(self, record: Record, desc: EventDesc) -> Result<Outcome> {
        let mut raw = sized!(gpum_event_desc {
            name: self.0,
            flags: ffi::flag(desc.time_ns.is_some(), sys::GPUM_EVENT_HAS_TIME),
            time_ns: desc.time_ns.unwrap_or(0),
            context_id: desc.context_id,
        });
        let (kind, value) = match record {
            Record::ZoneBegin => (EventKind::ZONE_BEGIN, 0),
            Record::ZoneEnd => (EventKind::ZONE_END, 0),
            Record::SpanBegin => (EventKind::SPAN_BEGIN, 0),
            Record::SpanEnd => (EventKind::SPAN_END, 0),
            Record::Mark => (EventKind::MARK, 0),
            Record::I64(value) => (EventKind::I64, value as u64),
            Record::F64(value) => (EventKind::F64, value.to_bits()),
            Record::Buffer { bytes, version, span } => {
                (raw.data, raw.size) = (bytes.as_ptr().cast(), ffi::count(bytes));
                (raw.version, raw.span_ns) = (version, ffi::nanoseconds(span));
                (EventKind::BUFFER, 0)
            }
        };
        (raw.kind, raw.value) = (kind.as_raw(), value);
        call!(gpum_event_record(&raw))
    }
}

/// An open zone, which ends when it is dropped. That must be on the thread that began it, so it is not `Send`.
#[derive(Debug, Default)]
#[must_use = "a zone that is not bound to a name ends at once"]
pub struct Zone {
    raw: sys::gpum_zone,
    on_one_thread: PhantomData<*const ()>,
}

impl Zone {
    #[inline]
    fn own(raw: sys::gpum_zone) -> Self {
        Self { raw, on_one_thread: PhantomData }
    }

    /// Ends this zone and begins the next, with one read of the clock.
    #[inline]
    pub fn next(&mut self, name: EventName) {
        if !callback::is_running() {
            self.raw = unsafe { sys::gpum_zone_next(self.raw, name.0) };
        }
    }
}

impl Drop for Zone {
    #[inline]
    fn drop(&mut self) {
        if self.raw.id != 0 && !callback::is_running() {
            unsafe { sys::gpum_zone_end(self.raw) };
        }
    }
}

/// What a macro keeps between uses.
#[doc(hidden)]
pub struct Site(UnsafeCell<sys::gpum_site>);

// The library and `name_if_on` use its changing fields only atomically.
unsafe impl Sync for Site {}

impl Site {
    pub const fn new(text_with_nul: &'static str) -> Self {
        static UNRESOLVED: AtomicU32 = AtomicU32::new(sys::GPUM_SITE_UNRESOLVED);
        let Ok(text) = CStr::from_bytes_with_nul(text_with_nul.as_bytes()) else { panic!("the name has a NUL") };
        Self(UnsafeCell::new(sys::gpum_site {
            state: UNRESOLVED.as_ptr(),
            text: text.as_ptr(),
            name: 0,
            unresolved: 0,
        }))
    }

    /// As `gpum_site_is_on` in `events.h`.
    #[inline]
    pub fn name_if_on(&'static self) -> Option<EventName> {
        let site = self.0.get();
        unsafe {
            let state = AtomicPtr::<AtomicU32>::from_ptr((&raw mut (*site).state).cast()).load(Ordering::Acquire);
            let is_on = match (*state).load(Ordering::Acquire) {
                sys::GPUM_SITE_ON => true,
                sys::GPUM_SITE_OFF => false,
                _ => self.resolve(),
            };
            is_on.then(|| EventName(AtomicU32::from_ptr(&raw mut (*site).name).load(Ordering::Acquire)))
        }
    }

    #[cold]
    fn resolve(&self) -> bool {
        !callback::is_running() && unsafe { sys::gpum_site_resolve(self.0.get()) } == sys::GPUM_SITE_ON
    }
}

/// A string literal's [`EventName`], or `None`, without a call, while nothing is being recorded.
#[macro_export]
macro_rules! event_name {
    ($text:literal) => {{
        static SITE: $crate::Site = $crate::Site::new(::core::concat!($text, "\0"));
        SITE.name_if_on()
    }};
}

/// Begins a [`Zone`] named by a string literal: `let _zone = zone!("update");`.
#[macro_export]
macro_rules! zone {
    ($text:literal) => {
        $crate::event_name!($text).map_or_else($crate::Zone::default, $crate::EventName::zone)
    };
}

/// Records an instant.
#[macro_export]
macro_rules! mark {
    ($text:literal) => {
        if let ::core::option::Option::Some(name) = $crate::event_name!($text) {
            name.mark()
        }
    };
}

/// Records an `i64`, which is evaluated only while events are being recorded.
#[macro_export]
macro_rules! value_i64 {
    ($text:literal, $value:expr) => {
        if let ::core::option::Option::Some(name) = $crate::event_name!($text) {
            name.value_i64($value)
        }
    };
}

/// The same for an `f64`.
#[macro_export]
macro_rules! value_f64 {
    ($text:literal, $value:expr) => {
        if let ::core::option::Option::Some(name) = $crate::event_name!($text) {
            name.value_f64($value)
        }
    };
}

//! How the other modules call the library and read what it gives.

use crate::callback::{self, Lent};
use crate::{Error, ErrorKind, Result, sys};
use std::ffi::{CStr, CString, c_char};
use std::path::Path;
use std::time::Duration;
use std::{mem, ptr, slice};

/// Calls a function that returns a `gpum_result`. The library checks handles and keeps no pointer but to a callback's
/// data, so the caller need only pass live pointers and keep to the function's threading rule.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => { call!(@ $crate::sys::$function, $($argument),*) };
    (@ $function:expr, $($argument:expr),*) => {
        if $crate::callback::is_running() {
            Err($crate::Error::reentry())
        } else {
            #[allow(unused_unsafe)]
            let code = unsafe { $function($($argument),*) };
            $crate::Error::check(code)
        }
    };
}

/// As `call!`, where success is the only outcome.
macro_rules! run {
    ($($call:tt)*) => { call!($($call)*).map(drop::<$crate::Outcome>) };
}

/// A C struct with its `struct_size` set, and zero in the fields left out.
macro_rules! sized {
    ($name:ident { $($field:ident $(: $value:expr)?),* $(,)? }) => {{
        #[allow(clippy::needless_update)]
        let sized = $crate::sys::$name {
            struct_size: size_of::<$crate::sys::$name>() as u32, $($field $(: $value)?,)* ..Default::default()
        };
        sized
    }};
}

/// As `call!`, supplying the last argument and giving what was written there. Name its type if it has a `struct_size`.
macro_rules! fetch {
    ($function:ident($($argument:expr),*)) => { fetch!(@ Default::default(), $function($($argument),*)) };
    ($function:ident($($argument:expr),*) -> $name:ident) => { fetch!(@ sized!($name {}), $function($($argument),*)) };
    (@ $blank:expr, $function:ident($($argument:expr),*)) => {{
        let mut out = $blank;
        call!($function($($argument,)* &mut out)).map(|_| out)
    }};
}

/// Declares the Rust view of a C struct. A field is converted from the one of its name, or from the one after `=`.
macro_rules! record {
    ($(#[$meta:meta])* $name:ident $(<$life:lifetime>)? from $raw:ident {
        $($(#[$field_meta:meta])* $field:ident: $type:ty $(= $source:ident)?),* $(,)?
    }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $name $(<$life>)? { $($(#[$field_meta])* pub $field: $type),* }

        impl $(<$life>)? $crate::ffi::FromRaw<$crate::sys::$raw> for $name $(<$life>)? {
            unsafe fn from_c(raw: $crate::sys::$raw) -> Self {
                unsafe { Self { $($field: $crate::ffi::FromRaw::from_c(record!(@ raw $field $($source)?))),* } }
            }
        }
    };
    (@ $raw:ident $field:ident) => { $raw.$field };
    (@ $raw:ident $field:ident $source:ident) => { $raw.$source };
}

pub(crate) trait FromRaw<Raw> {
    /// What `raw` points to must stay valid and unchanged for any lifetime in `Self`.
    unsafe fn from_c(raw: Raw) -> Self;
}

macro_rules! conversions {
    ($($type:ty: |$raw:ident: $from:ty| $value:expr;)*) => {$(
        impl FromRaw<$from> for $type {
            #[inline]
            unsafe fn from_c($raw: $from) -> Self {
                $value
            }
        }
    )*};
}

conversions! {
    u32: |raw: u32| raw;
    u64: |raw: u64| raw;
    i32: |raw: i32| raw;
    i64: |raw: i64| raw;
    f64: |raw: f64| raw;
    bool: |raw: u8| raw != 0;
    bool: |raw: u32| raw != 0;
    Duration: |raw: u64| Duration::from_nanos(raw);
    Option<u16>: |raw: u16| (raw != sys::GPUM_NO_CPU).then_some(raw);
    Option<u32>: |raw: u32| (raw != sys::GPUM_NO_INDEX).then_some(raw);
    Option<u64>: |raw: u64| (raw != sys::GPUM_NO_VALUE).then_some(raw);
    Option<i64>: |raw: i64| (raw != sys::GPUM_NO_TIME).then_some(raw);
    Option<ErrorKind>: |raw: i32| (raw < 0).then_some(ErrorKind::from_raw(raw));
    &str: |raw: *const c_char| unsafe { text(raw) };
    Option<&str>: |raw: *const c_char| Some(unsafe { text(raw) }).filter(|text| !text.is_empty());
    String: |raw: *const c_char| unsafe { text(raw) }.to_owned();
}

/// The library promises UTF-8. Soundness does not rest on that: a string is cut at its first bad byte.
pub(crate) unsafe fn text<'a>(raw: *const c_char) -> &'a str {
    let bytes = if raw.is_null() { &[] } else { unsafe { CStr::from_ptr(raw) }.to_bytes() };
    str::from_utf8(bytes).unwrap_or_else(|_| bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid()))
}

/// An empty array may be null.
#[inline]
pub(crate) unsafe fn array<'a, T>(first: *const T, count: usize) -> &'a [T] {
    if count == 0 { &[] } else { unsafe { slice::from_raw_parts(first, count) } }
}

/// The elements of an array whose stride the library gave, which must stay valid for `'a`.
pub(crate) unsafe fn strided<'a, Raw: Copy + 'a, T: FromRaw<Raw>>(
    first: *const Raw,
    count: u32,
    stride: u32,
) -> impl ExactSizeIterator<Item = T> + use<'a, Raw, T> {
    (0..count as usize).map(move |index| unsafe { T::from_c(*first.byte_add(index * stride as usize)) })
}

/// A length that does not fit is too long for the library, which says so.
pub(crate) fn count<T>(items: &[T]) -> u32 {
    items.len().try_into().unwrap_or(u32::MAX)
}

/// `Duration::MAX` becomes `GPUM_WAIT_FOREVER`.
pub(crate) fn nanoseconds(duration: Duration) -> u64 {
    duration.as_nanos().try_into().unwrap_or(u64::MAX)
}

pub(crate) fn flag(is_set: bool, bit: u32) -> u32 {
    if is_set { bit } else { 0 }
}

pub(crate) fn c_string(text: impl AsRef<[u8]>) -> Result<CString> {
    CString::new(text.as_ref()).map_err(|_| {
        let shown = String::from_utf8_lossy(text.as_ref());
        Error::new(ErrorKind::INVALID_PARAMETER, format!("{shown:?} has a NUL byte."))
    })
}

/// Keeps the strings of one call.
#[derive(Default)]
pub(crate) struct Strings(Vec<CString>);

impl Strings {
    fn keep(&mut self, bytes: Option<&[u8]>) -> Result<*const c_char> {
        let Some(bytes) = bytes else { return Ok(ptr::null()) };
        self.0.push(c_string(bytes)?);
        Ok(self.0[self.0.len() - 1].as_ptr())
    }

    pub fn add<'a>(&mut self, text: impl Into<Option<&'a str>>) -> Result<*const c_char> {
        self.keep(text.into().map(str::as_bytes))
    }

    pub fn add_path<'a>(&mut self, path: impl Into<Option<&'a Path>>) -> Result<*const c_char> {
        self.keep(path.into().map(|path| path.as_os_str().as_encoded_bytes()))
    }
}

pub(crate) trait Handle: Copy {
    fn id(self) -> u64;
    unsafe fn destroy(self);

    /// False once it is used up, and in the child of a fork.
    fn is_alive(self) -> bool {
        unsafe { sys::gpum_handle_is_alive(self.id()) != 0 }
    }
}

macro_rules! handles {
    ($($type:ident: $destroy:ident $(($argument:expr))?,)*) => {$(
        impl Handle for sys::$type {
            fn id(self) -> u64 {
                self.id
            }

            unsafe fn destroy(self) {
                unsafe { sys::$destroy(self $(, $argument)?) };
            }
        }
    )*};
}

handles! {
    gpum_batch_handle: gpum_batch_release,
    gpum_capture: gpum_capture_close,
    gpum_context: gpum_context_destroy,
    gpum_plan: gpum_plan_destroy,
    gpum_reader: gpum_reader_destroy,
    gpum_recorder: gpum_recorder_release,
    gpum_sampler: gpum_sampler_destroy,
    gpum_selection: gpum_selection_destroy,
    gpum_session: gpum_session_destroy(sys::GPUM_WAIT_FOREVER),
    gpum_source: gpum_source_destroy,
    gpum_stats: gpum_stats_destroy,
    gpum_timeline: gpum_timeline_destroy,
}

/// A handle that is destroyed on drop, and then the data of its callback.
#[derive(Debug)]
pub(crate) struct Owned<H: Handle> {
    pub raw: H,
    pub lent: Option<Lent>,
}

impl<H: Handle> Owned<H> {
    pub fn new(raw: H) -> Self {
        Self { raw, lent: None }
    }

    pub fn can_destroy(&self) -> bool {
        !callback::is_running() && self.raw.is_alive()
    }
}

impl<H: Handle> Drop for Owned<H> {
    fn drop(&mut self) {
        if self.can_destroy() {
            unsafe { self.raw.destroy() };
        } else {
            // The library may still call back. Or this is a fork's child, and the data is the parent's to finish with.
            mem::forget(self.lent.take());
        }
    }
}

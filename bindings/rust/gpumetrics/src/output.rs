use crate::ffi::{self, Strings};
use crate::{Error, ErrorKind, Result, callback, sys};
use std::ffi::c_void;
use std::io::{self, Write};
use std::path::Path;
use std::ptr;

/// Where the bytes of a saved or exported capture go.
pub enum Output<'a> {
    /// A file that exists is replaced only when there is something to put in it.
    Path(&'a Path),
    Writer(&'a mut (dyn Write + Send)),
}

impl Output<'_> {
    /// For a call that has written everything when it returns.
    pub(crate) fn lend<T>(self, call: impl FnOnce(sys::gpum_output) -> Result<T>) -> Result<T> {
        match self {
            Self::Path(path) => {
                let mut strings = Strings::default();
                call(to_path(&mut strings, path)?)
            }
            Self::Writer(writer) => {
                let mut sink = Sink::new(writer);
                let result = call(Sink::output(&raw mut sink));
                sink.finish(result)
            }
        }
    }
}

pub(crate) fn to_path(strings: &mut Strings, path: &Path) -> Result<sys::gpum_output> {
    Ok(sys::gpum_output { path: strings.add_path(path)?, write: None, user_data: ptr::null_mut() })
}

/// A writer, and why it failed, which the library cannot be told.
pub(crate) struct Sink<W> {
    writer: W,
    error: Option<io::Error>,
}

impl<W: Write> Sink<W> {
    pub fn new(writer: W) -> Self {
        Self { writer, error: None }
    }

    pub fn output(sink: *mut Self) -> sys::gpum_output {
        sys::gpum_output { path: ptr::null(), write: Some(Self::write), user_data: sink.cast() }
    }

    unsafe extern "C" fn write(user_data: *mut c_void, bytes: *const c_void, size: u64) -> i32 {
        let (sink, bytes) = unsafe { (&mut *user_data.cast::<Self>(), ffi::array(bytes.cast(), size as usize)) };
        // The library gathers its output itself. What it counts as written must not wait in another buffer.
        let written = callback::run(|| sink.writer.write_all(bytes).and_then(|()| sink.writer.flush()));
        let Err(error) = written.unwrap_or_else(|| Err(io::Error::other("it panicked"))) else { return 0 };
        sink.error.get_or_insert(error);
        1
    }

    pub fn finish<T>(&mut self, result: Result<T>) -> Result<T> {
        match (self.error.take(), result) {
            (None, result) => result,
            (Some(cause), Ok(_)) => Err(Error::new(ErrorKind::FAILED, format!("The writer failed: {cause}"))),
            (Some(cause), Err(error)) => Err(Error::new(error.kind(), format!("{error} The writer failed: {cause}"))),
        }
    }
}

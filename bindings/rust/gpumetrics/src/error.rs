use crate::{ErrorKind, Outcome, ffi, sys};
use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failed call. Its message says what happened and what to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub fn message(&self) -> &str {
        &self.message
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    #[inline]
    pub(crate) fn check(code: sys::gpum_result) -> Result<Outcome> {
        if code < 0 { Err(Self::last()) } else { Ok(Outcome::from_raw(code)) }
    }

    #[cold]
    pub(crate) fn last() -> Self {
        unsafe { Self::new(ErrorKind::from_raw(sys::gpum_last_error()), ffi::text(sys::gpum_last_error_message())) }
    }

    #[cold]
    pub(crate) fn reentry() -> Self {
        Self::new(ErrorKind::INVALID_OPERATION, "A callback must not call the library.")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

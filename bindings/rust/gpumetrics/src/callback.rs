//! Runs the user's code inside the library, which holds locks meanwhile and must not be called again.

use std::any::Any;
use std::cell::Cell;
use std::ffi::c_void;
use std::panic::{self, AssertUnwindSafe};
use std::ptr::{self, NonNull};

thread_local!(static IS_RUNNING: Cell<bool> = const { Cell::new(false) });

#[inline]
pub(crate) fn is_running() -> bool {
    IS_RUNNING.get()
}

/// `None` after a panic, which must not unwind through C++.
pub(crate) fn run<T>(body: impl FnOnce() -> T) -> Option<T> {
    let was_running = IS_RUNNING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(body)).ok();
    IS_RUNNING.set(was_running);
    result
}

/// A callback's data. Not a `Box`, which would claim to be the only pointer to it.
#[derive(Debug)]
pub(crate) struct Lent(NonNull<dyn Any + Send>);

// The data is `Send`, only its owner drops it, and the library makes one call at a time.
unsafe impl Send for Lent {}
unsafe impl Sync for Lent {}

impl Lent {
    pub fn new(data: impl Any + Send) -> Self {
        Self(NonNull::from(Box::leak(Box::new(data) as Box<dyn Any + Send>)))
    }

    pub fn user_data(lent: Option<&Self>) -> *mut c_void {
        lent.map_or(ptr::null_mut(), |lent| lent.0.as_ptr().cast())
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

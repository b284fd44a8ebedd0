use crate::ffi::{self, Owned};
use crate::{Batch, Outcome, Result, sys};
use std::iter;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// One consumer's queue of batches. It may outlive what it reads.
#[derive(Debug)]
pub struct Reader {
    pub(crate) handle: Owned<sys::gpum_reader>,
    has_ended: AtomicBool,
}

impl Reader {
    pub(crate) fn own(raw: sys::gpum_reader) -> Self {
        Self { handle: Owned::new(raw), has_ended: AtomicBool::new(false) }
    }

    /// The next batch, if one has finished. It never waits.
    pub fn poll(&self) -> Result<Option<Batch>> {
        let mut raw = sized!(gpum_batch {});
        let outcome = call!(gpum_reader_poll(self.handle.raw, &mut raw))?;
        Ok(self.taken(outcome, raw))
    }

    /// The same, waiting up to `timeout`. `Duration::MAX` waits for ever.
    pub fn wait(&self, timeout: Duration) -> Result<Option<Batch>> {
        let mut raw = sized!(gpum_batch {});
        let outcome = call!(gpum_reader_wait(self.handle.raw, ffi::nanoseconds(timeout), &mut raw))?;
        Ok(self.taken(outcome, raw))
    }

    /// Polls until there is no batch, or until after an error.
    pub fn batches(&self) -> impl Iterator<Item = Result<Batch>> {
        let mut has_failed = false;
        iter::from_fn(move || {
            let next = if has_failed { Ok(None) } else { self.poll() };
            has_failed |= next.is_err();
            next.transpose()
        })
    }

    /// Whether a poll or a wait has found that there will be no more batches.
    pub fn has_ended(&self) -> bool {
        self.has_ended.load(Ordering::Relaxed)
    }

    fn taken(&self, outcome: Outcome, raw: sys::gpum_batch) -> Option<Batch> {
        if outcome == Outcome::END {
            self.has_ended.store(true, Ordering::Relaxed);
        }
        (outcome == Outcome::SUCCESS).then(|| Batch { handle: Owned::new(raw.handle), raw })
    }
}

use crate::ffi::{self, FromRaw, Owned, c_string};
use crate::{Plan, Reader, Result, Source, sys};
use std::time::Duration;

record! {
    SamplerInfo from gpum_sampler_info {
        is_running: bool,
        period: Duration = period_ns,
        samples: u64,
        /// Periods that ended while the thread was late.
        missed_ticks: u64,
        is_device_lost: bool,
    }
}

/// Measures a selection over one window of time after another. Each sample is a frame of one row.
#[derive(Debug)]
pub struct Sampler(pub(crate) Owned<sys::gpum_sampler>);

impl Sampler {
    /// Takes any hardware that it needs, and opens the first window. A period is from 100 µs to a day; zero means 100 ms.
    pub fn new(source: &Source, metrics: &str, period: Duration) -> Result<Self> {
        let metrics = c_string(metrics)?;
        let desc = sized!(gpum_sampler_desc { metrics: metrics.as_ptr(), period_ns: ffi::nanoseconds(period) });
        Ok(Self(Owned::new(fetch!(gpum_sampler_create(source.0.raw, &desc))?)))
    }

    /// A reader of the samples that are taken from now on.
    pub fn reader(&self) -> Result<Reader> {
        self.reader_with_limit(0)
    }

    /// The same, keeping at most `max_rows` unread.
    pub fn reader_with_limit(&self, max_rows: u32) -> Result<Reader> {
        fetch!(gpum_sampler_create_reader(self.0.raw, &sized!(gpum_reader_desc { max_rows }))).map(Reader::own)
    }

    /// Starts a thread that takes a sample each period.
    pub fn start(&self) -> Result<()> {
        run!(gpum_sampler_start(self.0.raw))
    }

    pub fn stop(&self) -> Result<()> {
        run!(gpum_sampler_stop(self.0.raw))
    }

    /// Takes a sample on the calling thread, of the time since the last. For a sampler that is not running.
    pub fn tick(&self) -> Result<()> {
        run!(gpum_sampler_tick(self.0.raw))
    }

    pub fn info(&self) -> Result<SamplerInfo> {
        Ok(unsafe { SamplerInfo::from_c(fetch!(gpum_sampler_get_info(self.0.raw) -> gpum_sampler_info)?) })
    }

    pub fn plan(&self) -> Result<Plan> {
        fetch!(gpum_sampler_get_plan(self.0.raw)).map(Plan::own)
    }
}

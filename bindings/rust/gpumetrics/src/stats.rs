use crate::callback::{self, Lent};
use crate::ffi::{self, FromRaw, Owned};
use crate::{Batch, Column, Context, Frame, Outcome, Result, Status, sys};
use std::ffi::{c_char, c_void};
use std::marker::PhantomData;
use std::ptr;

/// Gives the name to list a scope under, or `None` to keep its own. Siblings with one name share an entry.
pub type Rename = Box<dyn FnMut(&str) -> Option<String> + Send>;

#[derive(Default)]
pub struct StatsDesc {
    /// Default: 120.
    pub window_frames: u32,
    /// A path gets an entry for each queue that runs it.
    pub by_queue: bool,
    /// A snapshot also has the columns of earlier selections.
    pub past_columns: bool,
    pub rename: Option<Rename>,
}

record! {
    /// The numbers are NaN where there is no valid value.
    Summary from gpum_summary {
        last: f64,
        last_status: Status,
        mean: f64,
        min: f64,
        max: f64,
        median: f64,
        p95: f64,
        p99: f64,
        /// Valid samples in the window.
        count: u32,
    }
}

/// One path of a snapshot.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Entry<'a> {
    pub name: &'a str,
    /// A stable key for a row of an overlay.
    pub path: u32,
    /// 0 for the frame.
    pub depth: u32,
    /// Rows with this path in the last frame.
    pub calls: u32,
    pub queue_name: Option<&'a str>,
}

/// What a series follows. Only entry 0, the frame, has the last three, which are in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SeriesOf {
    Column(usize),
    Calls,
    Busy,
    Span,
    Interval,
}

/// What lies behind a summary: an element for each frame of the window that had the entry.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Series<'a> {
    pub frames: &'a [u64],
    /// NaN unless valid.
    pub values: &'a [f64],
    pub statuses: &'a [Status],
    pub summary: Summary,
}

/// Rolling statistics per path and metric.
#[derive(Debug)]
pub struct Stats(Owned<sys::gpum_stats>);

/// The second is the latest name, which the library copies before its next call.
struct Renamer(Rename, String);

unsafe extern "C" fn rename(user_data: *mut c_void, name: *const c_char) -> *const c_char {
    let Renamer(rename, latest) = unsafe { &mut *user_data.cast() };
    let Some(Some(name)) = callback::run(|| rename(unsafe { ffi::text(name) })) else { return ptr::null() };
    *latest = name + "\0";
    latest.as_ptr().cast()
}

fn index(index: usize) -> u32 {
    // Beyond any real index, and short of those that name other series.
    index.min(sys::GPUM_SERIES_CALLS as usize - 1) as u32
}

impl Stats {
    pub fn new(context: &Context, desc: StatsDesc) -> Result<Self> {
        let lent = desc.rename.map(|rename| Lent::new(Renamer(rename, String::new())));
        let desc = sized!(gpum_stats_desc {
            window_frames: desc.window_frames,
            flags: ffi::flag(desc.by_queue, sys::GPUM_STATS_BY_QUEUE)
                | ffi::flag(desc.past_columns, sys::GPUM_STATS_PAST_COLUMNS),
            rename: lent.as_ref().and(Some(rename)),
            rename_user_data: Lent::user_data(lent.as_ref()),
        });
        Ok(Self(Owned { raw: fetch!(gpum_stats_create(context.as_raw(), &desc))?, lent }))
    }

    /// Adds the next batch of one session or sampler.
    pub fn add(&self, batch: &Batch) -> Result<()> {
        run!(gpum_stats_add(self.0.raw, batch.handle.raw))
    }

    /// `None` until a frame is complete. Each snapshot reuses the arrays of the last, hence `&mut`.
    pub fn snapshot(&mut self) -> Result<Option<Snapshot<'_>>> {
        let mut raw = sized!(gpum_snapshot {});
        let outcome = call!(gpum_stats_snapshot(self.0.raw, &mut raw))?;
        Ok((outcome == Outcome::SUCCESS).then_some(Snapshot { raw, stats: self.0.raw, borrow: PhantomData }))
    }
}

/// The last complete frame, and the window that ends with it.
#[derive(Debug)]
pub struct Snapshot<'a> {
    raw: sys::gpum_snapshot,
    stats: sys::gpum_stats,
    borrow: PhantomData<&'a mut Stats>,
}

// Nothing can change the arrays while the statistics are borrowed.
unsafe impl Send for Snapshot<'_> {}
unsafe impl Sync for Snapshot<'_> {}

impl<'a> Snapshot<'a> {
    pub fn frame(&self) -> Frame {
        unsafe { Frame::from_c(*self.raw.frame) }
    }

    /// Frames in the window.
    pub fn frame_count(&self) -> u32 {
        self.raw.frame_count
    }

    pub fn columns(&self) -> impl ExactSizeIterator<Item = Column<'a>> + use<'a> {
        unsafe { ffi::strided(self.raw.columns, self.raw.column_count, self.raw.column_stride) }
    }

    /// One for each path seen in the window, in tree order.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = Entry<'a>> + use<'a> {
        let raw = self.raw;
        (0..raw.entry_count as usize).map(move |i| unsafe {
            Entry {
                name: ffi::text(*raw.names.add(i)),
                path: *raw.paths.add(i),
                depth: *raw.depths.add(i),
                calls: *raw.calls.add(i),
                queue_name: FromRaw::from_c(*raw.queue_names.add(i)),
            }
        })
    }

    /// `None` if there is no such entry or column.
    pub fn summary(&self, entry: usize, column: usize) -> Option<Summary> {
        let (raw, entries) = (&self.raw, self.raw.entry_count as usize);
        (entry < entries && column < raw.column_count as usize).then(|| unsafe {
            Summary::from_c(*raw.summaries.byte_add((column * entries + entry) * raw.summary_stride as usize))
        })
    }

    /// `None` if the snapshot has no entries. Each series reuses the arrays of the last, hence `&mut`.
    pub fn series(&mut self, entry: usize, of: SeriesOf) -> Result<Option<Series<'_>>> {
        let column = match of {
            SeriesOf::Column(column) => index(column),
            SeriesOf::Calls => sys::GPUM_SERIES_CALLS,
            SeriesOf::Busy => sys::GPUM_SERIES_BUSY,
            SeriesOf::Span => sys::GPUM_SERIES_SPAN,
            SeriesOf::Interval => sys::GPUM_SERIES_INTERVAL,
        };
        let raw = fetch!(gpum_stats_get_series(self.stats, index(entry), column) -> gpum_series)?;
        let count = raw.count as usize;
        Ok((!raw.summary.is_null()).then(|| unsafe {
            Series {
                frames: ffi::array(raw.frames, count),
                values: ffi::array(raw.values, count),
                statuses: ffi::array(raw.statuses.cast(), count),
                summary: Summary::from_c(*raw.summary),
            }
        }))
    }
}

use crate::ffi::{self, FromRaw, Owned};
use crate::{Boundary, Column, DeviceId, Event, Result, RowFlags, Status, Storage, StreamKind, Track, Value, sys};
use std::ffi::c_char;

record! {
    /// Marks a frame as complete. The three times cover its outermost scopes, on all queues.
    Frame from gpum_frame {
        frame: u64,
        /// Their durations added up, overlaps counted twice.
        sum_ns: Option<u64>,
        /// The time in which at least one was running.
        busy_ns: Option<u64>,
        /// From the first start to the last end.
        span_ns: Option<u64>,
        time_status: Status,
        row_count: u64,
        dropped_scopes: u64,
        skipped_scopes: u64,
        mismatched_scopes: u32,
        /// A replay has none.
        pass: Option<u32>,
    }
}

record! {
    /// What made a batch. A capture can hold several.
    Stream<'a> from gpum_stream {
        kind: StreamKind,
        index: u32,
        process_id: u32,
        device: DeviceId,
        device_name: Option<&'a str>,
        source: Option<&'a str>,
    }
}

record! {
    /// The CPU's side of a submit.
    SubmitRecord from gpum_submit_record { submit: u64, time_ns: i64, thread_id: u32, queue: u32 }
}

/// Finished rows or events. It borrows from nothing, and its slices are the library's own arrays.
#[derive(Debug)]
pub struct Batch {
    pub(crate) handle: Owned<sys::gpum_batch_handle>,
    pub(crate) raw: sys::gpum_batch,
}

// The arrays do not change until the batch is released, which any thread may do.
unsafe impl Send for Batch {}
unsafe impl Sync for Batch {}

/// One scope, frame or sample.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    batch: &'a Batch,
    row: usize,
}

/// Gives `Batch` a slice of each array, and `Row` its element.
macro_rules! row_fields {
    ($($(#[$meta:meta])* $one:ident: $type:ty = $all:ident: [$element:ty],)*) => {
        impl Batch {$(
            #[doc = concat!("Each row's [`Row::", stringify!($one), "`]. A `GPUM_NO_` constant of [`sys`] stands for none.")]
            #[inline]
            pub fn $all(&self) -> &[$element] {
                unsafe { ffi::array(self.raw.$all.cast(), self.row_count()) }
            }
        )*}

        impl Row<'_> {$(
            $(#[$meta])*
            #[inline]
            pub fn $one(self) -> $type {
                unsafe { FromRaw::from_c(ffi::array(self.batch.raw.$all, self.batch.row_count())[self.row]) }
            }
        )*}
    };
}

row_fields! {
    frame: u64 = frames: [u64],
    /// Counted from 0. A frame or a reserved scope has none.
    submit: Option<u64> = submits: [u64],
    /// Indexes [`Batch::queue_names`].
    queue: Option<u32> = queues: [u32],
    /// Unique in the session, never 0.
    id: u64 = ids: [u64],
    /// An outermost scope's parent is its frame, and a frame's is 0.
    parent: u64 = parents: [u64],
    /// The same for the same chain of names. It indexes [`Batch::path_names`], and 0 is the frame.
    path: u32 = paths: [u32],
    boundary: Boundary = boundaries: [Boundary],
    /// Among the frame's scopes of that boundary.
    index: u32 = indices: [u32],
    tag: u64 = tags: [u64],
    /// On the clock of [`now_ns`](crate::now_ns).
    start_ns: Option<i64> = start_ns: [i64],
    end_ns: Option<i64> = end_ns: [i64],
    flags: RowFlags = flags: [RowFlags],
}

impl<'a> Row<'a> {
    pub fn name(self) -> &'a str {
        unsafe { ffi::text(ffi::array(self.batch.raw.names, self.batch.row_count())[self.row]) }
    }

    /// # Panics
    /// If there is no such column.
    #[inline]
    pub fn value(self, column: usize) -> Value {
        let Values { bits, statuses, storage } = self.batch.values(column);
        Value { bits: bits[self.row], status: statuses[self.row], storage }
    }

    /// In the order of [`Batch::columns`].
    pub fn values(self) -> impl ExactSizeIterator<Item = Value> {
        (0..self.batch.raw.column_count as usize).map(move |column| self.value(column))
    }
}

/// One column of a batch, with an element for each row.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Values<'a> {
    /// To be read as `storage` says, where the status is valid.
    pub bits: &'a [u64],
    pub statuses: &'a [Status],
    pub storage: Storage,
}

impl Values<'_> {
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = Value> {
        self.bits.iter().zip(self.statuses).map(move |(&bits, &status)| Value { bits, status, storage: self.storage })
    }
}

impl Batch {
    #[inline]
    pub fn row_count(&self) -> usize {
        self.raw.row_count as usize
    }

    /// A queue's rows come in submit order, with parents before children. A frame's own row comes last.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        (0..self.row_count()).map(|row| Row { batch: self, row })
    }

    /// Finds a frame's scope by its boundary and its index among that boundary's scopes.
    pub fn find_row(&self, frame: u64, boundary: Boundary, index: u32) -> Result<Row<'_>> {
        let row: u32 = fetch!(gpum_batch_find_row(self.handle.raw, frame, boundary.as_raw(), index))?;
        Ok(Row { batch: self, row: row as usize })
    }

    pub fn columns(&self) -> impl ExactSizeIterator<Item = Column<'_>> {
        unsafe { ffi::strided(self.raw.columns, self.raw.column_count, self.raw.column_stride) }
    }

    /// # Panics
    /// If there is no such column.
    #[inline]
    pub fn values(&self, column: usize) -> Values<'_> {
        let (raw, rows) = (&self.raw, self.row_count());
        assert!(column < raw.column_count as usize, "column {column} of a batch that has {}", raw.column_count);
        unsafe {
            Values {
                bits: ffi::array(raw.values.add(column * rows), rows),
                statuses: ffi::array(raw.statuses.add(column * rows).cast(), rows),
                storage: Storage::from_raw((*raw.columns.byte_add(column * raw.column_stride as usize)).storage),
            }
        }
    }

    /// One column, with NaN for each value that is not valid.
    pub fn to_f64(&self, column: usize) -> Result<Vec<f64>> {
        let mut doubles = vec![f64::NAN; self.row_count()];
        let column = column.try_into().unwrap_or(u32::MAX);
        call!(gpum_batch_read_doubles(self.handle.raw, column, doubles.as_mut_ptr(), self.raw.row_count))?;
        Ok(doubles)
    }

    pub fn completed_frames(&self) -> impl ExactSizeIterator<Item = Frame> {
        let raw = &self.raw;
        unsafe { ffi::strided(raw.completed_frames, raw.completed_frame_count, raw.completed_frame_stride) }
    }

    pub fn submit_records(&self) -> impl ExactSizeIterator<Item = SubmitRecord> {
        unsafe { ffi::strided(self.raw.submit_records, self.raw.submit_record_count, self.raw.submit_record_stride) }
    }

    /// Each path's last name.
    pub fn path_names(&self) -> impl ExactSizeIterator<Item = &str> {
        unsafe { ffi::strided(self.raw.path_names, self.raw.path_count, size_of::<*const c_char>() as u32) }
    }

    /// Each path without its last name. `GPUM_NO_INDEX` for path 0.
    pub fn path_parents(&self) -> &[u32] {
        unsafe { ffi::array(self.raw.path_parents, self.raw.path_count as usize) }
    }

    pub fn queue_names(&self) -> impl ExactSizeIterator<Item = &str> {
        unsafe { ffi::strided(self.raw.queue_names, self.raw.queue_count, size_of::<*const c_char>() as u32) }
    }

    pub fn stream(&self) -> Stream<'_> {
        unsafe { Stream::from_c(*self.raw.stream) }
    }

    /// A timeline's batch has events and no rows.
    pub fn events(&self) -> impl ExactSizeIterator<Item = Event<'_>> {
        unsafe { ffi::strided(self.raw.events, self.raw.event_count, self.raw.event_stride) }
    }

    pub fn tracks(&self) -> impl ExactSizeIterator<Item = Track<'_>> {
        unsafe { ffi::strided(self.raw.tracks, self.raw.track_count, self.raw.track_stride) }
    }

    /// Rows that the reader, or its capture, has lost so far.
    pub fn dropped_rows(&self) -> u64 {
        self.raw.dropped_rows
    }

    /// Events that the reader, or the timeline, has lost so far.
    pub fn dropped_events(&self) -> u64 {
        self.raw.dropped_events
    }
}

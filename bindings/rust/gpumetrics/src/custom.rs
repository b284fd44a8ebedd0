//! Sources of your own, such as an engine's timestamps. Experimental, like `source.h`.

use crate::ffi::{self, Strings};
use crate::{Aggregation, Category, Context, CustomFlags, Direction, ErrorKind, Kind, Number, Result, Storage};
use crate::{callback, sys};
use std::ffi::c_void;
use std::slice;

#[derive(Clone, Copy, Debug, Default)]
pub struct Group<'a> {
    pub symbol: &'a str,
    pub name: Option<&'a str>,
    pub max_metrics_per_pass: u32,
    /// Groups that share a number other than 0 need a pass each.
    pub exclusive_set: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Metric<'a> {
    /// Its URI is the source's name, a colon and this.
    pub key: &'a str,
    pub portable_name: Option<&'a str>,
    pub name: Option<&'a str>,
    pub description: Option<&'a str>,
    pub unit: Option<&'a str>,
    /// Indexes the source's `groups`, if there are any.
    pub group: u32,
    pub categories: Category,
    pub kind: Kind,
    pub storage: Storage,
    pub aggregation: Aggregation,
    pub direction: Direction,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Timestamps {
    /// Default: 64.
    pub bits: u32,
    /// Default: 1.
    pub period_ns: f64,
    /// Whether the source implements [`Source::read_clock`], for exact start times.
    pub has_clock: bool,
}

/// Says which methods of a [`Source`] are called, and what they measure.
#[derive(Clone, Copy, Debug, Default)]
pub struct SourceDesc<'a> {
    /// Letters, digits, '_' and '.'.
    pub name: &'a str,
    pub description: Option<&'a str>,
    pub flags: CustomFlags,
    /// The library numbers slots from 0 to one less than this. Default: 65,536.
    pub slot_count: u32,
    /// For `write_timestamp` and `read_timestamps`.
    pub timestamps: Option<Timestamps>,
    pub groups: &'a [Group<'a>],
    pub metrics: &'a [Metric<'a>],
    /// For `begin_query`, `end_query` and `read_query`.
    pub measures_scopes: bool,
    /// For `read_now`.
    pub measures_time: bool,
}

/// One measurement of the metrics of one pass.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Query<'a> {
    pub slot: u32,
    /// Indexes the source's `metrics`.
    pub metrics: &'a [u32],
}

/// Why a read gave nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unread {
    /// It will be asked again.
    NotReady,
    DeviceLost,
    Unsupported,
    /// The result is dropped, as after a panic.
    Failed,
}

/// Methods that record run on the recorder's thread, and those that read on any. A read must not wait, and may be
/// repeated. `commands` is what the recorder was begun for, a `VkCommandBuffer`, or 0 in a GL session.
#[allow(unused_variables)]
pub trait Source: Send + Sync + 'static {
    fn write_timestamp(&self, commands: usize, slot: u32) {}

    /// Fills `ticks` from consecutive slots.
    fn read_timestamps(&self, first_slot: u32, ticks: &mut [u64]) -> Result<(), Unread> {
        Err(Unread::Unsupported)
    }

    /// The ticks now.
    fn read_clock(&self) -> Result<u64, Unread> {
        Err(Unread::Unsupported)
    }

    fn begin_query(&self, commands: usize, query: Query) {}

    fn end_query(&self, commands: usize, query: Query) {}

    /// Gives the bits of each of the query's metrics, as [`Number::to_bits_as`] does. One left as it is gets a status.
    fn read_query(&self, query: Query, values: &mut [u64]) -> Result<(), Unread> {
        Err(Unread::Unsupported)
    }

    /// For samplers. The number is converted to the metric's `storage`, and dropped if that cannot hold it.
    fn read_now(&self, metric: u32) -> Result<Number, Unread> {
        Err(Unread::Unsupported)
    }
}

/// What the library's `user_data` points to.
struct Added<S> {
    source: S,
    storages: Vec<Storage>,
}

unsafe fn added<'a, S>(user_data: *mut c_void) -> &'a Added<S> {
    unsafe { &*user_data.cast() }
}

unsafe fn enter<S>(user_data: *mut c_void, body: impl FnOnce(&S) -> Result<(), Unread>) -> sys::gpum_result {
    match callback::run(|| body(unsafe { &added(user_data).source })).unwrap_or(Err(Unread::Failed)) {
        Ok(()) => sys::GPUM_SUCCESS,
        Err(Unread::NotReady) => sys::GPUM_NOT_READY,
        Err(Unread::DeviceLost) => ErrorKind::DEVICE_LOST.as_raw(),
        Err(Unread::Unsupported) => ErrorKind::UNSUPPORTED.as_raw(),
        Err(Unread::Failed) => ErrorKind::FAILED.as_raw(),
    }
}

type RawQuery = *const sys::gpum_custom_query;

unsafe fn query<'a>(raw: RawQuery) -> Query<'a> {
    unsafe { Query { slot: (*raw).slot, metrics: ffi::array((*raw).metrics, (*raw).metric_count as usize) } }
}

unsafe extern "C" fn write_timestamp<S: Source>(data: *mut c_void, commands: *mut c_void, slot: u32) {
    callback::run(|| unsafe { added::<S>(data).source.write_timestamp(commands.expose_provenance(), slot) });
}

unsafe extern "C" fn begin_query<S: Source>(data: *mut c_void, commands: *mut c_void, raw: RawQuery) {
    callback::run(|| unsafe { added::<S>(data).source.begin_query(commands.expose_provenance(), query(raw)) });
}

unsafe extern "C" fn end_query<S: Source>(data: *mut c_void, commands: *mut c_void, raw: RawQuery) {
    callback::run(|| unsafe { added::<S>(data).source.end_query(commands.expose_provenance(), query(raw)) });
}

unsafe extern "C" fn read_timestamps<S: Source>(data: *mut c_void, first: u32, count: u32, out: *mut u64) -> i32 {
    unsafe { enter(data, |source: &S| source.read_timestamps(first, slice::from_raw_parts_mut(out, count as usize))) }
}

unsafe extern "C" fn read_clock<S: Source>(data: *mut c_void, out: *mut u64) -> i32 {
    unsafe { enter(data, |source: &S| source.read_clock().map(|ticks| *out = ticks)) }
}

unsafe extern "C" fn read_query<S: Source>(data: *mut c_void, raw: RawQuery, out: *mut u64) -> i32 {
    unsafe {
        let query = query(raw);
        enter(data, |source: &S| source.read_query(query, slice::from_raw_parts_mut(out, query.metrics.len())))
    }
}

unsafe extern "C" fn read_now<S: Source>(data: *mut c_void, metric: u32, out: *mut u64) -> i32 {
    unsafe {
        enter(data, |source: &S| {
            let storage = added::<S>(data).storages[metric as usize];
            *out = source.read_now(metric)?.to_bits_as(storage).ok_or(Unread::Failed)?;
            Ok(())
        })
    }
}

unsafe extern "C" fn destroy<S>(data: *mut c_void) {
    callback::run(|| drop(unsafe { Box::from_raw(data.cast::<Added<S>>()) }));
}

impl Group<'_> {
    fn to_c(self, strings: &mut Strings) -> Result<sys::gpum_custom_group> {
        Ok(sys::gpum_custom_group {
            symbol: strings.add(self.symbol)?,
            name: strings.add(self.name)?,
            max_metrics_per_pass: self.max_metrics_per_pass,
            exclusive_set: self.exclusive_set,
        })
    }
}

impl Metric<'_> {
    fn to_c(self, strings: &mut Strings) -> Result<sys::gpum_custom_metric> {
        Ok(sys::gpum_custom_metric {
            key: strings.add(self.key)?,
            portable_name: strings.add(self.portable_name)?,
            name: strings.add(self.name)?,
            description: strings.add(self.description)?,
            unit: strings.add(self.unit)?,
            group: self.group,
            categories: self.categories.as_raw(),
            kind: self.kind.as_raw(),
            storage: self.storage.as_raw(),
            aggregation: self.aggregation.as_raw(),
            direction: self.direction.as_raw(),
        })
    }
}

impl Context {
    /// Adds a provider, for sources and sessions that are created afterwards. It is dropped once nothing uses it.
    pub fn add_source<S: Source>(&self, desc: SourceDesc, source: S) -> Result<()> {
        let mut strings = Strings::default();
        let groups = desc.groups.iter().map(|group| group.to_c(&mut strings)).collect::<Result<Vec<_>>>()?;
        let metrics = desc.metrics.iter().map(|metric| metric.to_c(&mut strings)).collect::<Result<Vec<_>>>()?;
        let timestamps = desc.timestamps.unwrap_or_default();
        let mut raw = sized!(gpum_custom_source_desc {
            flags: desc.flags.as_raw(),
            name: strings.add(desc.name)?,
            description: strings.add(desc.description)?,
            destroy: Some(destroy::<S>),
            slot_count: desc.slot_count,
            timestamp_bits: timestamps.bits,
            timestamp_period_ns: timestamps.period_ns,
            write_timestamp: desc.timestamps.and(Some(write_timestamp::<S>)),
            read_timestamps: desc.timestamps.and(Some(read_timestamps::<S>)),
            read_clock: timestamps.has_clock.then_some(read_clock::<S>),
            group_count: ffi::count(&groups),
            group_stride: size_of::<sys::gpum_custom_group>() as u32,
            groups: groups.as_ptr(),
            metric_count: ffi::count(&metrics),
            metric_stride: size_of::<sys::gpum_custom_metric>() as u32,
            metrics: metrics.as_ptr(),
            begin_query: desc.measures_scopes.then_some(begin_query::<S>),
            end_query: desc.measures_scopes.then_some(end_query::<S>),
            read_query: desc.measures_scopes.then_some(read_query::<S>),
            read_now: desc.measures_time.then_some(read_now::<S>),
        });
        let storages = desc.metrics.iter().map(|metric| metric.storage).collect();
        let source = Box::into_raw(Box::new(Added { source, storages }));
        raw.user_data = source.cast();
        run!(gpum_context_add_source(self.as_raw(), &raw)).inspect_err(|_| drop(unsafe { Box::from_raw(source) }))
    }
}

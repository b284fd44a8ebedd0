use crate::ffi::{self, FromRaw, Owned, Strings, c_string};
use crate::{Aggregation, Category, Context, DeviceId, Direction, GraphicsApi, Kind, Outcome, Reach, Result};
use crate::{SourceType, Status, Storage, Value, sys};
use std::ffi::c_char;

#[derive(Clone, Copy, Debug, Default)]
pub struct SourceDesc<'a> {
    /// The provider, such as "vulkan". Default: a composite of those that fit.
    pub name: Option<&'a str>,
    pub source_type: SourceType,
    pub graphics_api: GraphicsApi,
    pub categories: Category,
    /// Include the expert groups that are left out by default.
    pub extra_groups: bool,
    /// Whose `process.*` metrics it gives. Default: this process.
    pub process_id: u32,
    pub device: DeviceId,
    /// A selection that the composite is meant for.
    pub selection: Option<&'a str>,
    /// An NVIDIA chip such as "GH100", to list and plan its counters with no GPU.
    pub chip: Option<&'a str>,
}

record! {
    SourceInfo<'a> from gpum_source_info {
        name: &'a str,
        source_type: SourceType = type_,
        graphics_api: GraphicsApi,
        device: DeviceId,
        child_count: u32,
        metric_count: u32,
        group_count: u32,
        prototype_count: u32,
        instance_count: u32,
    }
}

record! {
    /// Describes a metric or a prototype.
    Metric<'a> from gpum_metric_info {
        uri: &'a str,
        /// Such as "gpu.duration".
        portable_name: Option<&'a str>,
        /// For display.
        name: &'a str,
        /// What the driver calls it.
        symbol: &'a str,
        description: &'a str,
        unit: &'a str,
        source: &'a str,
        unsupported_reason: Option<&'a str>,
        formula: Option<&'a str>,
        categories: Category,
        kind: Kind,
        storage: Storage,
        aggregation: Aggregation,
        reach: Reach,
        direction: Direction,
        /// A prototype has none.
        group: Option<u32>,
        /// The driver's number for it, unique within its group.
        id: u32,
        option_count: u32,
        /// In a composite, the child that it comes from.
        child: Option<u32>,
        child_index: Option<u32>,
    }
}

record! {
    /// Metrics that the hardware collects together. Its members have consecutive indices.
    Group<'a> from gpum_group_info {
        name: &'a str,
        symbol: &'a str,
        source: &'a str,
        first_metric: u32,
        metric_count: u32,
        /// 0 if all fit in one pass.
        max_metrics_per_pass: u32,
        is_extra: bool,
        categories: Category,
        /// A source's groups that share a number other than 0 need a pass each.
        exclusive_set: u32,
    }
}

/// One provider on one device, or a composite of several. It only grows, so its indices never shift.
#[derive(Debug)]
pub struct Source(pub(crate) Owned<sys::gpum_source>);

type Match = unsafe extern "C" fn(sys::gpum_source, *const c_char, *mut u32, u32, *mut u32) -> sys::gpum_result;

impl Source {
    pub fn new(context: &Context, desc: SourceDesc) -> Result<Self> {
        let mut strings = Strings::default();
        let desc = sized!(gpum_source_desc {
            type_: desc.source_type.as_raw(),
            graphics_api: desc.graphics_api.as_raw(),
            categories: desc.categories.as_raw(),
            flags: ffi::flag(desc.extra_groups, sys::GPUM_SOURCE_EXTRA_GROUPS),
            process_id: desc.process_id,
            device: desc.device.to_c(),
            name: strings.add(desc.name)?,
            selection: strings.add(desc.selection)?,
            chip: strings.add(desc.chip)?,
        });
        fetch!(gpum_source_create(context.as_raw(), &desc)).map(Self::own)
    }

    /// One provider, such as "vulkan" or "simulated", on the default GPU.
    pub fn named(context: &Context, name: &str) -> Result<Self> {
        Self::new(context, SourceDesc { name: Some(name), ..Default::default() })
    }

    /// Joins sources of one context and device, and shares them.
    pub fn composite(children: &[&Source]) -> Result<Self> {
        let children: Vec<_> = children.iter().map(|child| child.0.raw).collect();
        fetch!(gpum_source_create_composite(children.as_ptr(), ffi::count(&children))).map(Self::own)
    }

    pub(crate) fn own(raw: sys::gpum_source) -> Self {
        Self(Owned::new(raw))
    }

    pub fn info(&self) -> Result<SourceInfo<'_>> {
        Ok(unsafe { SourceInfo::from_c(fetch!(gpum_source_get_info(self.0.raw) -> gpum_source_info)?) })
    }

    pub fn child(&self, index: u32) -> Result<Source> {
        fetch!(gpum_source_get_child(self.0.raw, index)).map(Self::own)
    }

    pub fn metric(&self, index: u32) -> Result<Metric<'_>> {
        Ok(unsafe { Metric::from_c(fetch!(gpum_source_get_metric(self.0.raw, index) -> gpum_metric_info)?) })
    }

    pub fn metrics(&self) -> Result<Vec<Metric<'_>>> {
        (0..self.info()?.metric_count).map(|index| self.metric(index)).collect()
    }

    pub fn group(&self, index: u32) -> Result<Group<'_>> {
        Ok(unsafe { Group::from_c(fetch!(gpum_source_get_group(self.0.raw, index) -> gpum_group_info)?) })
    }

    pub fn groups(&self) -> Result<Vec<Group<'_>>> {
        (0..self.info()?.group_count).map(|index| self.group(index)).collect()
    }

    /// The index of a metric, by URI or portable name. The error suggests near matches.
    pub fn find_metric(&self, name: &str) -> Result<u32> {
        fetch!(gpum_source_find_metric(self.0.raw, c_string(name)?.as_ptr()))
    }

    pub fn find_metric_by_id(&self, group: u32, id: u32) -> Result<u32> {
        fetch!(gpum_source_find_metric_by_id(self.0.raw, group, id))
    }

    /// The indices of the metrics whose URI or portable name matches a `*` pattern, supported or not.
    pub fn match_metrics(&self, pattern: &str) -> Result<Vec<u32>> {
        self.matches(sys::gpum_source_match_metrics, pattern)
    }

    pub(crate) fn matches(&self, function: Match, pattern: &str) -> Result<Vec<u32>> {
        let pattern = c_string(pattern)?;
        let mut indices = Vec::new();
        // Another thread may add a match between two calls.
        loop {
            let (mut count, capacity) = (0, ffi::count(&indices));
            let outcome = call!(@ function, self.0.raw, pattern.as_ptr(), indices.as_mut_ptr(), capacity, &mut count)?;
            indices.resize(count as usize, 0);
            if outcome == Outcome::SUCCESS {
                return Ok(indices);
            }
        }
    }

    /// Reads a time-based metric now. One that needs a session or a sampler's window is unsupported.
    pub fn read(&self, metric: u32) -> Result<Value> {
        let mut bits = 0;
        let status = Status::from_raw(fetch!(gpum_source_read(self.0.raw, metric, &mut bits))?);
        Ok(Value { bits, status, storage: self.metric(metric)?.storage })
    }
}

//! Selections, and the passes that collect them.

use crate::ffi::{self, Owned, c_string};
use crate::{Aggregation, Boundary, Direction, Kind, PassMode, Result, Source, Storage, sys};

record! {
    /// One selected metric.
    Column<'a> from gpum_column {
        /// As selected: a portable name stays portable.
        name: &'a str,
        uri: &'a str,
        unit: &'a str,
        description: &'a str,
        unsupported_reason: Option<&'a str>,
        /// Its index in the source. A formula in the selection has none.
        metric: Option<u32>,
        storage: Storage,
        aggregation: Aggregation,
        kind: Kind,
        direction: Direction,
        boundaries: Boundary,
        /// Whether a scope's value leaves out its children's.
        is_exclusive: bool,
    }
}

record! {
    /// Why a pass is needed: `metric` cannot join `other`, of the first pass.
    Conflict<'a> from gpum_conflict { metric: &'a str, other: &'a str, reason: &'a str, pass: u32 }
}

record! {
    PassMetric<'a> from gpum_pass_metric {
        name: &'a str,
        /// Of what is collected, with the group that the planner chose.
        uri: &'a str,
        /// A formula's input may have none.
        column: Option<u32>,
        boundaries: Boundary,
    }
}

/// Text such as "gpu.duration, pipeline.*@region", resolved.
#[derive(Debug)]
pub struct Selection(Owned<sys::gpum_selection>);

impl Selection {
    /// Naming a prototype's URI instantiates and prepares it.
    pub fn new(source: &Source, text: &str) -> Result<Self> {
        Ok(Self(Owned::new(fetch!(gpum_selection_create(source.0.raw, c_string(text)?.as_ptr()))?)))
    }

    pub fn columns(&self) -> Result<Vec<Column<'_>>> {
        let info = fetch!(gpum_selection_get_info(self.0.raw) -> gpum_selection_info)?;
        Ok(unsafe { ffi::strided(info.columns, info.column_count, info.column_stride) }.collect())
    }
}

/// Which metrics are collected in which pass.
#[derive(Debug)]
pub struct Plan(Owned<sys::gpum_plan>);

impl Plan {
    pub fn new(source: &Source, metrics: &str, mode: PassMode) -> Result<Self> {
        fetch!(gpum_plan_create(source.0.raw, c_string(metrics)?.as_ptr(), mode.as_raw())).map(Self::own)
    }

    pub(crate) fn own(raw: sys::gpum_plan) -> Self {
        Self(Owned::new(raw))
    }

    fn info(&self) -> Result<sys::gpum_plan_info> {
        fetch!(gpum_plan_get_info(self.0.raw) -> gpum_plan_info)
    }

    /// In the order of every batch. One that has an `unsupported_reason` is in no pass.
    pub fn columns(&self) -> Result<Vec<Column<'_>>> {
        let info = self.info()?;
        Ok(unsafe { ffi::strided(info.columns, info.column_count, info.column_stride) }.collect())
    }

    /// The metrics of each pass. There is at least one pass.
    pub fn passes(&self) -> Result<Vec<Vec<PassMetric<'_>>>> {
        let pass = |index| {
            let pass = fetch!(gpum_plan_get_pass(self.0.raw, index) -> gpum_pass_info)?;
            Ok(unsafe { ffi::strided(pass.metrics, pass.metric_count, pass.metric_stride) }.collect())
        };
        (0..self.info()?.pass_count).map(pass).collect()
    }

    pub fn conflicts(&self) -> Result<Vec<Conflict<'_>>> {
        let info = self.info()?;
        Ok(unsafe { ffi::strided(info.conflicts, info.conflict_count, info.conflict_stride) }.collect())
    }

    /// Whether each pass needs its commands recorded afresh.
    pub fn needs_rerecording(&self) -> Result<bool> {
        Ok(self.info()?.needs_rerecording != 0)
    }
}

//! Templates that become metrics once they have option values.

use crate::ffi::{self, FromRaw, Strings, c_string};
use crate::{ErrorKind, Metric, OptionType, Result, Source, Storage, sys};

record! {
    /// Legal values from `min` to `max`, both included.
    OptionRange<'a> from gpum_option_range {
        min: u64,
        max: u64,
        /// How a URI spells this value, unless as a number.
        name: Option<&'a str>,
    }
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct OptionInfo<'a> {
    /// Its key in a URI. Options that share a key exclude each other.
    pub symbol: &'a str,
    pub option_type: OptionType,
    pub storage: Storage,
    pub ranges: Vec<OptionRange<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct OptionValue<'a> {
    pub option_type: OptionType,
    /// 1 switches on a latency or a normalization.
    pub value: u64,
    /// Needed for a vendor option only.
    pub symbol: Option<&'a str>,
}

impl OptionValue<'_> {
    pub const fn new(option_type: OptionType, value: u64) -> Self {
        Self { option_type, value, symbol: None }
    }
}

/// The texts override the source's.
#[derive(Clone, Copy, Debug, Default)]
pub struct InstanceDesc<'a> {
    pub options: &'a [OptionValue<'a>],
    pub name: Option<&'a str>,
    pub symbol: Option<&'a str>,
    pub description: Option<&'a str>,
    pub unit: Option<&'a str>,
}

record! {
    /// A prototype with option values.
    Instance<'a> from gpum_instance_info {
        prototype: u32,
        /// Its index among the metrics, once it is prepared.
        metric: Option<u32>,
        uri: &'a str,
        name: &'a str,
        symbol: &'a str,
        description: &'a str,
        unit: &'a str,
    }
}

impl Source {
    pub fn prototype(&self, index: u32) -> Result<Metric<'_>> {
        Ok(unsafe { Metric::from_c(fetch!(gpum_source_get_prototype(self.0.raw, index) -> gpum_metric_info)?) })
    }

    pub fn prototypes(&self) -> Result<Vec<Metric<'_>>> {
        (0..self.info()?.prototype_count).map(|index| self.prototype(index)).collect()
    }

    pub fn find_prototype(&self, uri: &str) -> Result<u32> {
        fetch!(gpum_source_find_prototype(self.0.raw, c_string(uri)?.as_ptr()))
    }

    pub fn match_prototypes(&self, pattern: &str) -> Result<Vec<u32>> {
        self.matches(sys::gpum_source_match_prototypes, pattern)
    }

    pub fn options(&self, prototype: u32) -> Result<Vec<OptionInfo<'_>>> {
        let option = |index| {
            let raw = fetch!(gpum_source_get_option(self.0.raw, prototype, index) -> gpum_option_info)?;
            Ok(OptionInfo {
                symbol: unsafe { ffi::text(raw.symbol) },
                option_type: OptionType::from_raw(raw.type_),
                storage: Storage::from_raw(raw.storage),
                ranges: unsafe { ffi::strided(raw.ranges, raw.range_count, raw.range_stride) }.collect(),
            })
        };
        (0..self.prototype(prototype)?.option_count).map(option).collect()
    }

    /// Adds a pending instance, or gives the one that has the same URI and overrides.
    pub fn instantiate(&self, prototype: u32, desc: InstanceDesc) -> Result<Instance<'_>> {
        let mut strings = Strings::default();
        let mut options = Vec::new();
        for &OptionValue { option_type, value, symbol } in desc.options {
            let symbol = strings.add(symbol)?;
            options.push(sys::gpum_option_value { type_: option_type.as_raw(), reserved: 0, value, symbol });
        }
        let desc = sized!(gpum_instance_desc {
            prototype,
            option_count: ffi::count(&options),
            option_stride: size_of::<sys::gpum_option_value>() as u32,
            options: options.as_ptr(),
            name: strings.add(desc.name)?,
            symbol: strings.add(desc.symbol)?,
            description: strings.add(desc.description)?,
            unit: strings.add(desc.unit)?,
        });
        Ok(unsafe { Instance::from_c(fetch!(gpum_source_instantiate(self.0.raw, &desc) -> gpum_instance_info)?) })
    }

    /// Pending and prepared ones.
    pub fn instances(&self) -> Result<Vec<Instance<'_>>> {
        let instance = |index| {
            Ok(unsafe { Instance::from_c(fetch!(gpum_source_get_instance(self.0.raw, index) -> gpum_instance_info)?) })
        };
        // Another thread may shorten the list meanwhile.
        let is_past_end =
            |found: &Result<_>| matches!(found, Err(error) if error.kind() == ErrorKind::INVALID_PARAMETER);
        (0..self.info()?.instance_count).map(instance).take_while(|found| !is_past_end(found)).collect()
    }

    /// Removes a pending instance. A prepared one stays.
    pub fn remove_instance(&self, uri: &str) -> Result<()> {
        run!(gpum_source_remove_instance(self.0.raw, c_string(uri)?.as_ptr()))
    }

    /// Packs all pending instances into new groups, whose names and symbols start with the prefixes.
    pub fn prepare(&self, name_prefix: Option<&str>, symbol_prefix: Option<&str>) -> Result<()> {
        let mut strings = Strings::default();
        run!(gpum_source_prepare(self.0.raw, strings.add(name_prefix)?, strings.add(symbol_prefix)?))
    }
}

//! GPU metrics: a catalogue, scopes around GPU work, samplers, CPU events and captures.
//!
//! Start from a [`Context`]. `docs/rust.md` is the manual, and the C headers give each call's details. In a `…Desc`,
//! `None` and zero mean the library's default.

#[macro_use]
mod ffi;

mod batch;
mod callback;
mod capture;
mod catalog;
mod context;
pub mod cuda;
pub mod custom;
mod enums;
mod error;
mod events;
mod file;
pub mod level_zero;
pub mod opengl;
mod output;
mod plan;
mod prototype;
mod reader;
mod recorder;
mod sampler;
mod session;
mod stats;
mod timeline;
mod value;
pub mod vulkan;

pub use gpumetrics_sys as sys;
pub use {batch::*, capture::*, catalog::*, context::*, enums::*, error::*, events::*, file::*, output::*};
pub use {plan::*, prototype::*, reader::*, recorder::*, sampler::*, session::*, stats::*, timeline::*, value::*};

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/rust.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../tests/rejected.md")]
struct Rejected;

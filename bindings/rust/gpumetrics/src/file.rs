//! Reading and exporting captures.

use crate::ffi::{self, FromRaw, Strings};
use crate::{Context, ExportFormat, Outcome, Output, Reader, Result, callback, sys};
use std::ffi::c_void;
use std::ops::{ControlFlow, Deref};
use std::path::Path;

record! {
    FileInfo from gpum_file_info {
        format_version: u32,
        size: u64,
        bytes_read: u64,
        /// Known once the reader has ended: the capture was never closed.
        is_cut_short: bool,
    }
}

record! {
    /// A fact about the machine or the program.
    Property<'a> from gpum_property { name: &'a str, value: &'a str }
}

/// A [`Reader`] of a capture. Polling it reads the file.
#[derive(Debug)]
pub struct CaptureFile(Reader);

unsafe extern "C" fn report<F: FnMut(f64) -> ControlFlow<()>>(user_data: *mut c_void, fraction: f64) -> i32 {
    callback::run(|| unsafe { (*user_data.cast::<F>())(fraction) }).is_none_or(|flow| flow.is_break()).into()
}

impl CaptureFile {
    pub fn open(context: &Context, path: impl AsRef<Path>) -> Result<Self> {
        let mut strings = Strings::default();
        Self::from_desc(context, sized!(gpum_file_desc { path: strings.add_path(path.as_ref())? }))
    }

    /// The bytes are copied.
    pub fn from_bytes(context: &Context, bytes: &[u8]) -> Result<Self> {
        Self::from_desc(context, sized!(gpum_file_desc { data: bytes.as_ptr().cast(), size: bytes.len() as u64 }))
    }

    fn from_desc(context: &Context, desc: sys::gpum_file_desc) -> Result<Self> {
        fetch!(gpum_file_open(context.as_raw(), &desc)).map(Reader::own).map(Self)
    }

    fn raw_info(&self) -> Result<sys::gpum_file_info> {
        fetch!(gpum_file_get_info(self.0.handle.raw) -> gpum_file_info)
    }

    pub fn info(&self) -> Result<FileInfo> {
        Ok(unsafe { FileInfo::from_c(self.raw_info()?) })
    }

    pub fn properties(&self) -> Result<Vec<Property<'_>>> {
        let info = self.raw_info()?;
        Ok(unsafe { ffi::strided(info.properties, info.property_count, info.property_stride) }.collect())
    }

    /// Converts the whole capture, wherever the reader has got to. `INCOMPLETE` if it is cut short.
    pub fn export(&self, format: ExportFormat, output: Output) -> Result<Outcome> {
        self.export_with_progress(format, output, |_| ControlFlow::Continue(()))
    }

    /// The same. `progress` is called now and then with a fraction from 0 to 1, and breaks to give up.
    pub fn export_with_progress<F>(&self, format: ExportFormat, output: Output, mut progress: F) -> Result<Outcome>
    where
        F: FnMut(f64) -> ControlFlow<()>,
    {
        output.lend(|output| {
            let desc = sized!(gpum_export_desc {
                format: format.as_raw(),
                output,
                progress: Some(report::<F>),
                progress_user_data: (&raw mut progress).cast(),
            });
            call!(gpum_file_export(self.0.handle.raw, &desc))
        })
    }
}

impl Deref for CaptureFile {
    type Target = Reader;

    fn deref(&self) -> &Reader {
        &self.0
    }
}

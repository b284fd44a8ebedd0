use crate::callback::{self, Lent};
use crate::ffi::{self, FromRaw, Owned, Strings, c_string};
use crate::{Availability, DeviceType, GraphicsApi, LogLevel, Result, SourceType, sys};
use std::ffi::{c_char, c_void};
use std::path::Path;

/// The loaded library's release, such as "0.1.0".
pub fn version() -> &'static str {
    unsafe { ffi::text(sys::gpum_version_string()) }
}

/// The major and minor version of the loaded library's ABI.
pub fn abi_version() -> (u16, u16) {
    let version = unsafe { sys::gpum_abi_version() };
    ((version >> 16) as u16, version as u16)
}

/// Called on the thread that caused the message, one call at a time.
pub type Log = Box<dyn FnMut(LogLevel, &str) + Send>;

#[derive(Default)]
pub struct ContextDesc<'a> {
    pub log: Option<Log>,
    /// The least severe level delivered. Default: warning.
    pub log_level: LogLevel,
    /// Comma-separated names of sources that must not query their driver.
    pub disabled_sources: Option<&'a str>,
    pub procfs: Option<&'a Path>,
    pub sysfs: Option<&'a Path>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PciAddress {
    pub domain: u32,
    pub bus: u32,
    pub device: u32,
    pub function: u32,
}

/// Two ids name one GPU if their UUIDs or their PCI addresses match. The default id means the default GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DeviceId {
    pub uuid: [u8; 16],
    pub pci: Option<PciAddress>,
}

impl DeviceId {
    pub(crate) fn to_c(self) -> sys::gpum_device_id {
        let pci = self.pci.unwrap_or_default();
        sys::gpum_device_id {
            uuid: self.uuid,
            has_pci_address: self.pci.is_some().into(),
            pci_domain: pci.domain,
            pci_bus: pci.bus,
            pci_device: pci.device,
            pci_function: pci.function,
            reserved: 0,
        }
    }
}

impl FromRaw<sys::gpum_device_id> for DeviceId {
    unsafe fn from_c(id: sys::gpum_device_id) -> Self {
        let pci =
            PciAddress { domain: id.pci_domain, bus: id.pci_bus, device: id.pci_device, function: id.pci_function };
        Self { uuid: id.uuid, pci: (id.has_pci_address != 0).then_some(pci) }
    }
}

record! {
    Device<'a> from gpum_device_info {
        device_type: DeviceType = type_,
        id: DeviceId,
        name: &'a str,
        driver: &'a str,
        vendor_id: u32,
        product_id: u32,
    }
}

record! {
    /// A kind of source, and whether it can start on one device.
    Provider<'a> from gpum_provider_info {
        availability: Availability,
        source_type: SourceType = type_,
        graphics_api: GraphicsApi,
        name: &'a str,
        description: &'a str,
        library_version: Option<&'a str>,
        /// Why it cannot start.
        reason: Option<&'a str>,
        remedy: Option<&'a str>,
    }
}

/// Owns the device list, interned names and the log. Objects made from it keep working after it is dropped.
#[derive(Debug)]
pub struct Context(Owned<sys::gpum_context>);

unsafe extern "C" fn write_log(user_data: *mut c_void, level: sys::gpum_log_level, message: *const c_char) {
    callback::run(|| unsafe { (*user_data.cast::<Log>())(LogLevel::from_raw(level), ffi::text(message)) });
}

impl Context {
    /// Starts no thread and loads no driver.
    pub fn new() -> Result<Self> {
        Self::with(ContextDesc::default())
    }

    pub fn with(desc: ContextDesc) -> Result<Self> {
        let mut strings = Strings::default();
        let lent = desc.log.map(Lent::new);
        let desc = sized!(gpum_context_desc {
            log_level: desc.log_level.as_raw(),
            log_callback: lent.as_ref().and(Some(write_log)),
            log_user_data: Lent::user_data(lent.as_ref()),
            disabled_sources: strings.add(desc.disabled_sources)?,
            procfs: strings.add_path(desc.procfs)?,
            sysfs: strings.add_path(desc.sysfs)?,
        });
        Ok(Self(Owned { raw: fetch!(gpum_context_create(&desc))?, lent }))
    }

    /// For calls through [`sys`].
    pub fn as_raw(&self) -> sys::gpum_context {
        self.0.raw
    }

    /// The GPUs, the default one first. The first call loads the drivers.
    pub fn devices(&self) -> Result<Vec<Device<'_>>> {
        let device =
            |i| Ok(unsafe { Device::from_c(fetch!(gpum_device_get_info(self.0.raw, i) -> gpum_device_info)?) });
        (0..fetch!(gpum_device_count(self.0.raw))?).map(device).collect()
    }

    /// Every provider but "simulated", available on `device` or not.
    pub fn providers(&self, device: DeviceId) -> Result<Vec<Provider<'_>>> {
        let provider = |i| {
            let info = fetch!(gpum_provider_probe(self.0.raw, i, &device.to_c()) -> gpum_provider_info)?;
            Ok(unsafe { Provider::from_c(info) })
        };
        (0..fetch!(gpum_provider_count(self.0.raw))?).map(provider).collect()
    }

    /// The message of the latest failed call on it or its objects, on any thread. A scope that fails to begin leaves one.
    pub fn last_error(&self) -> Result<Option<String>> {
        let mut buffer = [0; 1024];
        call!(gpum_context_copy_last_error(self.0.raw, buffer.as_mut_ptr(), ffi::count(&buffer)))?;
        Ok(unsafe { Option::<&str>::from_c(buffer.as_ptr()) }.map(str::to_owned))
    }

    /// The entries of a selection that are for a session of `api`, and those that are for a sampler.
    pub fn split_selection(&self, selection: &str, api: GraphicsApi) -> Result<(String, String)> {
        let text = c_string(selection)?;
        let [mut scopes, mut samples] = [(); 2].map(|()| vec![0; selection.len() + 1]);
        let capacity = ffi::count(&scopes);
        let (scopes, samples) = (scopes.as_mut_ptr(), samples.as_mut_ptr());
        call!(gpum_selection_split(self.0.raw, text.as_ptr(), api.as_raw(), scopes, samples, capacity))?;
        Ok(unsafe { (String::from_c(scopes), String::from_c(samples)) })
    }
}

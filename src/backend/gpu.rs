//! The GPU pipeline as a back end.

use super::{Backend, Device, Engine};
use crate::error::{Error, Result};
use itstrack_hip_host::{Api, DeviceInfo};

fn failed(error: itstrack_hip_host::Error) -> Error {
    Error::Backend(error.to_string())
}

fn describe(info: &DeviceInfo) -> Device {
    let backend =
        Backend::REAL.into_iter().find(|backend| backend.api() == Some(info.api)).unwrap_or_default();
    let mut name = format!("{}, {}, {:.0} GB", info.name, info.architecture, info.memory as f64 / 1e9);
    name.extend(info.unusable.iter().map(|reason| format!("; unusable: {reason}")));
    Device { backend, number: info.index, name }
}

pub fn devices(api: Api) -> Result<Vec<Device>> {
    Ok(itstrack_hip_host::devices(api).map_err(failed)?.iter().map(describe).collect())
}

pub fn open(api: Api, number: usize) -> Result<Box<dyn Engine>> {
    let device = itstrack_hip_host::Device::open(api, number).map_err(failed)?;
    Err(Error::Backend(format!("{}: this build has no GPU pipeline", describe(device.info()))))
}

/// The first GPU of this `number` that opens, if any. Each that does not adds a warning.
pub fn open_usable(number: usize, warnings: &mut Vec<String>) -> Option<Box<dyn Engine>> {
    let found = Api::ALL.into_iter().flat_map(itstrack_hip_host::devices).flatten();
    found.filter(|info| info.index == number && !info.is_cpu).find_map(|info| {
        let passed_over =
            |error: &Error| warnings.push(format!("{} is passed over: {error}", describe(&info)));
        open(info.api, number).inspect_err(passed_over).ok()
    })
}

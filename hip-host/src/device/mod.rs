//! Safe types that own a driver's objects. Each keeps its device open.

mod buffer;
mod host_buffer;
mod module;
mod stream;

pub use buffer::{Buffer, Words};
pub use host_buffer::HostBuffer;
pub use module::Module;
pub use stream::{Copies, Event, Graph, Stream};

use crate::{
    Api, Compiled, DeviceInfo, Error, Result, Toolchain, devices,
    driver::{self, Driver, Handle, Object},
};
use std::sync::{Arc, Mutex, PoisonError};

/// An open device. Clones refer to the same one.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    driver: Box<dyn Driver>,
    info: DeviceInfo,
    /// A destructor cannot return its failure, so the next wait on a stream does.
    failed_release: Mutex<Option<Error>>,
}

impl Device {
    /// Opens the device that has `index` among those of `api`.
    pub fn open(api: Api, index: usize) -> Result<Device> {
        Device::open_if(api, index, |_| false)
    }

    /// Opens it even if it is marked unusable, provided that it `will_do`.
    pub(crate) fn open_if(api: Api, index: usize, will_do: impl Fn(&DeviceInfo) -> bool) -> Result<Device> {
        let found = devices(api)?;
        let last = found.len() - 1;
        let missing = || api.absent(format!("there is no device {index}; they are numbered 0 to {last}"));
        let info = found.into_iter().nth(index).ok_or_else(missing)?;
        if let Some(reason) = &info.unusable
            && !will_do(&info)
        {
            return Err(api.absent(format!("{} cannot be used: {reason}", info.name)));
        }
        Ok(Device(Arc::new(Shared { driver: driver::open(&info)?, info, failed_release: Mutex::new(None) })))
    }

    /// What its driver says of it.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// The bytes that are free now. OpenCL does not tell.
    pub fn free_memory(&self) -> Result<Option<u64>> {
        self.driver().free_memory()
    }

    /// Whether [`Stream::capture`] works.
    pub fn has_graphs(&self) -> bool {
        self.info().api != Api::OpenCl
    }

    /// What tells its compiler from any other, and the options that it is given.
    pub fn toolchain(&self) -> Result<Toolchain> {
        self.driver().toolchain()
    }

    /// Compiles `source` into what [`Module::load`] takes.
    pub fn compile(&self, source: &str) -> Result<Compiled> {
        self.driver().compile(source)
    }

    fn driver(&self) -> &dyn Driver {
        &*self.0.driver
    }

    fn own(&self, object: Object, handle: Handle) -> Owned {
        Owned { device: self.clone(), object, handle }
    }

    fn note_release(&self, released: Result<()>) {
        if let Err(error) = released {
            self.0.failed_release.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
        }
    }

    fn take_failed_release(&self) -> Result<()> {
        self.0.failed_release.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
    }
}

/// An object of a driver, released when this is dropped.
struct Owned {
    device: Device,
    object: Object,
    handle: Handle,
}

impl Owned {
    fn driver(&self) -> &dyn Driver {
        self.device.driver()
    }

    /// The handle of `other`, which is to be used together with this object.
    fn peer(&self, other: &Owned) -> Handle {
        assert!(Arc::ptr_eq(&self.device.0, &other.device.0), "objects of two devices were mixed");
        other.handle
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the handle is ours alone. Drivers let queued work finish before they free what it uses.
        self.device.note_release(unsafe { self.driver().release(self.object, self.handle) });
    }
}

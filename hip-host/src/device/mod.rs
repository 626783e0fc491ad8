//! Safe types that own a driver's objects. Each keeps its device open.

mod buffer;
mod host_buffer;
mod module;
mod stream;

pub use buffer::Buffer;
pub use host_buffer::HostBuffer;
pub use module::Module;
pub use stream::{Copies, Event, Graph, Stream};

use crate::{
    Api, Compiled, DeviceInfo, Error, Result, Toolchain, devices,
    driver::{self, Driver, Faults, Faulty, Handle, Object},
};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// A device that fails the same request this often in a row is lost.
const TRIES: usize = 3;

/// An open device. Clones refer to the same one.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    driver: Box<dyn Driver>,
    info: DeviceInfo,
    /// A destructor cannot return its failure, so the next wait on a stream does.
    failed_release: Mutex<Option<Error>>,
    is_lost: AtomicBool,
    /// Whether a replayed graph has computed what it should, once one has been tried.
    replays_rightly: OnceLock<bool>,
}

impl Device {
    /// Opens the device that has `index` among those of `api`.
    pub fn open(api: Api, index: usize) -> Result<Device> {
        Device::open_if(api, index, |_| false)
    }

    /// The same, for tests: its driver fails the calls that `faults` names.
    pub fn open_faulty(api: Api, index: usize, faults: &Faults) -> Result<Device> {
        let info = Device::open(api, index)?.info().clone();
        Ok(Device::with_driver(Box::new(Faulty::new(driver::open(&info)?, faults)), info))
    }

    /// Opens it even if it is marked unusable, provided that it `will_do`.
    pub(crate) fn open_if(api: Api, index: usize, will_do: impl Fn(&DeviceInfo) -> bool) -> Result<Device> {
        let found = devices(api).map_err(|error| error.during("opening"))?;
        let last = found.len() - 1;
        let missing = || api.absent(format!("there is no device {index}; they are numbered 0 to {last}"));
        let info = found.into_iter().nth(index).ok_or_else(missing)?;
        if let Some(reason) = &info.unusable
            && !will_do(&info)
        {
            return Err(api.absent(format!("{} cannot be used: {reason}", info.name)));
        }
        Ok(Device::with_driver(driver::open(&info).map_err(|error| error.during("opening"))?, info))
    }

    /// The same hardware, as a device that owes nothing to this one. Only OpenCL has a new context to give.
    pub fn reopen(&self) -> Result<Device> {
        let driver = driver::open(self.info()).map_err(|error| match error.during("opening") {
            Error::Fault { stage, cause, .. } => Error::Fault { stage, cause, is_lost: true },
            other => other,
        })?;
        Ok(Device::with_driver(driver, self.info().clone()))
    }

    fn with_driver(driver: Box<dyn Driver>, info: DeviceInfo) -> Device {
        let (failed_release, is_lost, replays_rightly) = Default::default();
        Device(Arc::new(Shared { driver, info, failed_release, is_lost, replays_rightly }))
    }

    /// Whether it had stopped answering when a failure was last examined, as after a fault in a kernel.
    ///
    /// It is never reset, since that would unmap the pinned memory which frames and results still lie in.
    pub fn is_lost(&self) -> bool {
        self.0.is_lost.load(Relaxed)
    }

    /// Does `work`. A call that fails in it is a fault of `stage`.
    pub fn in_stage<T>(&self, stage: &'static str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let done = work().and_then(|made| self.take_failed_release().map(|()| made));
        done.map_err(|error| match error {
            Error::Fault { cause, .. } => self.examine(cause.during(stage)),
            other => self.examine(other.during(stage)),
        })
    }

    /// Fails unless a new stream can be waited for.
    pub fn ping(&self) -> Result<()> {
        Stream::new(self)?.wait()
    }

    /// Completes a fault with whether the device still answers.
    pub(crate) fn examine(&self, error: Error) -> Error {
        let Error::Fault { stage, cause, .. } = error else { return error };
        let is_lost = !(0..TRIES).any(|_| self.ping().is_ok());
        self.0.is_lost.store(is_lost, Relaxed);
        // Releases that failed in its wake are no news to the next frame.
        let _ = self.take_failed_release();
        Error::Fault { stage, cause, is_lost }
    }

    /// What its driver says of it.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// The bytes that are free now. OpenCL does not tell.
    pub fn free_memory(&self) -> Result<Option<u64>> {
        self.driver().free_memory()
    }

    /// Whether the handles of its memory are addresses. OpenCL's are not, and its sub-buffers must not overlap.
    pub fn has_addresses(&self) -> bool {
        self.info().api != Api::OpenCl
    }

    /// Whether [`Stream::capture`] works.
    pub fn has_graphs(&self) -> bool {
        self.driver().has_graphs()
    }

    /// Whether it has graphs, and they have passed `trial`. That is run until it once comes to an answer.
    pub(crate) fn has_proven_graphs(&self, trial: impl FnOnce() -> Result<bool>) -> bool {
        let known = &self.0.replays_rightly;
        let try_now = || trial().is_ok_and(|passed| *known.get_or_init(|| passed));
        self.has_graphs() && known.get().copied().unwrap_or_else(try_now)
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

    pub(crate) fn take_failed_release(&self) -> Result<()> {
        let failed = self.0.failed_release.lock().unwrap_or_else(PoisonError::into_inner).take();
        failed.map_or(Ok(()), |error| Err(error.during("release")))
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
        // A release that fails is not repeated: the handle may be another thread's by then.
        self.device.note_release(unsafe { self.driver().release(self.object, self.handle) });
    }
}

//! Compiled kernels on a device.

use super::{Device, Owned, Stream};
use crate::{
    Api, Error, Result,
    driver::{Object, Shape, c_string},
};
use itstrack_hip_kernels::{Argument, Tuning, kernels, simple_copy_of, source};
use std::collections::HashMap;

/// A set of kernels, compiled and loaded.
pub struct Module {
    // Declared first, to be released before their module.
    functions: HashMap<String, Owned>,
    module: Owned,
    tuning: Tuning,
}

impl Module {
    /// Compiles every kernel of the list, tuned for `device`.
    pub fn new(device: &Device) -> Result<Module> {
        Module::with_tuning(device, device.info().tuning)
    }

    /// Compiles every kernel of the list with another tuning than the device's own.
    pub fn with_tuning(device: &Device, tuning: Tuning) -> Result<Module> {
        Module::compile(device, tuning, &source(tuning), kernels().map(|kernel| kernel.name))
    }

    /// Compiles any `source` that starts with the prelude for `tuning`, and looks up the kernels `names`.
    pub fn compile<'a>(
        device: &Device,
        tuning: Tuning,
        source: &str,
        names: impl IntoIterator<Item = &'a str>,
    ) -> Result<Module> {
        Module::look_up(device.own(Object::Module, device.driver().build_module(source)?), tuning, names)
    }

    /// Loads `code` that was compiled with `tuning`. It is trusted as the drivers are.
    pub fn load<'a>(
        device: &Device,
        tuning: Tuning,
        code: &[u8],
        names: impl IntoIterator<Item = &'a str>,
    ) -> Result<Module> {
        Module::look_up(device.own(Object::Module, device.driver().load_module(code)?), tuning, names)
    }

    fn look_up<'a>(
        module: Owned,
        tuning: Tuning,
        names: impl IntoIterator<Item = &'a str>,
    ) -> Result<Module> {
        let (device, driver) = (&module.device, module.driver());
        let mut functions = HashMap::new();
        let has_copies = device.info().api == Api::Cuda;
        let with_copy = |name| std::iter::once(name).chain(simple_copy_of(name).filter(|_| has_copies));
        for name in names.into_iter().flat_map(with_copy) {
            // SAFETY: the module is alive.
            let function = unsafe { driver.function(module.handle, &c_string(name)?)? };
            functions.insert(name.to_owned(), device.own(Object::Function, function));
        }
        Ok(Module { functions, module, tuning })
    }

    /// The kernel that does the work of `name` for a simple frame.
    pub(crate) fn for_simple_frames(&self, name: &'static str) -> &'static str {
        simple_copy_of(name).filter(|copy| self.functions.contains_key(*copy)).unwrap_or(name)
    }

    /// What it was compiled with.
    pub fn tuning(&self) -> Tuning {
        self.tuning
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        &self.module.device
    }

    /// Queues the kernel `name`, in `blocks` blocks of the tuning's size. [`crate::Queue`] is the typed way.
    ///
    /// Kernels are trusted as the drivers are: nothing here checks that one stays within its arrays.
    pub fn launch(&self, stream: &Stream, name: &str, blocks: u32, arguments: &[Argument]) -> Result<()> {
        self.launch_as(stream, name, Shape { blocks, threads: self.tuning.block }, arguments)
    }

    /// The same in blocks that may be smaller.
    pub(crate) fn launch_as(
        &self,
        stream: &Stream,
        name: &str,
        shape: Shape,
        arguments: &[Argument],
    ) -> Result<()> {
        let unknown = || Error::Unsupported(format!("the module has no kernel {name}"));
        let function = self.functions.get(name).ok_or_else(unknown)?;
        // SAFETY: the handles are alive. The kernel list makes the arguments and the signature from one entry.
        unsafe { function.driver().launch(function.peer(&stream.0), function.handle, shape, arguments) }
    }
}

//! Dead chips and hot pixels, found from files.

use crate::errors::exception;
use crate::options::Reading;
use crate::waiting::{interruptibly, pool};
use pyo3::prelude::*;
use std::path::PathBuf;

#[pyclass(frozen, module = "itstrack._native")]
pub struct FaultMaps(itstrack::FaultMaps);

#[pymethods]
impl FaultMaps {
    #[new]
    fn new(py: Python<'_>, inputs: Vec<PathBuf>, reading: &Reading) -> PyResult<FaultMaps> {
        let options = reading.0.clone();
        interruptibly(py, move |caller| {
            let wanted = inputs.iter().take_while(|_| caller.still_waits().is_ok());
            pool(0)?.install(|| itstrack::FaultMaps::find(wanted, &options)).map(FaultMaps).map_err(exception)
        })
    }

    #[getter]
    fn warnings(&self) -> Vec<String> {
        self.0.warnings().to_vec()
    }

    fn dead_chips(&self) -> Vec<u16> {
        self.0.dead_chips().collect()
    }

    fn hot_pixels(&self) -> Option<Vec<[u16; 3]>> {
        self.0.hot_pixels().map(Iterator::collect)
    }

    fn write(&self, py: Python<'_>, folder: PathBuf, overwrite: bool) -> PyResult<()> {
        py.detach(|| self.0.write(folder, overwrite)).map_err(exception)
    }
}

//! Tables on their way between Python and the library. Arrow's C stream interface copies none of their data.

use crate::errors::exception;
use crate::waiting::pool;
use arrow_array::ffi_stream::RecordBatchStreamReader;
use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_pyarrow::{FromPyArrow, PyArrowType};
use pyo3::prelude::*;
use std::path::PathBuf;

pub type Batches = Box<dyn RecordBatchReader + Send>;

/// All batches of an object that has `__arrow_c_stream__`. They are drawn on the caller's thread, since their
/// source may be Python code, or a connection that is tied to it.
pub fn batches(table: &Bound<'_, PyAny>) -> PyResult<Batches> {
    let stream = RecordBatchStreamReader::from_pyarrow_bound(table)?;
    let schema = stream.schema();
    let drawn = table.py().detach(|| {
        let mut drawn = Vec::new();
        for batch in stream {
            let has_failed = batch.is_err();
            drawn.push(batch);
            if has_failed {
                break;
            }
        }
        drawn
    });
    Ok(Box::new(RecordBatchIterator::new(drawn, schema)))
}

#[pyfunction]
pub fn read_columns(
    py: Python<'_>,
    path: PathBuf,
    whole: Vec<String>,
    real: Vec<String>,
) -> PyResult<(PyArrowType<RecordBatch>, Vec<String>)> {
    let read = || itstrack::read_columns(&path, &whole, &real).map_err(exception);
    py.detach(|| pool(1)?.install(read)).map(|(table, notices)| (PyArrowType(table), notices))
}

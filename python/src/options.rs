//! Settings and reading options, checked once and then handed around.

use crate::errors::exception;
use clap::ValueEnum;
use itstrack::{Backend, Detector, Format, ReadOptions};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use std::path::PathBuf;

type Pairs = Vec<(String, String)>;

/// One of the values that the command's flag `keyword` takes.
pub fn choice<T: ValueEnum>(keyword: &str, name: &str) -> PyResult<T> {
    T::from_str(name, true).map_err(|_| {
        let known = T::value_variants().iter().filter_map(T::to_possible_value);
        let known: Vec<String> = known.map(|value| value.get_name().to_owned()).collect();
        PyValueError::new_err(format!("{keyword} is `{name}`, but must be one of {}", known.join(", ")))
    })
}

/// Refuses a wrong name before any work is handed out.
#[pyfunction]
pub fn check_choices(backend: &str, format: &str) -> PyResult<()> {
    choice::<Backend>("backend", backend).and(choice::<Format>("format", format)).map(drop)
}

#[pyclass(frozen, module = "itstrack._native")]
pub struct Settings(pub itstrack::Settings);

#[pymethods]
impl Settings {
    #[new]
    fn new(config: Option<PathBuf>) -> PyResult<Settings> {
        let settings = config.map(itstrack::Settings::load).transpose().map_err(exception)?;
        Ok(Settings(settings.unwrap_or_default()))
    }

    #[staticmethod]
    fn from_toml(text: &str) -> PyResult<Settings> {
        itstrack::Settings::from_toml(text).map(Settings).map_err(exception)
    }

    #[getter]
    fn threads(&self) -> usize {
        self.0.threads
    }

    /// A copy with O2's string and then the assignments applied, and the warnings that they gave.
    fn changed(&self, config_key_values: &str, assignments: Pairs) -> PyResult<(Settings, Vec<String>)> {
        let mut settings = self.0.clone();
        let mut warnings = settings.set_all(config_key_values).map_err(exception)?;
        for (key, value) in &assignments {
            warnings.extend(settings.set(key, value).map_err(exception)?);
        }
        settings.validate().map_err(exception)?;
        Ok((Settings(settings), warnings))
    }

    fn to_toml(&self) -> String {
        self.0.to_toml()
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Tables {
    chips: Option<PathBuf>,
    alignment: Option<PathBuf>,
    dead_chips: Option<PathBuf>,
    hot_pixels: Option<PathBuf>,
    dictionary: Option<PathBuf>,
    patterns: Option<PathBuf>,
    field: Option<PathBuf>,
}

#[pyclass(frozen, module = "itstrack._native")]
pub struct Reading(pub ReadOptions);

#[pymethods]
impl Reading {
    #[new]
    fn new(
        detector: Option<PathBuf>,
        columns: Pairs,
        units: Option<&str>,
        only_where: Pairs,
        first_layer: u8,
        vertices: Option<PathBuf>,
    ) -> PyResult<Reading> {
        let mut options = ReadOptions::default();
        options.detector = detector.map(Detector::load).transpose().map_err(exception)?;
        options.columns = columns;
        options.units = units.map(|name| choice("units", name)).transpose()?;
        options.only_where = only_where;
        options.first_layer = first_layer;
        options.vertices = vertices;
        Ok(Reading(options))
    }

    /// A copy that also reads the tables at these paths.
    fn with_tables(&self, tables: Tables) -> Reading {
        let mut options = self.0.clone();
        Tables {
            chips: options.chips,
            alignment: options.alignment,
            dead_chips: options.dead_chips,
            hot_pixels: options.hot_pixels,
            dictionary: options.dictionary,
            patterns: options.patterns,
            field: options.field,
        } = tables;
        Reading(options)
    }
}

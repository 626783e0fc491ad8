//! Where the results of several inputs go.

use crate::base::error::{Error, Result};
use crate::input::set::COMPRESSED;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// The folder under `output` that `itstrack reco` gives each of several inputs. Two that would share one are an error.
pub fn result_folders(inputs: &[PathBuf], output: &Path) -> Result<Vec<PathBuf>> {
    let folders: Vec<PathBuf> = inputs.iter().map(|input| output.join(name_of(input))).collect();
    let mut taken = HashMap::new();
    for (input, folder) in inputs.iter().zip(&folders) {
        if let Some(other) = taken.insert(folder, input) {
            let (other, input, folder) = (other.display(), input.display(), folder.display());
            return Err(Error::Settings(format!(
                "{other} and {input} would both be written to {folder}; run them apart, or rename one"
            )));
        }
    }
    Ok(folders)
}

/// A folder's name, or a file's without its endings. A file called `clusters` goes by its folder.
fn name_of(input: &Path) -> PathBuf {
    let resolved = || input.canonicalize().unwrap_or_default();
    let mut path =
        if input.file_name().is_some() { std::path::absolute(input).unwrap_or_default() } else { resolved() };
    if !path.is_dir() {
        if path.extension().is_some_and(|ending| COMPRESSED.iter().any(|known| ending == *known)) {
            path.set_extension("");
        }
        path.set_extension("");
        if path.ends_with("clusters") {
            path.pop();
        }
    }
    path.file_name().map_or("input".into(), PathBuf::from)
}

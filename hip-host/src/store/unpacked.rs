//! A bundle taken apart: a folder with a manifest and a file for each code object.

use super::bundle::{Bundle, BundleError, CodeObject, FORMAT_VERSION, Problem};
use super::recipe::Recipe;
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::{Component, Path};

const MANIFEST: &str = "manifest.json";

/// It has no sizes or checksums, since packing computes them.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    format_version: u32,
    objects: Vec<Listed>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Listed {
    file: String,
    recipe: Recipe,
    kernels: Vec<String>,
}

impl Bundle {
    /// The name and the contents of each code object's file, and of the manifest.
    pub fn unpack(&self) -> Vec<(String, Vec<u8>)> {
        let mut files = Vec::new();
        let mut objects = Vec::new();
        for (number, CodeObject { recipe, kernels, code }) in self.objects.iter().enumerate() {
            let extension = match &recipe.architecture {
                name if name.starts_with("gfx") => "hsaco",
                name if name.starts_with("sm_") => "cubin",
                _ => "bin",
            };
            // The name is made here, so nothing in the bundle can lead out of the folder.
            let file = format!("{number}-{}.{extension}", recipe.file_stem());
            files.push((file.clone(), code.clone()));
            objects.push(Listed { file, recipe: recipe.clone(), kernels: kernels.clone() });
        }
        let manifest = Manifest { format_version: FORMAT_VERSION, objects };
        let text = serde_json::to_string_pretty(&manifest).expect("strings and numbers always serialise");
        files.push((MANIFEST.to_owned(), (text + "\n").into_bytes()));
        files
    }

    /// Reads the files of [`Bundle::unpack`], whether or not they have been edited since.
    pub fn pack(folder: &Path) -> Result<Bundle, BundleError> {
        let path = folder.join(MANIFEST);
        let text = fs::read(&path).map_err(BundleError::at(&path))?;
        let manifest: Manifest =
            serde_json::from_slice(&text).map_err(|error| wrong(&path, error.to_string()))?;
        if manifest.format_version != FORMAT_VERSION {
            return Err(BundleError::at(&path)(Problem::Version(manifest.format_version)));
        }
        let mut objects = Vec::new();
        for Listed { file, recipe, kernels } in manifest.objects {
            let code_path = folder.join(&file);
            let is_plain_name =
                matches!(Path::new(&file).components().collect::<Vec<_>>()[..], [Component::Normal(_)]);
            // A link could lead anywhere.
            if !is_plain_name
                || !fs::symlink_metadata(&code_path).map_err(BundleError::at(&code_path))?.is_file()
            {
                return Err(wrong(&path, format!("{file:?} must name a plain file beside the manifest")));
            }
            let code = fs::read(&code_path).map_err(BundleError::at(&code_path))?;
            objects.push(CodeObject { recipe, kernels, code });
        }
        Ok(Bundle { objects })
    }
}

fn wrong(path: &Path, reason: String) -> BundleError {
    BundleError::at(path)(Problem::Manifest(reason))
}

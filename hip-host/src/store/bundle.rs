//! The file that holds compiled kernels. `docs/backends.md` gives the format. A cache entry is such a file too.

use super::recipe::{Digest, Recipe};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// What every bundle starts with.
pub const MAGIC: &str = "ITSKERN\n";
/// The version of the bundle format, and of the manifest of an unpacked bundle.
pub const FORMAT_VERSION: u32 = 1;
/// The header's fields; its checksum follows them.
const FIELDS_SIZE: usize = 24;
const HEADER_SIZE: usize = FIELDS_SIZE + 32;
/// Code objects start at a page, as in the bundles of clang.
const ALIGNMENT: usize = 4096;

/// Why a bundle cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct BundleError {
    /// The file at fault.
    pub path: PathBuf,
    /// What is wrong with it.
    pub problem: Problem,
}

/// What is wrong with a bundle.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is not a kernel bundle; `itstrack kernels build` makes one")]
    Foreign,
    #[error("its format is version {0}, and this program reads version {FORMAT_VERSION}")]
    Version(u32),
    #[error("it is damaged: {0}")]
    Damaged(String),
    #[error("{0}")]
    Manifest(String),
}

impl BundleError {
    pub(super) fn at<P: Into<Problem>>(path: &Path) -> impl FnOnce(P) -> BundleError {
        move |problem| BundleError { path: path.to_owned(), problem: problem.into() }
    }
}

/// The kernels, compiled for one architecture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeObject {
    /// What it was made from.
    pub recipe: Recipe,
    /// The kernels in it.
    pub kernels: Vec<String>,
    /// What the driver loads.
    pub code: Vec<u8>,
}

impl CodeObject {
    /// Why no driver should be given the code, which someone may have swapped for their own.
    /// OpenCL's binaries are in each driver's own format, so only that driver can tell.
    pub fn flaw(&self) -> Option<String> {
        let architecture = &self.recipe.architecture;
        if architecture.starts_with("opencl:") && !self.code.is_empty() {
            return None;
        }
        let Some(stated) = super::resources(&self.code) else {
            return Some(format!("its {architecture} is not a code object"));
        };
        let missing = self.kernels.iter().find(|&name| stated.iter().all(|found| found.kernel != *name))?;
        Some(format!("its {architecture} lacks the kernel {missing}"))
    }
}

/// Code objects, each of which has passed its checksum.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bundle {
    /// In the order of the file.
    pub objects: Vec<CodeObject>,
}

/// A code object's entry in the index.
#[derive(Serialize, Deserialize)]
struct Entry {
    recipe: Recipe,
    kernels: Vec<String>,
    /// From the start of the first code object.
    offset: usize,
    size: usize,
    padded_size: usize,
    sha256: Digest,
}

impl Bundle {
    /// Reads and checks a file.
    pub fn read(path: &Path) -> Result<Bundle, BundleError> {
        File::open(path).map_err(Problem::Io).and_then(Bundle::read_from).map_err(BundleError::at(path))
    }

    /// Reads no more than the header promises, and reserves no more than it has read.
    pub fn read_from(mut reader: impl Read) -> Result<Bundle, Problem> {
        let mut bytes = Vec::new();
        reader.by_ref().take(HEADER_SIZE as u64).read_to_end(&mut bytes)?;
        let (index_size, file_size) = sizes(&bytes)?;
        reader
            .take(file_size.saturating_add(1).saturating_sub(HEADER_SIZE as u64))
            .read_to_end(&mut bytes)?;
        if bytes.len() as u64 != file_size {
            let relation = if (bytes.len() as u64) < file_size { "shorter" } else { "longer" };
            return damaged(format!("it is {relation} than the {file_size} bytes that its header gives"));
        }

        let index = bytes[HEADER_SIZE..].get(..index_size);
        let Some(index) = index.filter(|index| checksum(&bytes, index) == bytes[FIELDS_SIZE..HEADER_SIZE])
        else {
            return damaged("its header and index fail their checksum");
        };
        let entries: Vec<Entry> =
            serde_json::from_slice(index).or_else(|error| damaged(format!("its index is wrong: {error}")))?;

        // Each object is taken off the front of the rest, so no index can make them overlap and multiply.
        let mut rest =
            bytes.get((HEADER_SIZE + index_size).next_multiple_of(ALIGNMENT)..).unwrap_or_default();
        let mut bundle = Bundle::default();
        for Entry { recipe, kernels, size, sha256, .. } in entries {
            let Some(code) = rest.get(..size).filter(|code| Digest::of(code) == sha256) else {
                return damaged(format!("the code for {} fails its checksum", recipe.architecture));
            };
            rest = rest.get(size.next_multiple_of(ALIGNMENT)..).unwrap_or_default();
            bundle.objects.push(CodeObject { recipe, kernels, code: code.to_vec() });
        }
        // The same contents have only one file, and this covers the bytes that no checksum does.
        if bundle.to_bytes() != bytes {
            return damaged("its padding is not zero, or its index does not describe its layout");
        }
        Ok(bundle)
    }

    /// The file's contents.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut code = Vec::new();
        let mut entries = Vec::new();
        for object in &self.objects {
            let (offset, size) = (code.len(), object.code.len());
            code.extend(&object.code);
            pad(&mut code);
            entries.push(Entry {
                recipe: object.recipe.clone(),
                kernels: object.kernels.clone(),
                offset,
                size,
                padded_size: code.len() - offset,
                sha256: Digest::of(&object.code),
            });
        }
        let index = serde_json::to_vec(&entries).expect("strings and numbers always serialise");
        let file_size = (HEADER_SIZE + index.len()).next_multiple_of(ALIGNMENT) + code.len();

        let mut bytes = MAGIC.as_bytes().to_vec();
        bytes.extend(FORMAT_VERSION.to_le_bytes());
        bytes.extend((index.len() as u32).to_le_bytes());
        bytes.extend((file_size as u64).to_le_bytes());
        bytes.extend(checksum(&bytes, &index));
        bytes.extend(index);
        pad(&mut bytes);
        bytes.extend(code);
        bytes
    }
}

/// The sizes of the index and of the file, as the header gives them.
fn sizes(header: &[u8]) -> Result<(usize, u64), Problem> {
    if !header.iter().zip(MAGIC.as_bytes()).all(|(found, expected)| found == expected) {
        return Err(Problem::Foreign);
    }
    if header.len() < HEADER_SIZE {
        return damaged(format!("it ends after {} bytes, inside its header", header.len()));
    }
    let number = |start: usize, size: usize| {
        header[start..start + size].iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
    };
    match number(8, 4) as u32 {
        FORMAT_VERSION => Ok((number(12, 4) as usize, number(16, 8))),
        version => Err(Problem::Version(version)),
    }
}

fn checksum(header: &[u8], index: &[u8]) -> [u8; 32] {
    Digest::of([&header[..FIELDS_SIZE], index].concat()).0
}

fn pad(bytes: &mut Vec<u8>) {
    bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
}

fn damaged<T>(reason: impl Into<String>) -> Result<T, Problem> {
    Err(Problem::Damaged(reason.into()))
}

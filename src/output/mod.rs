//! Storing a reconstruction.

mod artefacts;
pub(crate) mod encode;
pub(crate) mod folder;
pub(crate) mod naming;
pub(crate) mod resume;
pub(crate) mod run;
pub(crate) mod tables;

use crate::artefacts::TABLES;
use crate::error::Result;
use crate::reconstruction::Reconstruction;
use folder::Folder;
use std::path::Path;

/// The key under which a Parquet file's metadata hold its format version.
pub(crate) const VERSION_KEY: &str = "itstrack.format_version";

/// Every file that a result without artefacts may have. Without the first, which is written last, it is not whole.
const RESULT_FILES: &[&str] =
    &["run.json", "tracks.parquet", "vertices.parquet", "tracks.csv", "vertices.csv"];

/// The format of the tables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Format {
    /// Typed, compact and quick.
    #[default]
    Parquet,
    /// Text, with the digits that give each float back exactly.
    Csv,
}

impl Format {
    fn file_name(self, stem: &str) -> String {
        format!("{stem}.{}", if self == Format::Csv { "csv" } else { "parquet" })
    }
}

/// How a reconstruction is stored.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WriteOptions {
    /// The format of the tables.
    pub format: Format,
    /// Whether an earlier result in the folder may be replaced.
    pub overwrite: bool,
}

impl WriteOptions {
    /// Says now, before the work is done, whether a result of `input` could be stored in `folder`.
    pub(crate) fn check(&self, folder: &Path, input: Option<&Path>) -> Result<()> {
        folder::check(folder, RESULT_FILES, self.overwrite, input)
    }
}

impl Reconstruction {
    /// Writes `tracks`, `vertices` and `run.json` into `folder`, with any artefacts, whole or not at all.
    pub fn write(&self, folder: impl AsRef<Path>, options: &WriteOptions) -> Result<()> {
        let kept = TABLES.iter().filter(|_| self.artefacts.is_some());
        let kept: Vec<String> = kept.map(|stem| options.format.file_name(stem)).collect();
        // An earlier result's artefacts go with it. Other files of such names are the user's.
        let earlier = run::read(folder.as_ref()).ok().flatten();
        let earlier = TABLES.iter().filter_map(|stem| run::artefact(earlier.as_ref()?, stem));
        let names = RESULT_FILES.iter().copied().chain(earlier).chain(kept.iter().map(String::as_str));
        let names: Vec<&str> = names.collect();
        folder::check(folder.as_ref(), &names, options.overwrite, self.labels.origin.file.as_deref())?;

        let mut folder = Folder::begin(folder.as_ref(), &names)?;
        if let Some(all) = &self.artefacts {
            for stem in TABLES {
                folder.add_table(stem, &artefacts::table(self, all, stem), options.format)?;
            }
        }
        folder.add_table("tracks", &tables::tracks(self), options.format)?;
        folder.add_table("vertices", &tables::vertices(self), options.format)?;
        let record = run::record(self, &kept, folder.checksums());
        folder.add_text("run.json", &format!("{record:#}\n"))?;
        folder.commit()
    }
}

//! An input's files, and what its `set.json` says.

use crate::base::error::{Error, Result};
use crate::base::stored;
use crate::clusters::{Clusters, Conditions, ROF_LENGTH};
use crate::geometry::detector::Detector;
use crate::table::parts;
use serde::Deserialize;
use std::path::{Path, PathBuf};

/// The endings under which a table is looked for in a folder, in order, and those that text may have after its own.
const ENDINGS: [&str; 5] = ["parquet", "arrow", "feather", "csv", "tsv"];
pub const COMPRESSED: [&str; 6] = ["gz", "zst", "bz2", "xz", "lz4", "zip"];

/// The table called `stem` in `folder`, in whichever format.
pub fn find_table(folder: &Path, stem: &str) -> Option<PathBuf> {
    let compressed = COMPRESSED.iter().flat_map(|codec| ["csv", "tsv"].map(|text| format!("{text}.{codec}")));
    let endings = ENDINGS.map(String::from).into_iter().chain(compressed);
    endings.map(|ending| folder.join(format!("{stem}.{ending}"))).find(|path| path.exists())
}

/// As [`find_table`], for one that must be there.
pub fn require_table(folder: &Path, stem: &str) -> Result<PathBuf> {
    std::fs::metadata(folder).map_err(Error::io(folder))?;
    find_table(folder, stem).ok_or_else(|| {
        Error::Input(format!("{}: there is no {stem}.parquet or {stem}.csv in it", folder.display()))
    })
}

/// The files of an input, as far as they can be found.
pub fn files_of(input: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    Set::locate(input).into_iter().flat_map(|set| set.files())
}

/// The keys of `set.json` that matter here. It may have others.
#[derive(Default, Deserialize)]
struct Facts {
    detector: Option<PathBuf>,
    rofs: Option<u64>,
    rof_length_ns: Option<f64>,
    bz_tesla: Option<f64>,
    beam_x: Option<f64>,
    beam_y: Option<f64>,
}

pub struct Set {
    pub clusters: PathBuf,
    folder: PathBuf,
    facts: Facts,
}

impl Set {
    pub fn locate(input: &Path) -> Result<Set> {
        if !input.is_dir() {
            return Ok(Set { clusters: input.to_owned(), folder: PathBuf::new(), facts: Facts::default() });
        }
        let mut set = Set {
            clusters: match require_table(input, "clusters")
                .or_else(|lack| find_table(input, "pixels").ok_or(lack))
            {
                Err(_) if !parts::list(input)?.is_empty() => input.to_owned(),
                found => found?,
            },
            folder: input.to_owned(),
            facts: Facts::default(),
        };
        let path = input.join("set.json");
        if path.exists() {
            let text = stored::read_text(&path)?;
            // Before the other keys, whose form a newer version may have changed.
            let all: serde_json::Value = serde_json::from_str(&text).map_err(|error| set.fault(error))?;
            all["format_version"]
                .as_i64()
                .map_or(Ok(()), stored::check_version)
                .map_err(|error| set.fault(error))?;
            let facts = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(&text));
            set.facts = facts.map_err(|error| set.fault(error))?;
        }
        Ok(set)
    }

    /// The table called `stem`, if the input is a folder that has one.
    pub fn table(&self, stem: &str) -> Option<PathBuf> {
        find_table(&self.folder, stem).filter(|_| !self.folder.as_os_str().is_empty())
    }

    /// The cluster file, and those that may go with it.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let home = self.clusters.parent().unwrap_or(Path::new(""));
        let others = ["clusters", "pixels", "particles", "collisions", "chips", "dead_chips", "hot_pixels"]
            .map(|stem| find_table(home, stem));
        let detector = self.facts.detector.as_ref().map(|name| self.folder.join(name));
        let parts = parts::list(&self.clusters).into_iter().flatten().map(|part| self.clusters.join(part));
        [self.clusters.clone(), home.join("set.json"), self.clusters.join("set.json")]
            .into_iter()
            .chain(parts.collect::<Vec<_>>())
            .chain(detector)
            .chain(others.into_iter().flatten())
    }

    fn fault(&self, problem: impl std::fmt::Display) -> Error {
        Error::Input(format!("{}: {problem}", self.folder.join("set.json").display()))
    }

    /// What `set.json` says, but for the detector and the readout frames' length, which the settings record.
    pub fn facts(&self) -> serde_json::Value {
        let Facts { rofs, bz_tesla, beam_x, beam_y, .. } = self.facts;
        serde_json::json!({ "rofs": rofs, "bz_tesla": bz_tesla, "beam_x": beam_x, "beam_y": beam_y })
    }

    pub fn detector(&self) -> Result<Detector> {
        match &self.facts.detector {
            Some(name) => Detector::load_from(&self.folder, name).map_err(|error| self.fault(error)),
            None => Ok(Detector::default()),
        }
    }

    pub fn conditions(&self) -> Result<Conditions> {
        let Facts { bz_tesla: bz, beam_x, beam_y, .. } = self.facts;
        if beam_x.is_some() != beam_y.is_some() {
            return Err(self.fault("give both beam_x and beam_y, or neither"));
        }
        bz.map_or(Ok(()), Conditions::check_field).map_err(|problem| self.fault(problem))?;
        // Other programs write 0 for a length that they do not know.
        let rof_length_ns = self.facts.rof_length_ns.filter(|length| ROF_LENGTH.contains(length));
        Ok(Conditions {
            bz,
            rof_length_ns,
            beam: beam_x.zip(beam_y).map(Into::into),
            ..Conditions::default()
        })
    }

    /// Attaches what is known to the clusters that were read.
    pub fn describe(&self, mut clusters: Clusters) -> Result<Clusters> {
        clusters.conditions = self.conditions()?;
        clusters.origin.inputs = clusters.origin.inputs.and(self.files());
        clusters.origin.rofs = self.facts.rofs;
        clusters.origin.file = Some(self.clusters.clone());
        Ok(clusters)
    }
}

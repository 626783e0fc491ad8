//! Every choice that changes a reconstruction, in one typed and validated structure.
//!
//! To add a setting, declare it below, hand it to the back ends in `plan.rs`, and add its row to
//! `docs/settings.md`. Files, `--set`, validation and `run.json` follow from the declaration.

mod assign;
mod multiplicity;
mod o2;
mod passes;
mod plan;

pub use passes::{Pass, Pointing, Seeding};
pub(crate) use plan::{INNER_BARREL_RADIUS, layer_order};

use crate::base::error::{Error, Result};
use crate::base::stored::{self, FORMAT_VERSION, check_range};
use crate::clusters::ROF_LENGTH;
use crate::geometry::detector::{Detector, MAX_FIELD};
use itstrack_core::plan::DEFAULT_MAX_WORK;
use serde::{Deserialize, Serialize};
use std::fmt::Write;
use std::ops::RangeInclusive;
use std::path::Path;
use toml::Value;

/// What a setting's declaration says of it.
struct Declaration {
    key: &'static str,
    meaning: &'static str,
    /// The unit and range of the numbers in its value.
    numbers: Option<(&'static str, RangeInclusive<f64>)>,
}

macro_rules! settings {
    ($(#[doc = $meaning:literal] $key:ident: $type:ty = $default:expr $(, $unit:literal in $range:expr)?;)*) => {
        /// What to reconstruct, and how. Start from [`Settings::default`] or [`Settings::load`].
        ///
        /// Lengths are in cm, momenta in GeV/c, masses in GeV/c² and the field in T.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct Settings {
            $(#[doc = $meaning] pub $key: $type,)*
        }

        impl Default for Settings {
            fn default() -> Settings {
                Settings { $($key: $default,)* }
            }
        }

        const DECLARATIONS: &[Declaration] = &[$(Declaration {
            key: stringify!($key),
            meaning: $meaning.trim_ascii(),
            numbers: settings!(@optional $(($unit, $range))?),
        },)*];
    };
    (@optional) => { None };
    (@optional $value:expr) => { Some($value) };
}

const COUNT: RangeInclusive<f64> = 0.0..=u32::MAX as f64;
const PT: RangeInclusive<f64> = 0.01..=1000.0;
const MASS: RangeInclusive<f64> = 0.0005..=10.0;
const FACTOR: RangeInclusive<f64> = 0.001..=1000.0;
/// O2 takes any number below 0 for no limit.
const MULTIPLICITY: RangeInclusive<f64> = -1e12..=1e12;
pub(crate) const WINDOW: RangeInclusive<f64> = 0.5..=10.0;

settings! {
    /// The preset from which the passes and the systematic errors follow.
    mode: Mode = Mode::Async;
    /// The field along z, signed; 0 gives straight tracks. Unset, it is the input's, or else the detector's.
    bz: Option<f64> = None, "T" in -MAX_FIELD..=MAX_FIELD;
    /// The beam's x and y. Unset, it is the input's, or else estimated.
    beam: Option<[f64; 2]> = None, "cm" in -100.0..=100.0;
    /// Estimate the beam position even if one is given.
    estimate_beam: bool = false;
    /// The standard deviation of the collisions in x and in y. Unset, it is the detector's, or more if the tracks show that.
    beam_width: Option<f64> = None, "cm" in 1e-5..=1.0;
    /// Collisions lie within this distance of z = 0. Unset, it is the detector's, or more if the tracks show that.
    luminous_half_length: Option<f64> = None, "cm" in 0.01..=1000.0;
    /// The least transverse momentum sought. Unset, it is that of the loosest pass.
    min_pt: Option<f64> = None, "GeV/c" in PT;
    /// Multiplies every seeding's least transverse momentum, as O2's `minPt` does.
    min_pt_factor: Option<f64> = None, "" in FACTOR;
    /// The half width of every search window, in standard deviations. Unset, each seeding has its own.
    window: Option<f64> = None, "σ" in WINDOW;
    /// Multiplies every search window, as O2's `nSigmaCut` does.
    window_factor: Option<f64> = None, "" in FACTOR;
    /// Look for clusters on the layers that a road skips, and on those outside it.
    follower: bool = true;
    /// Added in quadrature to the resolution across the beam, for all layers or for each; -1 is the mode's.
    systematic_error_rphi: PerLayer = PerLayer::All(-1.0), "cm" in -1.0..=1.0;
    /// The same along the beam.
    systematic_error_z: PerLayer = PerLayer::All(-1.0), "cm" in -1.0..=1.0;
    /// Seed tracks from one wide, fixed vertex in every readout frame, in place of the vertexer's.
    diamond: bool = false;
    /// The diamond's x, y and z. Unset, it is on the beam line at z = 0.
    diamond_position: Option<[f64; 3]> = None, "cm" in -100.0..=100.0;
    /// The diamond's standard deviations in x, y and z.
    diamond_width: [f64; 3] = [0.05, 0.05, 6.0], "cm" in 1e-4..=100.0;
    /// Above 0, repeated clusters are merged, and a track's clusters may be this many readout frames apart.
    delta_rof: u32 = 0, "" in 0.0..=4.0;
    /// What a delta_rof of 0 stands for with pixels and compact clusters. Unset, it is 1; --set delta_rof=0 sets it to 0.
    pixel_delta_rof: Option<u32> = None, "" in 0.0..=4.0;
    /// The length of a readout frame, with which a hit's repeats narrow its time. Unset, it is the input's.
    rof_length_ns: Option<f64> = None, "ns" in ROF_LENGTH;
    /// The longest time from a collision until the pixels that it has fired go off.
    pulse_length_ns: f64 = 13000.0, "ns" in 0.0..=1e9;
    /// How many of its clusters a track may share with better tracks.
    shared_clusters: u32 = 0, "" in 0.0..=2.0;
    /// Also make tracks of three inner clusters and a vertex.
    short_primaries: bool = false;
    /// Tracks also take their further clusters where sensors overlap, and the result lists all hits.
    hits: bool = false;
    /// Also find displaced tracks, and the decays and conversions that they come from.
    v0: bool = false;
    /// The mass that the final fit assumes.
    fit_mass: f64 = 0.13957, "GeV/c²" in MASS;
    /// The size of the charge that the final fit assumes.
    fit_charge: u32 = 1, "" in 1.0..=8.0;
    /// Readout frames with fewer clusters are skipped.
    min_rof_clusters: u32 = 0, "" in COUNT;
    /// Readout frames with more clusters are skipped.
    max_rof_clusters: Option<u32> = None, "" in COUNT;
    /// No track is seeded from a vertex with fewer contributors.
    min_vertex_contributors: u32 = 0, "" in COUNT;
    /// No track is seeded from a vertex with more contributors.
    max_vertex_contributors: Option<u32> = None, "" in COUNT;
    /// O2's `cutMultClusLow`: readout frames with fewer particles, by O2's estimate, are skipped. Unset, it is 0.
    min_rof_multiplicity: Option<f64> = None, "" in MULTIPLICITY;
    /// O2's `cutMultClusHigh`: those with more are skipped. Neither applies unless this is above 0, and that 0 or more.
    max_rof_multiplicity: Option<f64> = None, "" in MULTIPLICITY;
    /// O2's `accCorr`: the clusters that the estimate expects of a particle, for all layers or for each; -1 is O2's.
    multiplicity_acceptance: Option<PerLayer> = None, "" in -1.0..=100.0;
    /// O2's `cutMultVtxLow`: as `min_vertex_contributors`, but only together with the next.
    min_vertex_multiplicity: Option<f64> = None, "" in MULTIPLICITY;
    /// O2's `cutMultVtxHigh`: as `max_vertex_contributors`. Neither applies unless this is above 0, and that 0 or more.
    max_vertex_multiplicity: Option<f64> = None, "" in MULTIPLICITY;
    /// Leave the covariances and the outer state out of the table of tracks, which is then less than half the size.
    slim_tracks: bool = false;
    /// The most work for one readout frame, in millions of clusters looked at. One that needs more is cut short.
    work_limit: f64 = DEFAULT_MAX_WORK as f64 / 1e6, "" in 0.001..=1e9;
    /// The most working memory, as a number or as a size such as "128M". Unset, it follows what is free. It changes no result.
    max_memory: Option<u64> = None, "bytes" in 0.0..=1e15;
    /// The CPU back end's threads; 0 is one for each core. It changes no result.
    threads: usize = 0, "" in 0.0..=1024.0;
    /// The rounds of tracking, in order. Unset, they follow from the mode and the detector.
    passes: Option<Vec<Pass>> = None;
}

/// A preset of passes and errors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Mode {
    /// Everything that can be found, slow particles and secondaries included.
    Async,
    /// The faster primaries, quickly, as during data taking.
    Sync,
    /// As async, with errors of 100 µm on the inner layers and 300 µm on the outer ones.
    #[serde(alias = "sync_misaligned")]
    #[value(alias = "sync_misaligned")]
    SyncMisaligned,
    /// Tracks that point nowhere, and no vertices.
    Cosmics,
}

/// A number that may differ from layer to layer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number, or a list with a number for each layer")]
#[non_exhaustive]
pub enum PerLayer {
    /// The same on every layer.
    All(f64),
    /// From the innermost layer on. Layers beyond the end of the list keep their default.
    Each(Vec<f64>),
}

impl Settings {
    /// The settings in a TOML file. Those that it leaves out keep their default.
    pub fn load(path: impl AsRef<Path>) -> Result<Settings> {
        let path = path.as_ref();
        Settings::from_toml(&stored::read_text(path)?)
            .map_err(|error| Error::Settings(format!("{}: {error}", path.display())))
    }

    /// The settings in the text of a TOML file.
    pub fn from_toml(text: &str) -> Result<Settings> {
        stored::parse_toml(text).and_then(Settings::from_table).map_err(Error::Settings)
    }

    /// A commented TOML file that [`Settings::from_toml`] reads back.
    pub fn to_toml(&self) -> String {
        let mut table = self.to_table();
        let mut text = format!("format_version = {FORMAT_VERSION}\n");
        for Declaration { key, meaning, numbers } in DECLARATIONS {
            let unit = numbers.as_ref().map(|(unit, _)| *unit).filter(|unit| !unit.is_empty());
            let unit = unit.map_or(String::new(), |unit| format!(" ({unit})"));
            let line = match (table.remove(*key), &self.passes) {
                (Some(_), Some(passes)) if *key == "passes" => passes::to_toml(passes),
                (Some(value), _) => format!("{key} = {value}\n"),
                (None, _) => format!("# {key} is unset\n"),
            };
            let _ = write!(text, "\n# {meaning}{unit}\n{line}");
        }
        text
    }

    /// Checks what can be checked without a detector. [`crate::Tracker::new`] calls it.
    pub fn validate(&self) -> Result<()> {
        self.check_each().and_then(|()| self.check_together()).map_err(Error::Settings)
    }

    /// The same settings, with all that follows from the mode and from `detector` written out.
    pub fn expanded(&self, detector: &Detector) -> Result<Settings> {
        self.validate()?;
        plan::expand(self, detector).map_err(Error::Settings)
    }

    fn to_table(&self) -> toml::Table {
        // Only a whole number beyond 2⁶³ has no TOML form, and any that is too large is refused alike.
        let threads = self.threads.min(u32::MAX as usize);
        let max_memory = self.max_memory.map(|bytes| bytes.min(i64::MAX as u64));
        let storable = Settings { threads, max_memory, ..self.clone() };
        toml::Table::try_from(storable).expect("settings are plain data")
    }

    fn from_table(mut table: toml::Table) -> Result<Settings, String> {
        table.keys().try_for_each(|key| assign::check_key(key))?;
        if let Some(Value::String(size)) = table.get("max_memory") {
            let bytes = parse_size(size).map_err(|problem| format!("max_memory: {problem}"))?;
            table.insert("max_memory".into(), Value::Integer(bytes.try_into().unwrap_or(i64::MAX)));
        }
        let settings: Settings = stored::typed(table)?;
        settings.check_each()?;
        Ok(settings)
    }

    fn check_each(&self) -> Result<(), String> {
        let table = self.to_table();
        for Declaration { key, numbers, .. } in DECLARATIONS {
            let (Some(value), Some((unit, range))) = (table.get(*key), numbers) else { continue };
            for element in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
                check_range(key, as_number(element).unwrap_or(f64::NAN), range, unit)?;
            }
        }
        self.passes.as_deref().map_or(Ok(()), passes::validate)
    }

    fn check_together(&self) -> Result<(), String> {
        for (name, least, most) in [
            ("rof_clusters", self.min_rof_clusters, self.max_rof_clusters),
            ("vertex_contributors", self.min_vertex_contributors, self.max_vertex_contributors),
        ] {
            if let Some(most) = most.filter(|&most| most < least) {
                return Err(format!("min_{name} ({least}) is above max_{name} ({most})"));
            }
        }
        Ok(())
    }
}

/// The bytes in a size such as `128M`, `1.5 GB` or `4GiB`.
pub(crate) fn parse_size(text: &str) -> Result<u64, String> {
    let size = text.trim().parse::<bytesize::ByteSize>();
    size.map(|size| size.as_u64()).map_err(|_| format!("`{text}` is not a size such as 128M, 1.5G or 4GiB"))
}

fn as_number(value: &Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|whole| whole as f64))
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::ValueEnum;

    #[test]
    fn the_manual_gives_every_setting_with_its_unit_and_default() {
        let manual = include_str!("../../docs/settings.md");
        let defaults = Settings::default().to_table();
        for Declaration { key, numbers, .. } in DECLARATIONS {
            let unit = numbers.as_ref().map_or("", |(unit, _)| unit);
            let default = defaults.get(*key).map_or("unset".into(), |value| format!("`{value}`"));
            let row = format!("| `{key}` | {unit} | {default} |").replace("  ", " ");
            assert!(manual.contains(&row), "docs/settings.md lacks the row {row}");
        }
    }

    #[test]
    fn printed_settings_read_back_in_every_mode() {
        for &mode in Mode::value_variants() {
            let short = Settings { mode, bz: Some(-0.2), short_primaries: true, ..Settings::default() };
            for settings in [short.expanded(&Detector::default()).unwrap(), short] {
                assert_eq!(Settings::from_toml(&settings.to_toml()).unwrap(), settings);
            }
        }
    }
}

//! Passes as users write them, and their translation to and from the back ends' form.

use super::{MASS, PT, WINDOW};
use crate::base::stored::check_range;
use itstrack_core::config::{self, POINTS_TO_BEAM, POINTS_TO_NOTHING, POINTS_TO_VERTEX};
use itstrack_core::data::{MAX_BRANCHES, MAX_HITS, MAX_LAYERS, MAX_PASSES, MAX_SEEDINGS};
use itstrack_core::plan::{self, DEFAULT_SEEDING};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

/// One round of tracking on the clusters still unused. The candidates of all its seedings compete.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Pass {
    /// Whether the vertices are first found again, from the tracks so far.
    pub refresh_vertices: bool,
    /// Whether its tracks may share their first clusters with earlier ones, in order to make a conversion.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub share_first_clusters: bool,
    /// The ways in which it starts tracks.
    pub seedings: Vec<Seeding>,
}

/// Declares the numbers of a seeding, each named as in `core`, with its unit and range.
macro_rules! seeding {
    ($(#[doc = $meaning:literal] $key:ident: $type:ty, $unit:literal in $range:expr;)*) => {
        /// One way to start tracks, and what is asked of them.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct Seeding {
            /// The layers of its roads, ascending: two or more, and three if it points to nothing.
            pub layers: Vec<u32>,
            /// Where its tracks come from.
            pub pointing: Pointing,
            $(#[doc = $meaning] pub $key: $type,)*
        }

        impl Seeding {
            fn check_numbers(&self) -> Result<(), String> {
                $(check_range(stringify!($key), self.$key.into(), &$range, $unit)?;)*
                Ok(())
            }

            fn to_core(&self) -> config::Seeding {
                let set: u64 = self.layers.iter().map(|layer| 1 << layer).sum();
                let (layers, more_layers) = (set as u32, (set >> 32) as u32);
                config::Seeding { layers, more_layers, pointing: self.pointing as u32, $($key: self.$key as _,)* }
            }

            fn from_core(seeding: &config::Seeding) -> Seeding {
                let set = u64::from(seeding.more_layers) << 32 | u64::from(seeding.layers);
                Seeding {
                    layers: (0..MAX_LAYERS as u32).filter(|layer| set >> layer & 1 == 1).collect(),
                    pointing: Pointing::from_core(seeding.pointing),
                    $($key: crate::base::numbers::as_typed(seeding.$key as f32) as _,)*
                }
            }
        }
    };
}

const ETA: RangeInclusive<f64> = -config::ANY_ETA as f64..=config::ANY_ETA as f64;
const SCORE: RangeInclusive<f64> = -1e6..=1e6;

seeding! {
    /// The least transverse momentum.
    min_pt: f64, "GeV/c" in PT;
    /// The least pseudorapidity of its outermost cluster, seen from z = 0.
    min_eta: f64, "" in ETA;
    /// The greatest.
    max_eta: f64, "" in ETA;
    /// The mass from which scattering and energy loss follow.
    mass: f64, "GeV/c²" in MASS;
    /// The least number of clusters.
    min_length: u32, "" in 3.0..=MAX_HITS as f64;
    /// The most layers that a track may cross without a cluster.
    max_holes: u32, "" in 0.0..=MAX_HITS as f64;
    /// How far across the beam a track may miss what it points to: a standard deviation, or else a limit.
    impact_xy: f64, "cm" in 0.0..=1000.0;
    /// The same along the beam; for tracks that point to nothing, beyond the luminous region.
    impact_z: f64, "cm" in 0.0..=1000.0;
    /// The half width of its search windows, in standard deviations.
    window: f64, "σ" in WINDOW;
    /// The most ways in which a track is continued on one layer.
    branches: u32, "" in 1.0..=MAX_BRANCHES as f64;
    /// The share of all particles that are of the kind it looks for.
    abundance: f64, "" in 1e-9..=1.0;
    /// The least score of a road. A score is the log-odds of a particle against a coincidence.
    min_road_score: f64, "" in SCORE;
    /// The least score of a finished candidate.
    min_score: f64, "" in SCORE;
    /// How much more a track needs if it is not the daughter of a selected V0.
    lone_margin: f64, "" in 0.0..=1e6;
    /// It skips the readout frames that have more clusters on its outermost layer; 0 for no limit.
    max_clusters: u32, "" in 0.0..=1e7;
}

/// Where the tracks of a seeding come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[repr(u32)]
pub enum Pointing {
    /// A vertex of their readout frame.
    Vertex = POINTS_TO_VERTEX,
    /// Anywhere on the beam line.
    Beam = POINTS_TO_BEAM,
    /// Anywhere.
    Nothing = POINTS_TO_NOTHING,
}

impl Pointing {
    fn from_core(pointing: u32) -> Pointing {
        match pointing {
            POINTS_TO_VERTEX => Pointing::Vertex,
            POINTS_TO_BEAM => Pointing::Beam,
            _ => Pointing::Nothing,
        }
    }
}

impl Default for Seeding {
    /// Pions from a vertex, with the layers still to be given.
    fn default() -> Seeding {
        Seeding::from_core(&DEFAULT_SEEDING)
    }
}

impl Seeding {
    fn validate(&self) -> Result<(), String> {
        let least = if self.pointing == Pointing::Nothing { 3 } else { 2 };
        if self.layers.len() < least || !self.layers.is_sorted_by(|inner, outer| inner < outer) {
            return Err(format!("layers is {:?}, but must be {least} or more, ascending", self.layers));
        }
        check_range("the number of layers", self.layers.len() as f64, &(2.0..=MAX_HITS as f64), "")?;
        self.check_numbers()
    }
}

impl Pass {
    /// The pass must have been validated, and checked against the detector.
    pub(super) fn to_core(&self) -> plan::Pass {
        let seedings = self.seedings.iter().map(Seeding::to_core).collect();
        plan::Pass {
            seedings,
            refresh_vertices: self.refresh_vertices,
            share_first_clusters: self.share_first_clusters,
        }
    }

    pub(super) fn from_core(pass: &plan::Pass) -> Pass {
        let seedings = pass.seedings.iter().map(Seeding::from_core).collect();
        Pass {
            seedings,
            refresh_vertices: pass.refresh_vertices,
            share_first_clusters: pass.share_first_clusters,
        }
    }
}

/// Runs `check` on each seeding, and says which one failed.
fn check_seedings(passes: &[Pass], check: impl Fn(&Seeding) -> Result<(), String>) -> Result<(), String> {
    for (number, pass) in passes.iter().enumerate() {
        for (place, seeding) in pass.seedings.iter().enumerate() {
            check(seeding).map_err(|problem| format!("passes[{number}].seedings[{place}]: {problem}"))?;
        }
    }
    Ok(())
}

pub(super) fn validate(passes: &[Pass]) -> Result<(), String> {
    check_range("the number of passes", passes.len() as f64, &(1.0..=MAX_PASSES as f64), "")?;
    for (number, pass) in passes.iter().enumerate() {
        let name = format!("the number of seedings in passes[{number}]");
        check_range(&name, pass.seedings.len() as f64, &(1.0..=MAX_SEEDINGS as f64), "")?;
        // Others cannot begin at a borrowed cluster, and would only be led astray by one.
        if pass.share_first_clusters
            && pass.seedings.iter().any(|seeding| seeding.pointing != Pointing::Nothing)
        {
            return Err(format!(
                "passes[{number}] has share_first_clusters, so its seedings must point to nothing"
            ));
        }
    }
    check_seedings(passes, Seeding::validate)
}

/// Refuses passes that a detector of `count` layers cannot satisfy.
pub(super) fn check_layers(passes: &[Pass], count: u32) -> Result<(), String> {
    check_seedings(passes, |seeding| match seeding.layers.last() {
        Some(&last) if last >= count => {
            Err(format!("the detector has no layer {last}; its last is {}", count - 1))
        }
        _ => check_range("min_length", seeding.min_length.into(), &(3.0..=count.into()), ""),
    })
}

/// The passes as TOML, a seeding to a line.
pub(super) fn to_toml(passes: &[Pass]) -> String {
    let line =
        |seeding| format!("    {},\n", toml::Value::try_from(seeding).expect("a seeding is plain data"));
    let table = |pass: &Pass| {
        let lines: String = pass.seedings.iter().cloned().map(line).collect();
        let shares = if pass.share_first_clusters { "share_first_clusters = true\n" } else { "" };
        format!("[[passes]]\nrefresh_vertices = {}\n{shares}seedings = [\n{lines}]\n", pass.refresh_vertices)
    };
    passes.iter().map(table).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_gives_every_key_of_a_seeding() {
        let manual = include_str!("../../docs/settings.md");
        for key in toml::Table::try_from(Seeding::default()).unwrap().keys() {
            assert!(manual.contains(&format!("\n| `{key}` |")), "docs/settings.md lacks {key}");
        }
    }
}

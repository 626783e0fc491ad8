//! Which particles are expected to be found, and whether they were.

use super::losses::{self, Loss};
use super::statistics::{Estimate, share};
use super::truth::Particle;
use super::{Study, tracks};
use crate::base::error::Result;
use itstrack_core::propagation::CURVATURE_PER_TESLA;

/// Slower primaries are soft, and slower secondaries are not expected to be found (GeV/c).
const MIN_PT: f64 = 0.1;
/// A soft primary is expected to be found if it has so many layers, or all.
const MIN_SOFT_LAYERS: usize = 5;

/// A kind of particle that has an efficiency of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    /// A primary with a cluster on every layer, or with discs on six.
    Long,
    /// A primary that misses one layer or two.
    Gapped,
    Secondary,
    /// Any other primary that is slow, or that turns back before the outermost layer.
    Soft,
}

impl Class {
    pub const ALL: [Class; 4] = [Class::Long, Class::Gapped, Class::Secondary, Class::Soft];

    /// The class that the particle has in any field.
    pub fn of(particle: &Particle, layers: usize) -> Option<Class> {
        let class = match (particle.primary, layers.saturating_sub(particle.crossed())) {
            (true, 0) => Some(Class::Long),
            (true, 1 | 2) => Some(Class::Gapped),
            (false, _) if particle.crossed() >= tracks::MIN_CLUSTERS => Some(Class::Secondary),
            _ => None,
        };
        class.filter(|_| particle.pt >= MIN_PT)
    }

    pub fn name(self) -> &'static str {
        ["long_primaries", "gapped_primaries", "secondaries", "soft_primaries"][self as usize]
    }
}

pub struct Fate {
    /// Its place among the truth's particles.
    pub particle: usize,
    pub class: Class,
    /// Whether it has a pure track.
    pub found: bool,
    /// Whether one has a cluster on each of its layers.
    pub complete: bool,
    /// Where it was lost, if it was and the result has artefacts.
    pub loss: Option<Loss>,
}

/// The shares that were found, and found complete.
pub fn efficiencies<'a>(fates: impl Iterator<Item = &'a Fate> + Clone) -> [Option<Estimate>; 2] {
    [share(fates.clone().map(|fate| fate.found)), share(fates.map(|fate| fate.complete))]
}

pub fn of_particles(study: &Study) -> Result<Vec<Fate>> {
    let Some(truth) = &study.truth else { return Ok(Vec::new()) };
    let (mut found, mut complete) = (vec![false; truth.particles.len()], vec![false; truth.particles.len()]);
    for each in tracks::label(truth, &study.tracks) {
        if let Some((place, particle)) = each.particle {
            found[place] = true;
            complete[place] |=
                particle.layers & !each.track.layers == 0 || each.track.clusters.len() == study.longest();
        }
    }
    let losses = losses::trace(study, truth)?;
    let outermost = study
        .input
        .detector
        .layers()
        .iter()
        .rfind(|layer| !layer.is_disc())
        .map_or(0.0, |layer| layer.radius);
    let turning_pt = 0.5 * outermost * (f64::from(CURVATURE_PER_TESLA) * study.bz.unwrap_or(0.0)).abs();
    let is_soft = |particle: &Particle| {
        particle.primary
            && particle.pt < turning_pt.max(MIN_PT)
            && particle.crossed() >= study.layer_count().min(MIN_SOFT_LAYERS)
    };
    let fate = |(place, particle): (usize, &Particle)| {
        let found = found[place];
        Some(Fate {
            particle: place,
            class: Class::of(particle, study.long_length()).or(is_soft(particle).then_some(Class::Soft))?,
            found,
            complete: complete[place],
            loss: losses.as_ref().filter(|_| !found).map(|losses| losses[place]),
        })
    };
    Ok(truth.particles.iter().enumerate().filter_map(fate).collect())
}

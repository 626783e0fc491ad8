//! Whether the fits are as good as the errors and the material say they should be, and if not, why.
//!
//! Scattering falls with momentum and errors of position do not. So soft tracks tell whether the momentum, and with it
//! the field, is right, and stiff ones whether the sensors are where they are said to be.

use super::alignment::Residuals;
use super::{MIN_TRACKS, median};
use crate::backend::Output;
use crate::backend::frame::TimeFrame;
use crate::geometry::species::Species;
use crate::settings::{Mode, Settings};
use itstrack_core::data::Track;
use itstrack_core::plan::Plan;

/// The median χ² / ndf of good fits.
const USUAL_CHI2: f32 = 0.92;
/// A median beyond these is not explained by material that is known to a fifth.
const HIGH_CHI2: f32 = 1.6;
const LOW_CHI2: f32 = 0.45;
/// The median of n tracks is uncertain by this share of itself, over the root of n. Three of those are allowed for.
const MEDIAN_SPREAD: f32 = 3.0 * 0.65;
/// Above this, the search has lost the worst tracks, and their median understates the fault.
const SATURATED_CHI2: f32 = 5.0;
/// Half of the particles from collisions are far softer than this (GeV/c).
const HIGH_MEDIAN_PT: f32 = 3.0;
/// A fit that assumes more than this mass expects too much scattering of most soft tracks (GeV/c²).
const LIGHT_MASS: f64 = 0.2;

/// The median χ² / ndf of the softest and of the stiffest third of some tracks.
struct Quality {
    soft: f32,
    stiff: f32,
    /// The factor within which both are known.
    margin: f32,
    median_pt: f32,
    /// The median 1 / (βγ)² of the softest third, as pions.
    slowness: f32,
}

impl Quality {
    fn of(tracks: &[&Track]) -> Quality {
        let mut fits: Vec<[f32; 3]> = tracks
            .iter()
            .map(|track| [track.pt, track.chi2 / track.ndf as f32, track.pt * track.eta.cosh()])
            .collect();
        fits.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let third = fits.len() / 3;
        let chi2 = |part: &[[f32; 3]]| median(part.iter().map(|[_, chi2, _]| *chi2));
        Quality {
            soft: chi2(&fits[..third]),
            stiff: chi2(&fits[fits.len() - third..]),
            margin: 1.0 + MEDIAN_SPREAD / (third as f32).sqrt(),
            median_pt: fits[fits.len() / 2][0],
            slowness: median(fits[..third].iter().map(|[.., p]| (Species::Pion.mass() as f32 / p).powi(2))),
        }
    }

    /// The field in which soft tracks would scatter as they do, to two digits (T).
    fn likely_field(&self, bz: f32) -> String {
        // χ² goes as 1 / (βp)², and both follow the field.
        let excess = (1.0 + self.slowness) * self.soft.max(1e-3) / USUAL_CHI2;
        let field = bz * ((1.0 + (1.0 + 4.0 * self.slowness * excess).sqrt()) / (2.0 * excess)).sqrt();
        format!("{field:.*} T", if field.abs() < 1.0 { 2 } else { 1 })
    }
}

/// The warning on a sample of long tracks. Only one that is needed costs more than a look at their χ².
pub fn poor_fits(
    settings: &Settings,
    plan: &Plan,
    frame: &TimeFrame,
    output: &Output,
    tracks: &[&Track],
) -> Option<String> {
    let quality = (tracks.len() >= MIN_TRACKS).then(|| Quality::of(tracks))?;
    let (Quality { soft, stiff, margin, .. }, bz) = (&quality, plan.setup.bz);
    let finding = if bz == 0.0 {
        format!("the median χ²/ndf is {:.2}", 0.5 * (soft + stiff))
    } else {
        format!("the median χ²/ndf is {soft:.2} for soft tracks and {stiff:.2} for stiff ones")
    };
    if soft.max(*stiff) < HIGH_CHI2 * margin {
        // Errors that are too generous lower the χ² of stiff tracks most.
        let scatters_less = soft * margin < LOW_CHI2 && *soft < 1.1 * stiff;
        return (scatters_less && bz != 0.0 && settings.fit_mass < LIGHT_MASS).then(|| {
            format!(
                "tracks scatter less than their momentum implies: {finding}, not about 1. If the detector's material \
                 is right, the field is nearer {} than {bz} T, and pT is too low; check --bz",
                quality.likely_field(bz)
            )
        });
    }

    let residuals = Residuals::of(plan, frame.view(), output.summary.beam, tracks);
    let remedy = if settings.mode == Mode::Async || settings.mode == Mode::Sync {
        "find the positions with `itstrack align` and pass --alignment, or allow for that with --mode sync-misaligned"
    } else {
        "find the positions with `itstrack align` and pass --alignment, or raise systematic_error_rphi and systematic_error_z"
    };
    let cause = if let Some(shift) = residuals.rigid_shift() {
        format!("{shift}; correct their positions, or find them with `itstrack align`")
    } else if residuals.follow_the_sensors() {
        format!("The detector seems misaligned: {}; {remedy}", residuals.widest())
    } else if bz != 0.0 && soft * margin > *stiff {
        too_strong_field(&quality, bz, frame.info.detector.description().nominal_bz)
    } else {
        format!(
            "The clusters' errors seem too small, or the sensors misaligned: {}; {remedy}",
            residuals.widest()
        )
    };
    Some(format!("the fits are poor: {finding}, not about 1. {cause}"))
}

fn too_strong_field(quality: &Quality, bz: f32, nominal: f64) -> String {
    if quality.median_pt > HIGH_MEDIAN_PT && bz.abs() >= 1.0 || seems_kilogauss(bz, nominal) {
        return format!("Tracks scatter as if they were far softer; {}", kilogauss_advice(bz));
    }
    let bound = if quality.soft > SATURATED_CHI2 { ", or even less," } else { "" };
    format!(
        "Tracks scatter more than their momentum implies. Unless the detector has more material than it says, or the \
         particles are heavier than fit_mass, the field is nearer {}{bound} than {bz} T, and pT is too high; check --bz",
        quality.likely_field(bz)
    )
}

/// Whether a field is several times what the detector usually has.
pub fn seems_kilogauss(bz: f32, nominal: f64) -> bool {
    nominal != 0.0 && f64::from(bz).abs() > 5.0 * nominal.abs()
}

pub fn kilogauss_advice(bz: f32) -> String {
    format!(
        "if the field of {bz} is in kilogauss, as O2 gives it, pass --bz {}",
        (f64::from(bz) / 10.0) as f32
    )
}

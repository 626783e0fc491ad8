//! From settings, a detector and a frame's conditions to the plan that a back end runs.

use super::{Mode, PT, Pass, PerLayer, Pointing, Settings, WINDOW, passes};
use crate::base::error::{Error, Result};
use crate::clusters::Conditions;
use crate::geometry::detector::Detector;
use itstrack_core::config::Setup;
use itstrack_core::detector::{CYLINDER, DISC, FieldGrid, Layer};
use itstrack_core::plan::{
    Plan, Preset, PresetOptions, Vertexing, crossing_order, link_layers, passes_of, passes_with_end_caps,
};
use itstrack_core::propagation::CURVATURE_PER_TESLA;

/// Layers within this radius (cm) are built, and surveyed, more precisely than those outside.
pub const INNER_BARREL_RADIUS: f64 = 10.0;
/// Highland's constant (GeV/c).
const SCATTERING_MOMENTUM: f64 = 0.0136;

impl Settings {
    /// The settings that hold for a frame, all written out, and the plan that they amount to.
    pub(crate) fn plan(&self, detector: &Detector, conditions: Conditions) -> Result<(Settings, Plan)> {
        let description = detector.description();
        // A map says how strong the field is too.
        let recorded = conditions.bz.filter(|_| description.field_map.is_none());
        let bz = self.bz.or(recorded).unwrap_or(description.nominal_bz);
        let bz = if bz != 0.0 && bz.abs() < weakest_field(detector) { 0.0 } else { bz };
        let beam = self.beam.or(conditions.beam).filter(|_| !self.estimate_beam);
        if conditions.has_vertices && (self.diamond || self.mode == Mode::Cosmics) {
            return Err(Error::Settings(
                "--vertices goes neither with the diamond nor with mode cosmics".into(),
            ));
        }
        if self.v0 && (bz == 0.0 || self.mode == Mode::Cosmics) {
            return Err(Error::Settings(
                "--v0 needs a field and collisions, so it goes neither with bz 0 nor with mode cosmics"
                    .into(),
            ));
        }
        if self.v0 {
            detector.require_barrel("--v0")?;
            if !detector.field().is_uniform() {
                return Err(Error::Settings("--v0 works only in a uniform field".into()));
            }
        }
        let mut settings = Settings { bz: Some(bz), beam, ..self.clone() };
        if conditions.has_vertices && self.passes.is_none() {
            settings.passes = Some(preset_passes(&settings, detector, true));
        }
        let is_for_pixels = conditions.has_pixels && self.delta_rof == 0;
        let delta_rof = if is_for_pixels { self.pixel_delta_rof.unwrap_or(1) } else { self.delta_rof };
        let pixel_delta_rof = (is_for_pixels && delta_rof == 0).then_some(0);
        let rof_length_ns = self.rof_length_ns.or(conditions.rof_length_ns.filter(|_| delta_rof > 0));
        let settings = Settings { delta_rof, pixel_delta_rof, rof_length_ns, ..settings.expanded(detector)? };
        let [beam_x, beam_y] = beam.unwrap_or_default();
        let diamond = settings.diamond_position.unwrap_or_default();
        check_inside("the beam", [beam_x, beam_y], detector)?;
        check_inside("diamond_position", [diamond[0], diamond[1]], detector)?;

        let [min_vertex_contributors, max_vertex_contributors] = self.contributor_limits();
        let layers = layers(self, detector);
        let setup = Setup {
            layer_count: detector.layer_count() as u32,
            disc_count: detector.disc_count() as u32,
            innermost_layer: crossing_order(&layers).next().unwrap_or(0) as u32,
            bz: bz as f32,
            field: if bz == 0.0 { FieldGrid::default() } else { detector.field().grid },
            pipe_radius: description.pipe.radius as f32,
            pipe_thickness: description.pipe.thickness as f32,
            beam_width: self.beam_width.unwrap_or(description.beam_width) as f32,
            luminous_half_length: self.luminous_half_length.unwrap_or(description.luminous_half_length)
                as f32,
            inner_half_length: detector.layers()[0].half_length as f32,
            fit_mass: self.fit_mass as f32,
            fit_charge: self.fit_charge,
            shared_clusters: self.shared_clusters,
            min_rof_clusters: self.min_rof_clusters,
            max_rof_clusters: self.max_rof_clusters.unwrap_or(u32::MAX),
            min_vertex_contributors,
            max_vertex_contributors,
            follower: self.follower.into(),
            delta_rof,
            // A collision at the end of its readout frame is seen longest.
            pulse_rofs: rof_length_ns.map_or(u32::MAX, |length| (self.pulse_length_ns / length) as u32 + 2),
            has_intervals: conditions.has_intervals.into(),
            dead_layers: 0,
        };
        // The beam and the seeding vertices come from the three innermost cylinders.
        let has_lines = detector.layer_count() >= detector.disc_count() + 3;
        let mut seedings = settings.passes.iter().flatten().flat_map(|pass| &pass.seedings);
        let needs_vertices =
            !detector.is_packed() || seedings.any(|seeding| seeding.pointing == Pointing::Vertex);
        let vertexing = match self.mode {
            Mode::Cosmics => Vertexing::Off,
            _ if self.diamond => Vertexing::Diamond {
                position: self.diamond_position.map(narrow),
                width: narrow(self.diamond_width),
            },
            _ if conditions.has_vertices => Vertexing::Given,
            _ if has_lines && needs_vertices => Vertexing::Seeded,
            _ => Vertexing::Unseeded,
        };
        let plan = Plan {
            setup,
            layers: layers.into_iter().collect(),
            passes: settings.passes.iter().flatten().map(|pass| self.scaled(pass).to_core()).collect(),
            beam: beam.or((!has_lines).then_some([0.0; 2])).map(narrow),
            vertexing,
            multiplicity_cut: self.multiplicity_cut(detector.layer_count()),
            hits: settings.hits,
            v0: self.v0,
            max_work: (self.work_limit * 1e6).round() as u64,
            max_memory: self.max_memory,
        };
        Ok((settings, plan))
    }

    /// A pass with the factors applied. Expanded settings list it without them, or else they would apply twice.
    fn scaled(&self, pass: &Pass) -> Pass {
        let mut pass = pass.clone();
        for seeding in &mut pass.seedings {
            seeding.min_pt =
                (seeding.min_pt * self.min_pt_factor.unwrap_or(1.0)).clamp(*PT.start(), *PT.end());
            seeding.window =
                (seeding.window * self.window_factor.unwrap_or(1.0)).clamp(*WINDOW.start(), *WINDOW.end());
            if !self.v0 {
                seeding.min_score += seeding.lone_margin;
            }
        }
        pass
    }

    /// The systematic error of each layer (cm).
    fn errors(&self, given: &PerLayer, detector: &Detector) -> Vec<f64> {
        let of_layer = |(number, layer): (usize, &crate::geometry::detector::Layer)| {
            given.of(number).filter(|&error| error >= 0.0).unwrap_or(match self.mode {
                Mode::SyncMisaligned if layer.radius < INNER_BARREL_RADIUS => 0.01,
                Mode::SyncMisaligned => 0.03,
                _ => 0.0,
            })
        };
        detector.layers().iter().enumerate().map(of_layer).collect()
    }
}

/// The field (T) that turns a track across the detector by as much as scattering does, whatever its momentum.
/// A weaker one measures nothing, and a momentum taken from it would make nonsense of the fit's errors.
fn weakest_field(detector: &Detector) -> f64 {
    let material: f64 = detector.layers().iter().map(|layer| layer.thickness).sum();
    let radius = detector.layers().iter().map(|layer| layer.radius).fold(0.0, f64::max);
    SCATTERING_MOMENTUM * material.sqrt() / (f64::from(CURVATURE_PER_TESLA).abs() * radius)
}

pub(super) fn expand(settings: &Settings, detector: &Detector) -> Result<Settings, String> {
    let count = detector.layer_count();
    let errors = |key: &str, given: &PerLayer| match given {
        PerLayer::Each(list) if list.len() > count => {
            Err(format!("{key} has {} values, but {} has {count} layers", list.len(), detector.name()))
        }
        _ => Ok(PerLayer::Each(settings.errors(given, detector))),
    };
    let mut passes =
        settings.passes.clone().unwrap_or_else(|| preset_passes(settings, detector, settings.diamond));
    if passes.is_empty() {
        return Err(format!("no track from the luminous region crosses three layers of {}", detector.name()));
    }
    passes::check_layers(&passes, count as u32)?;
    if let Some(min_pt) = settings.min_pt {
        move_threshold(&mut passes, min_pt);
    }
    for seeding in passes.iter_mut().flat_map(|pass| &mut pass.seedings) {
        seeding.window = settings.window.unwrap_or(seeding.window);
    }
    let luminous_half_length = detector.description().luminous_half_length;
    Ok(Settings {
        luminous_half_length: settings.luminous_half_length.or(Some(luminous_half_length)),
        systematic_error_rphi: errors("systematic_error_rphi", &settings.systematic_error_rphi)?,
        systematic_error_z: errors("systematic_error_z", &settings.systematic_error_z)?,
        passes: Some(passes),
        hits: settings.hits || detector.is_packed(),
        ..settings.clone()
    })
}

fn layers(settings: &Settings, detector: &Detector) -> Vec<Layer> {
    let rphi = settings.errors(&settings.systematic_error_rphi, detector);
    let z = settings.errors(&settings.systematic_error_z, detector);
    let variance = |resolution: f64, error: f64| (resolution * resolution + error * error) as f32;
    let layer = |(number, layer): (usize, &crate::geometry::detector::Layer)| Layer {
        kind: if layer.is_disc() { DISC } else { CYLINDER },
        radius: layer.radius as f32,
        z: layer.z as f32,
        radial_spread: layer.radial_spread as f32,
        half_length: layer.half_length as f32,
        thickness: layer.thickness as f32,
        variance_rphi: variance(layer.resolution[0], rphi[number]),
        variance_z: variance(layer.resolution[1], z[number]),
        systematic_rphi: variance(0.0, rphi[number]),
        systematic_z: variance(0.0, z[number]),
        efficiency: layer.efficiency as f32,
        outward: 0,
        inward: 0,
    };
    let mut layers: Vec<Layer> = detector.layers().iter().enumerate().map(layer).collect();
    link_layers(&mut layers);
    layers
}

/// The numbers of a detector's layers, in the order in which tracks cross them.
pub fn layer_order(detector: &Detector) -> Vec<usize> {
    crossing_order(&layers(&Settings::default(), detector)).collect()
}

fn preset_passes(settings: &Settings, detector: &Detector, vertices_given: bool) -> Vec<Pass> {
    let preset = match settings.mode {
        Mode::Async => Preset::Async,
        Mode::Sync => Preset::Sync,
        Mode::SyncMisaligned => Preset::SyncMisaligned,
        Mode::Cosmics => Preset::Cosmics,
    };
    let layers = layers(settings, detector);
    let bz = settings.bz.unwrap_or(detector.description().nominal_bz) as f32;
    let options = PresetOptions {
        bz,
        short_primaries: settings.short_primaries,
        displaced: settings.v0,
        vertices_given,
    };
    let length = settings.luminous_half_length.unwrap_or(detector.description().luminous_half_length) as f32;
    let passes = match detector.is_packed() {
        true => passes_with_end_caps(preset, &layers, length, options),
        false => passes_of(preset, &layers, options),
    };
    passes.iter().map(Pass::from_core).collect()
}

/// Takes the loosest seedings to `min_pt`, up or down, and leaves no other below it.
fn move_threshold(passes: &mut [Pass], min_pt: f64) {
    let thresholds = passes.iter().flat_map(|pass| &pass.seedings).map(|seeding| seeding.min_pt);
    let loosest = thresholds.fold(f64::INFINITY, f64::min);
    for seeding in passes.iter_mut().flat_map(|pass| &mut pass.seedings) {
        if seeding.min_pt <= loosest.max(min_pt) {
            seeding.min_pt = min_pt;
        }
    }
}

fn check_inside(name: &str, [x, y]: [f64; 2], detector: &Detector) -> Result<()> {
    let reach = 0.5 * detector.layers()[0].radius;
    if x.hypot(y) <= reach {
        return Ok(());
    }
    Err(Error::Settings(format!(
        "{name} at ({x}, {y}) is over {reach} cm from the axis, half-way to the first layer of {}; is it in cm?",
        detector.name()
    )))
}

fn narrow<const N: usize>(values: [f64; N]) -> [f32; N] {
    values.map(|value| value as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(settings: &Settings) -> Plan {
        settings.plan(&Detector::default(), Conditions::default()).unwrap().1
    }

    #[test]
    fn a_given_error_replaces_the_modes_on_its_layer_alone() {
        let mut settings = Settings { mode: Mode::SyncMisaligned, ..Settings::default() };
        settings.set("systematic_error_z[1]", "0.0012").unwrap();
        let microns: Vec<f32> =
            plan(&settings).layers.iter().map(|layer| (layer.variance_z.sqrt() * 1e4).round()).collect();
        assert_eq!(microns, [100.0, 13.0, 100.0, 300.0, 300.0, 300.0, 300.0]);
    }

    #[test]
    fn o2s_factors_multiply_each_seedings_own_value_once() {
        let mut settings = Settings::default();
        settings.set_all("ITSCATrackerParam.minPt=2;ITSCATrackerParam.nSigmaCut=0.5").unwrap();
        let cuts = |settings: &Settings| -> Vec<[f32; 2]> {
            let passes = plan(settings).passes;
            passes.iter().flat_map(|pass| &pass.seedings).map(|each| [each.min_pt, each.window]).collect()
        };
        let expected: Vec<_> =
            cuts(&Settings::default()).iter().map(|[pt, window]| [2.0 * pt, 0.5 * window]).collect();
        assert_eq!(cuts(&settings), expected);
        assert_eq!(cuts(&settings.expanded(&Detector::default()).unwrap()), expected);
    }

    #[test]
    fn what_changes_nothing_in_o2_changes_nothing() {
        for keys in [
            "minPt=1;nSigmaCut=1;deltaRof=0;sysErrY2[0]=0;useDiamond=false;findShortTracks=0;maxMemory=0",
            "minPt=-1;nSigmaCut=0;useTrackFollower=-1;findShortTracks=-1",
            "cutMultClusLow=1000;cutMultVtxLow=5",
            "cutMultClusLow=-1;cutMultClusHigh=3000;cutMultVtxHigh=500",
        ] {
            let mut settings = Settings::default();
            settings.set_all(keys).unwrap();
            assert_eq!(plan(&settings), plan(&Settings::default()), "{keys}");
        }
    }

    #[test]
    fn o2s_limits_on_vertices_hold_as_a_pair_and_beside_ours() {
        let mut settings = Settings { min_vertex_contributors: 3, ..Settings::default() };
        let mut limits = |keys: &str| {
            settings.set_all(keys).unwrap();
            let setup = plan(&settings).setup;
            ([setup.min_vertex_contributors, setup.max_vertex_contributors], settings.idle_limits().count())
        };
        assert_eq!(limits("fastMultConfig.cutMultVtxHigh=500"), ([3, u32::MAX], 1));
        assert_eq!(limits("fastMultConfig.cutMultVtxLow=0"), ([3, 500], 0));
        assert_eq!(limits("fastMultConfig.cutMultVtxLow=7.5"), ([8, 500], 0));
    }

    #[test]
    fn expanded_settings_give_the_same_plan() {
        let settings = Settings { mode: Mode::SyncMisaligned, min_pt: Some(0.05), ..Settings::default() };
        assert_eq!(plan(&settings.expanded(&Detector::default()).unwrap()), plan(&settings));
    }
}

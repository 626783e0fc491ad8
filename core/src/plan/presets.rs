//! The default passes of each mode.

use crate::config::{ANY_ETA, POINTS_TO_BEAM, POINTS_TO_NOTHING, POINTS_TO_VERTEX, Seeding};
use crate::data::{MAX_PASSES, MAX_SEEDINGS};
use crate::detector::Layer;
use crate::math::{innermost, outermost};
use crate::plan::Pass;
use crate::plan::displaced::displaced_passes;
use crate::propagation::CURVATURE_PER_TESLA;
use heapless::Vec;

const PION_MASS: f32 = 0.139_57;
const PROTON_MASS: f32 = 0.938_27;
/// A helium nucleus scatters as a particle of unit charge and half its mass would, and loses more energy.
/// Windows that are made for this mass hold slow deuterons too.
const HEAVY_MASS: f32 = 2.0;
const MUON_MASS: f32 = 0.105_66;

/// A detector in which a track expects more holes than this is patchy.
const MAX_HOLES_EXPECTED: f32 = 0.7;
/// If the three innermost layers span more than this, they give no good seeding vertices (cm).
const MAX_INNER_SPAN: f32 = 5.0;
/// The least momenta below are for this field times outermost radius (T cm), or more. With less, softer tracks
/// cross the whole detector, down to this share: pions under 35 MeV/c stop in it.
const FULL_BENDING: f32 = 19.5;
const LEAST_PT_SCALE: f32 = 0.4;
/// A track is seeded on a layer if the radius of its circle is at least this share of the layer's.
const MIN_TURNING_RADIUS: f32 = 0.56;

/// A list of passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preset {
    /// Everything that can be found.
    Async,
    /// Primaries, quickly.
    Sync,
    /// Everything that can be found, in a detector that is not aligned yet.
    SyncMisaligned,
    /// Tracks that come from no collision.
    Cosmics,
}

/// What a preset's passes depend on, beside the detector.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PresetOptions {
    /// The field (T).
    pub bz: f32,
    /// Adds a last pass that makes tracks of three inner clusters and a vertex.
    pub short_primaries: bool,
    /// Adds the passes for displaced tracks.
    pub displaced: bool,
    /// The user gives the vertices or a diamond, so tracks can point to them in any detector.
    pub vertices_given: bool,
}

/// What a seeding asks for unless it says otherwise.
pub const DEFAULT_SEEDING: Seeding = Seeding {
    layers: 0,
    more_layers: 0,
    pointing: POINTS_TO_VERTEX,
    min_pt: 0.1,
    min_eta: -ANY_ETA,
    max_eta: ANY_ETA,
    mass: PION_MASS,
    min_length: 4,
    max_holes: 0,
    // Enough for most daughters of charm and beauty.
    impact_xy: 0.002,
    impact_z: 0.002,
    window: 4.0,
    branches: 3,
    abundance: 0.5,
    min_road_score: -3.0,
    min_score: 5.0,
    lone_margin: 0.0,
    max_clusters: 0,
};

type Passes = Vec<Pass, MAX_PASSES>;
type Seedings = Vec<Seeding, MAX_SEEDINGS>;

/// The passes of a preset for a detector of four layers or more.
pub fn passes_of(preset: Preset, layers: &[Layer], options: PresetOptions) -> Passes {
    let count = layers.len() as u32;
    let holes_expected: f32 = layers.iter().map(|layer| 1.0 - layer.efficiency).sum();
    let is_patchy = holes_expected > MAX_HOLES_EXPECTED;
    let is_spread = layers[2].radius - layers[0].radius > MAX_INNER_SPAN;
    let bending = options.bz.abs() * layers[layers.len() - 1].radius;
    let pt_scale = if bending == 0.0 { 1.0 } else { (bending / FULL_BENDING).clamp(LEAST_PT_SCALE, 1.0) };
    let outer_four = Seeding { layers: 0b1111 << (count - 4), ..DEFAULT_SEEDING };
    let anywhere = Seeding { pointing: POINTS_TO_NOTHING, min_road_score: -2.0, ..outer_four };

    let mut passes = match preset {
        Preset::Cosmics => cosmic_passes(layers, anywhere),
        _ if is_patchy || is_spread => beam_passes(preset, count, is_patchy, pt_scale, options),
        _ => vertex_passes(preset, layers, pt_scale, options.bz),
    };
    let min_pt = pt_scale * if is_spread { 0.3 } else { 0.1 };
    if let Some(last) = passes.last_mut().filter(|_| matches!(preset, Preset::Async | Preset::SyncMisaligned))
    {
        last.seedings.extend([Seeding {
            min_pt,
            impact_xy: 7.0,
            impact_z: 5.0,
            abundance: 0.1,
            min_score: 1.0,
            ..anywhere
        }]);
    }
    if options.displaced {
        passes.extend(displaced_passes(layers, Seeding { min_pt, ..anywhere }));
    }
    if options.short_primaries {
        passes.extend([pass_of(&[&[Seeding {
            layers: 0b111,
            min_length: 3,
            max_holes: 1,
            ..DEFAULT_SEEDING
        }]])]);
    }
    passes
}

fn pass_of(groups: &[&[Seeding]]) -> Pass {
    Pass {
        seedings: groups.iter().copied().flatten().copied().collect(),
        refresh_vertices: false,
        share_first_clusters: false,
    }
}

/// For a detector whose inner layers give good seeding vertices.
fn vertex_passes(preset: Preset, layers: &[Layer], pt_scale: f32, bz: f32) -> Passes {
    let count = layers.len() as u32;
    // Seed layers are counted from the outermost, where clusters are sparsest.
    let on = |depths: &[u32], seeding: Seeding| Seeding {
        layers: depths.iter().map(|depth| 1 << (count - 1 - depth)).sum(),
        ..seeding
    };
    let primary = Seeding { min_length: (count - 2).clamp(4, 5), ..on(&[0, 1, 2, 3], DEFAULT_SEEDING) };
    let above = |min_pt, max_holes| Seeding { min_pt, max_holes, ..primary };
    if preset == Preset::Sync {
        let quick = Seeding { branches: 2, min_road_score: 0.0, ..above(0.14 * pt_scale, 1) };
        return [pass_of(&[&[quick]])].into_iter().chain(inner_pass(layers, bz, quick)).collect();
    }
    // With no hole allowed, seedings that skip a layer only look where that layer ends or is dead.
    let forward = |min_pt| [on(&[0, 1, 3], above(min_pt, 0)), on(&[1, 3], above(min_pt, 0))];
    // Wherever a hole in the four outer layers is, one of two pairs is whole. Their windows are narrower, as
    // what lies in the tails is mostly the product of a decay or a collision.
    let gapped = Seeding { window: 3.5, ..above(0.14 * pt_scale, 1) };
    let slow_proton = Seeding { mass: PROTON_MASS, abundance: 0.03, window: 3.0, ..above(0.2, 0) };
    // Windows as wide as these also join a particle that decays to its daughter, so much is asked of the track.
    let heavy = Seeding {
        mass: HEAVY_MASS,
        abundance: 0.003,
        window: 3.7,
        min_length: primary.min_length.max(count - 1),
        min_road_score: 2.0,
        min_score: 33.0,
        ..above(0.3, 0)
    };
    let soft = Seeding { window: 4.5, min_score: 4.0, ..above(0.085 * pt_scale, 1) };
    let unseeded =
        Seeding { pointing: POINTS_TO_BEAM, impact_xy: 0.005, abundance: 0.05, ..above(0.15 * pt_scale, 1) };
    // Sure tracks go first, and leave fewer clusters to the wide windows of the soft ones.
    let outer_passes = [
        pass_of(&[&[Seeding { window: 5.0, min_score: 8.0, ..above(0.2, 0) }], &forward(0.2)]),
        pass_of(&[&[soft], &forward(0.11 * pt_scale)]),
        pass_of(&[&[on(&[0, 1], gapped), on(&[2, 3], gapped), slow_proton, heavy]]),
    ];
    outer_passes.into_iter().chain(inner_pass(layers, bz, soft)).chain([pass_of(&[&[unseeded]])]).collect()
}

/// The pass for those tracks of `outer` that turn back before its outermost layer, if the field makes any do so.
/// It seeds on the last four layers that they reach.
fn inner_pass(layers: &[Layer], bz: f32, outer: Seeding) -> Option<Pass> {
    let turning_radius = outer.min_pt / (CURVATURE_PER_TESLA * bz).abs();
    let may_end_on = |&top: &u32| turning_radius < MIN_TURNING_RADIUS * layers[top as usize + 1].radius;
    let ending_on = |top: u32| Seeding {
        layers: 0b1111 << (top - 3),
        min_length: outer.min_length.min(top + 1),
        ..outer
    };
    let seedings: Seedings = (3..layers.len() as u32 - 1).rev().filter(may_end_on).map(ending_on).collect();
    (!seedings.is_empty()).then(|| pass_of(&[&seedings]))
}

/// For a detector whose layers are far apart or often dead: tracks point to the beam line and start from
/// many sets of layers, and the vertices come from them.
fn beam_passes(preset: Preset, count: u32, is_patchy: bool, pt_scale: f32, options: PresetOptions) -> Passes {
    let is_seed = |layers: &u32| {
        let (inner, span) = (innermost(*layers), outermost(*layers) - innermost(*layers) + 1);
        match layers.count_ones() {
            3 => count <= 6 || (is_patchy && span <= 4),
            4 => count > 6 && !is_patchy && span == 4 && (inner == 0 || (count - inner).is_multiple_of(2)),
            _ => false,
        }
    };
    let pointing = if options.vertices_given { POINTS_TO_VERTEX } else { POINTS_TO_BEAM };
    let min_length = (count / 2 + 1).max(4);
    let above = |min_pt, max_holes| {
        let seeding = |layers| Seeding { layers, pointing, min_pt, min_length, max_holes, ..DEFAULT_SEEDING };
        pass_of(&[&(0..1 << count).rev().filter(is_seed).map(seeding).collect::<Seedings>()])
    };
    match preset {
        Preset::Sync => Vec::from_array([above(0.3 * pt_scale, 2)]),
        _ => Vec::from_array([above(0.6, 1), above(0.3, 2), above(0.15 * pt_scale, 2)]),
    }
}

fn cosmic_passes(layers: &[Layer], anywhere: Seeding) -> Passes {
    let muon = Seeding {
        min_pt: 0.5,
        mass: MUON_MASS,
        window: 5.0,
        max_holes: 1,
        impact_xy: layers[layers.len() - 4].radius,
        impact_z: layers[layers.len() - 1].half_length,
        ..anywhere
    };
    Vec::from_array([pass_of(&[&[muon]])])
}

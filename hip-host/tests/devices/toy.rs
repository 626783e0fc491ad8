//! Small time frames and plans, with just enough physics for every stage to have work.

use fastrand::Rng;
use itstrack_core::config::Setup;
use itstrack_core::data::{Errors, Frame, RofRange, Stage, Truncation, Vertex};
use itstrack_core::detector::{DEAD_LAYER_WORDS, DEAD_ROW_WORDS, Layer};
use itstrack_core::plan::{Plan, Preset, PresetOptions, Vertexing, passes_of};
use std::f32::consts::TAU;

pub const SEVEN_RADII: &[f32] = &[2.3, 3.1, 3.9, 19.6, 24.5, 34.4, 39.3];
const BEAM: [f32; 2] = [0.08, -0.05];

/// The stages that a frame of clusters goes through, unless V0s are asked for.
pub fn usual_stages() -> impl Iterator<Item = Stage> {
    Stage::ALL.into_iter().filter(|stage| !matches!(stage, Stage::Clustering | Stage::V0s))
}

pub fn plan(preset: Preset, radii: &[f32]) -> Plan {
    let layer = |&radius: &f32| Layer {
        radius,
        radial_spread: 0.2,
        half_length: 10.0 + 1.6 * radius,
        thickness: 0.005,
        variance_rphi: 1e-6,
        variance_z: 1e-6,
        efficiency: 0.97,
        ..bytemuck::Zeroable::zeroed()
    };
    let mut layers: Vec<_> = radii.iter().map(layer).collect();
    itstrack_core::plan::link_layers(&mut layers);
    let setup = Setup {
        layer_count: radii.len() as u32,
        bz: 0.5,
        pipe_radius: 1.9,
        pipe_thickness: 0.002,
        beam_width: 0.005,
        luminous_half_length: 20.0,
        inner_half_length: 13.56,
        fit_charge: 1,
        fit_mass: 0.14,
        max_rof_clusters: u32::MAX,
        max_vertex_contributors: u32::MAX,
        follower: 1,
        delta_rof: 0,
        pulse_rofs: 4,
        has_intervals: 0,
        dead_layers: 0,
        ..bytemuck::Zeroable::zeroed()
    };
    Plan {
        setup,
        passes: passes_of(preset, &layers, PresetOptions::default()),
        layers: layers.into_iter().collect(),
        beam: None,
        vertexing: if preset == Preset::Cosmics { Vertexing::Off } else { Vertexing::Seeded },
        multiplicity_cut: None,
        hits: false,
        v0: false,
        max_work: itstrack_core::plan::DEFAULT_MAX_WORK,
        max_memory: None,
    }
}

#[derive(Default)]
pub struct Toy {
    rof_numbers: Vec<u64>,
    rof_starts: Vec<u32>,
    layer: Vec<u8>,
    x: Vec<f32>,
    y: Vec<f32>,
    z: Vec<f32>,
    pub alpha: Vec<f32>,
    pub errors: Vec<Errors>,
    pub last_rof: Vec<u32>,
    pub overlaps: Vec<RofRange>,
    pub dead_areas: Vec<u32>,
    pub truncations: Vec<Truncation>,
    /// Where the collisions were.
    vertices: Vec<Vertex>,
}

impl Toy {
    /// A readout frame for each list of multiplicities. Some clusters are lost, some are there twice or three
    /// times, which ties keys and scores, and some fall into the next readout frame. It has the repeats,
    /// intervals of time and dead areas that the plan expects.
    pub fn new(plan: &Plan, collisions: &[&[usize]]) -> Toy {
        let rng = &mut Rng::with_seed(1);
        let mut toy = Toy { rof_starts: vec![0], ..Toy::default() };
        let mut late = Vec::new();
        for (rof, multiplicities) in (0..).zip(collisions) {
            let mut clusters = std::mem::take(&mut late);
            for &multiplicity in *multiplicities {
                let z = 6.0 * bell(rng);
                let ([x, y], covariance) = (BEAM, [1e-5, 0.0, 1e-5, 0.0, 0.0, 1e-5]);
                toy.vertices.push(Vertex {
                    rof: rof as u32,
                    x,
                    y,
                    z,
                    covariance,
                    contributors: 0,
                    chi2: 0.0,
                });
                for cluster in (0..multiplicity).flat_map(|_| particle(plan, z, rng)).collect::<Vec<_>>() {
                    match rng.u32(..100) {
                        0..2 => {}
                        2..4 => late.push(cluster),
                        4..6 => clusters.extend(vec![cluster; rng.usize(2..4)]),
                        6..50 if plan.setup.delta_rof > 0 => {
                            clusters.push(cluster);
                            late.push(cluster);
                        }
                        _ => clusters.push(cluster),
                    }
                }
            }
            rng.shuffle(&mut clusters);
            for (layer, [x, y, z]) in clusters {
                toy.layer.push(layer);
                toy.x.push(x);
                toy.y.push(y);
                toy.z.push(z);
                toy.alpha.push(y.atan2(x) + 0.1);
            }
            toy.rof_numbers.push(rof + rof / 3);
            toy.rof_starts.push(toy.layer.len() as u32);
        }
        if plan.setup.has_intervals != 0 {
            let rofs = toy.rof_numbers.len() as u32;
            toy.overlaps = (0..rofs)
                .map(|rof| RofRange { first: rof.saturating_sub(1), end: rofs.min(rof + 2) })
                .collect();
            let last = |(row, layer): (u32, &u8)| {
                (toy.frame().rof_holding(row) + u32::from(layer % 2)).min(rofs - 1)
            };
            toy.last_rof = (0..).zip(&toy.layer).map(last).collect();
        }
        if plan.setup.dead_layers != 0 {
            let words = 0..plan.layers.len() as u32 * DEAD_LAYER_WORDS;
            toy.dead_areas = words.map(|word| if word % DEAD_ROW_WORDS < 2 { u32::MAX } else { 0 }).collect();
        }
        toy
    }

    /// Of a frame with one readout frame.
    pub fn first_clusters(mut self, count: usize) -> Toy {
        self.layer.truncate(count);
        [&mut self.x, &mut self.y, &mut self.z, &mut self.alpha]
            .into_iter()
            .for_each(|all| all.truncate(count));
        self.rof_starts = vec![0, self.layer.len() as u32];
        self
    }

    pub fn frame(&self) -> Frame<'_> {
        let Toy {
            rof_numbers,
            rof_starts,
            layer,
            x,
            y,
            z,
            alpha,
            errors,
            truncations,
            vertices,
            last_rof,
            overlaps,
            dead_areas,
        } = self;
        Frame {
            rof_numbers,
            rof_starts,
            layer,
            x,
            y,
            z,
            alpha,
            errors,
            vertices,
            truncations,
            last_rof,
            overlaps,
            dead_areas,
            field: &[],
            sensors: &[],
            movements: &[],
            readout: None,
        }
    }
}

/// Roughly normal.
fn bell(rng: &mut Rng) -> f32 {
    2.0 * (rng.f32() + rng.f32() + rng.f32()) - 3.0
}

/// The clusters of a helix from the beam line. They may lie beyond the ends of their layers.
fn particle(plan: &Plan, z: f32, rng: &mut Rng) -> Vec<(u8, [f32; 3])> {
    let pt = 0.1 + 1.5 * rng.f32().powi(2);
    let curvature = 0.003 * plan.setup.bz / pt * if rng.bool() { 1.0 } else { -1.0 };
    let (phi, tan_lambda) = (TAU * rng.f32(), 0.7 * bell(rng));
    let cluster = |(index, layer): (u8, &Layer)| {
        let turn = (0.5 * curvature * layer.radius).asin();
        let arc = if turn == 0.0 { layer.radius } else { 2.0 * turn / curvature };
        let (sin, cos) = (phi + turn).sin_cos();
        let point = [BEAM[0] + layer.radius * cos, BEAM[1] + layer.radius * sin, z + tan_lambda * arc];
        (index, point.map(|coordinate| coordinate + (5e-4 + 1e-4 * arc / pt) * bell(rng)))
    };
    (0..).zip(&plan.layers).map(cluster).collect()
}

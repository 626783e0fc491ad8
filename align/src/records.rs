//! The tracks of one round, linearised and kept in temporary files.

use crate::elimination::eliminate;
use crate::group::{FREE, Group, Point};
use crate::residuals::Histogram;
use itstrack_core::data::{Frame, NONE, Track, Vertex};
use itstrack_core::detector::Layer;
use itstrack_core::fitting::{FitView, linearised, unbiased_residuals, with_track};
use itstrack_core::plan::Plan;
use itstrack_core::propagation::has_field;
use rayon::prelude::*;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek, Write};

/// The number of files. Each is summed by one thread, so it is fixed, and the most that work at a time.
const SHARDS: usize = 8;

/// Tracks with no vertex are stored in groups of this many.
const LOOSE_TRACKS: usize = 256;

/// How far from its vertex a track may start, for the sake of the daughters of charm and beauty (cm).
const IMPACT: f32 = 0.001;

/// A track's scattering is compared with that of tracks in the same step of 1 / pT (c/GeV).
const CLASS_WIDTH: f32 = 0.5;
const CLASSES: usize = 16;

/// The residuals are those of tracks above this pT, in which scattering hides less (GeV/c).
const RESIDUAL_PT: f32 = 0.5;

/// A reconstructed time frame.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub plan: &'a Plan,
    /// The plan's layers with their errors not widened, so that the residuals of all rounds can be compared.
    pub own_layers: &'a [Layer],
    /// With each cluster's sensor.
    pub frame: Frame<'a>,
    pub tracks: &'a [Track],
    pub vertices: &'a [Vertex],
    /// The beam that the tracks were found with. It limits the vertices only if the plan states it.
    pub beam: [f32; 2],
}

/// What is summed over tracks as they are stored.
#[derive(Clone, Default)]
struct Sums {
    tracks: u64,
    vertices: u64,
    degrees: u64,
    /// Of the logarithms of χ² over its degrees of freedom.
    log_chi2: f64,
    /// For each class, the sum of the weights of its logarithms of χ², and their weighted sum.
    scattering: [[f64; 2]; CLASSES],
    residuals: Vec<[Histogram; 2]>,
}

struct Shard {
    file: File,
    groups: usize,
    /// The tracks that were dealt to it.
    load: usize,
    sums: Sums,
}

pub struct Records {
    shards: Vec<Shard>,
    uses_scattering: bool,
}

impl Records {
    pub fn new(layers: usize, uses_scattering: bool) -> io::Result<Records> {
        let sums = Sums { residuals: vec![Default::default(); layers], ..Sums::default() };
        let shard = |_| Ok(Shard { file: tempfile::tempfile()?, groups: 0, load: 0, sums: sums.clone() });
        Ok(Records { shards: (0..SHARDS).map(shard).collect::<io::Result<_>>()?, uses_scattering })
    }

    /// Stores the tracks that miss at most a third of the layers.
    pub fn add(&mut self, sample: Sample) -> io::Result<()> {
        let least = (2 * sample.plan.layers.len()).div_ceil(3).clamp(4, 6);
        let mut tracks: Vec<&Track> =
            sample.tracks.iter().filter(|track| track.hits.as_slice().len() >= least).collect();
        tracks.sort_by_key(|track| track.vertex);
        let (joined, loose) = tracks.split_at(tracks.partition_point(|track| track.vertex != NONE));
        let mut dealt = vec![Vec::new(); SHARDS];
        for tracks in joined.chunk_by(|a, b| a.vertex == b.vertex).chain(loose.chunks(LOOSE_TRACKS)) {
            let lightest = (0..SHARDS).min_by_key(|&nth| self.shards[nth].load).unwrap_or(0);
            self.shards[lightest].load += tracks.len();
            dealt[lightest].push(tracks);
        }
        self.shards.par_iter_mut().zip(dealt).try_for_each(|(shard, groups)| {
            let mut file = BufWriter::new(&shard.file);
            for tracks in groups {
                if let Some(group) = group_of(sample, tracks, self.uses_scattering, &mut shard.sums) {
                    group.write(&mut file)?;
                    shard.groups += 1;
                }
            }
            file.flush()
        })
    }

    pub fn tracks(&self) -> u64 {
        self.sums().map(|sums| sums.tracks).sum()
    }

    pub fn vertices(&self) -> u64 {
        self.sums().map(|sums| sums.vertices).sum()
    }

    /// The tracks' degrees of freedom.
    pub fn degrees(&self) -> u64 {
        self.sums().map(|sums| sums.degrees).sum()
    }

    /// The geometric mean of the tracks' χ² over their degrees of freedom, which outliers hardly move.
    pub fn typical_chi2(&self) -> f64 {
        (self.sums().map(|sums| sums.log_chi2).sum::<f64>() / self.tracks() as f64).exp()
    }

    /// The unbiased residuals of each layer, across the beam and along it.
    pub fn residuals(&self) -> Vec<[Histogram; 2]> {
        let of_layer =
            |layer: usize| [0, 1].map(|way| self.sums().map(|sums| &sums.residuals[layer][way]).sum());
        (0..self.shards[0].sums.residuals.len()).map(of_layer).collect()
    }

    /// The mean logarithm of χ² in each class. Both charges count, so an error in the material cancels.
    pub(crate) fn mean_log_chi2(&self) -> [f32; CLASSES] {
        let sum = |class: usize, nth: usize| self.sums().map(|sums| sums.scattering[class][nth]).sum::<f64>();
        std::array::from_fn(|class| (sum(class, 1) / sum(class, 0)) as f32)
    }

    fn sums(&self) -> impl Iterator<Item = &Sums> {
        self.shards.iter().map(|shard| &shard.sums)
    }

    /// Reads all groups, and gives what `add` has made of each file's.
    pub(crate) fn fold<T: Send>(
        &self,
        start: impl Fn() -> T + Sync,
        add: impl Fn(&mut T, &Group) + Sync,
    ) -> io::Result<Vec<T>> {
        let of_shard = |shard: &Shard| {
            let (mut file, mut sum, mut group) = (BufReader::new(&shard.file), start(), Group::default());
            file.rewind()?;
            for _ in 0..shard.groups {
                group.read(&mut file)?;
                add(&mut sum, &group);
            }
            Ok(sum)
        };
        self.shards.par_iter().map(of_shard).collect()
    }
}

/// Linearises `tracks`, which all have the same vertex, or none.
fn group_of(sample: Sample, tracks: &[&Track], uses_scattering: bool, sums: &mut Sums) -> Option<Group> {
    let Sample { plan, frame, beam: [beam_x, beam_y], .. } = sample;
    let vertex = sample.vertices.get(tracks[0].vertex as usize);
    let origin = vertex.map(|vertex| [vertex.x - beam_x, vertex.y - beam_y, vertex.z]);
    let mut group = Group::default();
    for track in tracks {
        let mut crossings = Vec::with_capacity(track.hits.as_slice().len() + 1);
        let curvature = with_track(plan, frame, sample.beam, track, |view, hits, start| {
            if track.pt >= RESIDUAL_PT || !has_field(plan.setup) {
                let view = FitView { layers: sample.own_layers, ..view };
                let residuals = unbiased_residuals(view, hits, start, plan.setup.fit_mass);
                for (histograms, residual) in sums.residuals.iter_mut().zip(residuals) {
                    let values = residual.iter().flat_map(|residual| residual.value);
                    histograms
                        .iter_mut()
                        .zip(values)
                        .for_each(|(histogram, value)| histogram.add(value.into()));
                }
            }
            let origin = origin.map(|position| (position, IMPACT * IMPACT));
            linearised(view, hits, start, plan.setup.fit_mass, origin, |crossing| crossings.push(crossing))
        });
        let Some(eliminated) = eliminate(&crossings, curvature, uses_scattering) else { continue };

        let sensors = track.hits.as_slice().iter().map(|&row| frame.sensors[row as usize]);
        let points = crossings.iter().zip(origin.map(|_| NONE).into_iter().chain(sensors)).map(
            |(crossing, sensor)| {
                // The track's own point, at which a movement of the whole detector cancels exactly.
                let path = crossing.path;
                let direction = [path.direction.cos, path.direction.sin, path.tan_lambda];
                Point { sensor, position: [path.x + beam_x, path.y + beam_y, path.z], direction }
            },
        );
        let class = ((1.0 / (track.pt * CLASS_WIDTH)) as usize).min(CLASSES - 1);
        group.push(points, &eliminated, class);
        sums.tracks += 1;
        sums.degrees += eliminated.degrees as u64;
        sums.log_chi2 += f64::from(eliminated.log_chi2);
        if let Some(error) = eliminated.scattering_error {
            let weight = 1.0 / f64::from(error * error);
            sums.scattering[class][0] += weight;
            sums.scattering[class][1] += weight * f64::from(eliminated.log_chi2);
        }
    }
    if let Some([x, y, _]) = origin {
        let width = if plan.beam.is_some() { plan.setup.beam_width.into() } else { FREE };
        group.join_at_vertex([x.into(), y.into()], width)?;
        sums.vertices += 1;
    }
    Some(group)
}

//! The whole job of a back end, as data.

use crate::config::{ANY_ETA, POINTS_TO_NOTHING, POINTS_TO_VERTEX, SeedConfig, Seeding, Setup, is_packed};
use crate::data::{Frame, MAX_HITS, MAX_LAYERS, MAX_PASSES, MAX_SEEDINGS, RofRange, Vertex};
use crate::detector::{Layer, is_disc};
use crate::index::rof_is_wanted;
use crate::math::{abs, asin_over_x, max, min, sqrt, square};
use crate::plan::{MultiplicityCut, crossing_order, straight_crossing, typical_slope};
use crate::propagation::{as_met_by, has_field, material_effects, unit_curvature};
use core::ops::Range;
use heapless::Vec;

/// The work limit, unless another is asked for.
pub const DEFAULT_MAX_WORK: u64 = 4_000_000_000;

/// The reach of a skipped readout frame.
pub const SKIPPED: RofRange = RofRange { first: 0, end: 0 };

/// Tracklets and cells know their odds only roughly, and may fall this far short of a road's least score,
/// and this much farther for each level that is still to come.
const ROUGH_ODDS_SLACK: f32 = 1.5;
const SLACK_PER_LEVEL: f32 = 1.0;
/// Where chains are extended, a tracklet may fall short by this much more. It is short and nearly always among
/// many collisions, so its odds say more of how crowded its part of the detector is than of the pair.
const CROWDED_TRACKLET_SLACK: f32 = 3.0;

/// One round of tracking on the clusters still unused. The candidates of all its seedings compete.
#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    /// The ways in which it starts tracks.
    pub seedings: Vec<Seeding, MAX_SEEDINGS>,
    /// Whether the vertices are first found again, from the tracks so far.
    pub refresh_vertices: bool,
    /// Whether its tracks may share their first clusters with earlier ones, in order to make a conversion.
    pub share_first_clusters: bool,
}

/// Where the vertices that seed tracks come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Vertexing {
    /// From the clusters of the three innermost layers.
    Seeded,
    /// One wide, fixed vertex in every readout frame. The results' vertices still come from the tracks.
    Diamond {
        /// Its global position (cm); on the beam line at z = 0 if `None`.
        position: Option<[f32; 3]>,
        /// Its standard deviations (cm).
        width: [f32; 3],
    },
    /// The frame brings them. The results' vertices still come from the tracks.
    Given,
    /// No track points to a vertex. The results' vertices come from the tracks.
    Unseeded,
    /// There are no collisions, and no vertices in the results.
    Off,
}

/// A detector, a field and the passes to run.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// What holds for every pass.
    pub setup: Setup,
    /// The layers, [linked](crate::plan::link_layers): the cylinders, innermost first, and then the discs.
    pub layers: Vec<Layer, MAX_LAYERS>,
    /// The passes, in order.
    pub passes: Vec<Pass, MAX_PASSES>,
    /// The beam's x and y (cm); estimated from the frame if `None`.
    pub beam: Option<[f32; 2]>,
    /// Where the seeding vertices come from.
    pub vertexing: Vertexing,
    /// Readout frames outside it are skipped.
    pub multiplicity_cut: Option<MultiplicityCut>,
    /// Whether tracks take their further clusters where sensors overlap.
    pub hits: bool,
    /// Whether V0s are looked for. That needs a field, and vertices.
    pub v0: bool,
    /// The most [work](crate::index::work) that one readout frame may take.
    pub max_work: u64,
    /// The most working memory, in bytes; what is free if `None`. No result depends on it.
    pub max_memory: Option<u64>,
}

impl Plan {
    /// The seedings of all passes, in order.
    pub fn configs(&self) -> impl Iterator<Item = SeedConfig> {
        (0..).zip(&self.passes).flat_map(move |(index, pass)| {
            let own = pass.seedings.iter().map(move |seeding| self.config(index, *seeding));
            own.chain(pass.seedings.iter().flat_map(move |seeding| self.over_dead_areas(index, *seeding)))
        })
    }

    /// Whether a pass [shares](crate::finding::sharing) first clusters. Only the search for V0s can vouch for such
    /// tracks, and there is no need for them if tracks may share any cluster.
    pub fn shares_in(&self, pass: u32) -> bool {
        self.passes[pass as usize].share_first_clusters && self.v0 && self.setup.shared_clusters == 0
    }

    /// The ways in which a seeding steps over dead areas: without any one of its layers or, if it allows holes, two.
    /// Only a vertex tells cheaply enough where they are worth trying.
    fn over_dead_areas(&self, pass: u32, seeding: Seeding) -> impl Iterator<Item = SeedConfig> {
        let may_step = seeding.pointing == POINTS_TO_VERTEX && seeding.layers.count_ones() >= 4;
        let dead = if may_step { seeding.layers & self.setup.dead_layers } else { 0 };
        let most = if seeding.max_holes > 0 { 2 } else { 1 };
        let sets = (1..=dead).filter(move |set| set & !dead == 0 && set.count_ones() <= most);
        sets.map(move |dead_layers| SeedConfig {
            dead_layers,
            ..self.config(pass, Seeding { layers: seeding.layers & !dead_layers, ..seeding })
        })
    }

    /// A view's `reach` for `rofs`, which are numbered from 0. It ends where they do.
    pub fn reach_within(&self, frame: Frame, rofs: Range<usize>) -> impl Iterator<Item = RofRange> {
        let (start, stop) = (rofs.start as u32, rofs.end as u32);
        rofs.map(move |rof| {
            let RofRange { first, end } = frame.reach(rof, self.setup.delta_rof);
            let layers = &frame.layer[frame.rows_of(rof..rof + 1)];
            let is_wanted = rof_is_wanted(self.setup, layers.len() as u32)
                && self.multiplicity_cut.is_none_or(|cut| cut.admits(layers, self.layers.len()));
            if is_wanted {
                RofRange { first: first.saturating_sub(start), end: end.min(stop) - start }
            } else {
                SKIPPED
            }
        })
    }

    /// Whether readout frames are skipped by the number of their clusters.
    pub fn counts_clusters(&self) -> bool {
        self.multiplicity_cut.is_some()
            || !rof_is_wanted(self.setup, 0)
            || !rof_is_wanted(self.setup, u32::MAX)
    }

    /// Whether [`Plan::known_vertices`] are global, rather than relative to the beam line already.
    pub fn knows_global_vertices(&self) -> bool {
        !matches!(self.vertexing, Vertexing::Diamond { position: None, .. })
    }

    /// The seeding vertices of a readout frame that are not found but known.
    /// No cut on contributors refuses them.
    pub fn known_vertices(&self, frame: Frame, rof: u32) -> impl Iterator<Item = Vertex> {
        let diamond = match self.vertexing {
            Vertexing::Diamond { position, width } => {
                let [x, y, z] = position.unwrap_or_default();
                let [xx, yy, zz] = width.map(square);
                Some(Vertex {
                    rof,
                    x,
                    y,
                    z,
                    covariance: [xx, 0.0, yy, 0.0, 0.0, zz],
                    contributors: 0,
                    chi2: 0.0,
                })
            }
            _ => None,
        };
        let given = if self.vertexing == Vertexing::Given { frame.vertices } else { &[] };
        let from_here = &given[given.partition_point(|vertex| vertex.rof < rof)..];
        let given = from_here.iter().take_while(move |vertex| vertex.rof == rof).copied();
        let contributors = self.setup.min_vertex_contributors;
        given.chain(diamond).map(move |vertex| Vertex { contributors, ..vertex })
    }

    /// The material that moves a track at radius `middle` off the line between `inner` and `outer`, as the
    /// thickness that would do the same if it all lay at `middle`, which is on layer `bent`.
    fn kink_thickness(&self, tan_lambda: f32, bent: usize, [inner, middle, outer]: [f32; 3]) -> f32 {
        let pipe = (self.setup.pipe_radius, self.setup.pipe_thickness);
        let others =
            self.layers.iter().enumerate().filter(|&(index, layer)| index != bent || !is_disc(*layer));
        let met = |(_, layer): (usize, &Layer)| {
            Some((straight_crossing(layer, 0.0, tan_lambda)?, as_met_by(*layer, tan_lambda).thickness))
        };
        let cylinders = others.filter_map(met).chain([pipe]);
        let leverage =
            |radius: f32| min((radius - inner) / (middle - inner), (outer - radius) / (outer - middle));
        cylinders.map(|(radius, thickness)| thickness * square(max(leverage(radius), 0.0))).sum()
    }

    fn config(&self, pass: u32, seeding: Seeding) -> SeedConfig {
        let set = u64::from(seeding.more_layers) << 32 | u64::from(seeding.layers);
        let mut used: Vec<usize, MAX_HITS> =
            crossing_order(&self.layers).filter(|layer| set >> layer & 1 == 1).collect();
        // On a disc, the cuts are those of a typical track.
        let slope = typical_slope(used.iter().map(|&layer| &self.layers[layer]));
        let mut radii: Vec<f32, MAX_HITS> = Vec::new();
        for layer in used.iter().map(|&layer| self.layers[layer]) {
            let radius = if is_disc(layer) { abs(layer.z / slope) } else { layer.radius };
            radii.extend([radii
                .last()
                .map_or(radius, |&last| if radius > last { radius } else { 1.05 * last })]);
        }
        used.reverse();
        radii.reverse();
        let radius = |step: usize| radii[step];
        let mut layers = [0; MAX_HITS];
        let mut kink_thickness = [0.0; MAX_HITS];
        for (step, layer) in used.iter().enumerate() {
            layers[step] = *layer as u32;
        }
        kink_thickness[0] = self.kink_thickness(slope, used[1], [0.0, radius(1), radius(0)]);
        for (level, thickness) in kink_thickness.iter_mut().enumerate().take(used.len() - 1).skip(1) {
            *thickness = self.kink_thickness(
                slope,
                used[level],
                [radius(level + 1), radius(level), radius(level - 1)],
            );
        }

        // Scattering and measurement errors make even a straight track seem bent.
        let (outer, inner) = (radius(0), radius(1));
        let variance = material_effects(1.0 / seeding.min_pt, 0.0, seeding.mass).phi_variance
            * kink_thickness[0]
            + 2.0 * self.layers[used[1]].variance_rphi / square(outer - inner)
            + square(self.setup.beam_width / inner);
        let sigmas = if has_field(self.setup) { 1.0 } else { seeding.window };
        let bending = abs(unit_curvature(self.setup)) / seeding.min_pt;
        let max_curvature = min(bending + sigmas * 2.0 * sqrt(variance) / outer, 1.8 / outer);

        let impact =
            if seeding.pointing == POINTS_TO_NOTHING { min(seeding.impact_xy, 0.9 * inner) } else { 0.0 };
        let asin = |sine: f32| sine * asin_over_x(sine);
        let half = 0.5 * max_curvature;
        let turning = asin(half * outer) - asin(half * inner) + asin(impact / inner) - asin(impact / outer);
        let shortening = sqrt((1.0 - square(impact / inner)) / (1.0 - square(impact / outer)));
        SeedConfig {
            seeding,
            pass,
            borrows: self.shares_in(pass).into(),
            length: used.len() as u32,
            layers,
            dead_layers: 0,
            kink_thickness,
            min_odds: core::array::from_fn(|level| {
                let levels_left = used.len().saturating_sub(level + 2) as f32;
                let is_crowded = level == 0 && used.len() > 2 && is_packed(self.setup);
                let least = seeding.min_road_score - if is_crowded { CROWDED_TRACKLET_SLACK } else { 0.0 };
                libm::expf(least - ROUGH_ODDS_SLACK - SLACK_PER_LEVEL * levels_left)
            }),
            limits_slope: u32::from(seeding.min_eta > -ANY_ETA || seeding.max_eta < ANY_ETA),
            min_slope: libm::sinhf(seeding.min_eta),
            max_slope: libm::sinhf(seeding.max_eta),
            max_curvature,
            max_phi_slope: turning / (outer - inner),
            min_arc_ratio: min(asin_over_x(half * inner) / asin_over_x(half * outer), shortening),
        }
    }
}

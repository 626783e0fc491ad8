//! The sizes that are known before a frame is run.

use super::{
    clustering::ReadoutSizes,
    finding::SELECTION_ROUNDS,
    part::{Goal, Part},
};
use crate::{Error, Result};
use itstrack_core::data::{Items, MAX_HITS};
use itstrack_core::index::is_timed;
use itstrack_core::plan::Step;
use itstrack_core::vertexing::{beam_share, line_sample, most_beam_lines};

/// Kernels count in 32 bits, and stride up to a grid beyond their count.
pub const MOST_ITEMS: u64 = (1 << 31) - 1;

pub fn checked_count(count: u64, what: &str) -> Result<u32> {
    if count > MOST_ITEMS {
        let advice = "cut the time frame into shorter ones, or use the CPU back end";
        return Err(Error::Unsupported(format!("a GPU cannot hold over {MOST_ITEMS} {what}; {advice}")));
    }
    Ok(count as u32)
}

/// What varies from frame to frame of one run. Kernels read the true numbers on the device, so room for more does no
/// harm, and one graph serves many frames.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub clusters: u64,
    pub rofs: u64,
    pub known_vertices: u64,
    /// The pixels or compact clusters.
    pub items: u64,
    /// The words of their patterns.
    pub patterns: u64,
}

/// Frames with fewer clusters than this are too quick for spare room to matter.
const SMALL_FRAME: u64 = 1 << 12;

impl Extent {
    /// That of a part with so many clusters.
    pub fn of(part: &Part, clusters: u64) -> Extent {
        let (items, patterns) = match part.frame.readout.map(|readout| readout.items) {
            None => (0, 0),
            Some(Items::Pixels(pixels)) => (pixels.len().max(1), 0),
            Some(Items::Compact { clusters, patterns, .. }) => (clusters.len().max(1), patterns.len().max(1)),
        };
        let [rofs, known_vertices, items, patterns] =
            [part.rofs.len(), part.known_vertices.len(), items, patterns].map(|count| count as u64);
        Extent { clusters, rofs, known_vertices, items, patterns }
    }

    /// Whether it is of the same kind as `own`, and not so much larger that its spare room would cost much time.
    pub fn is_like(self, own: Extent) -> bool {
        let is_near = |room: u64, count: u64| room <= 3 * count.max(SMALL_FRAME);
        is_near(self.clusters, own.clusters)
            && is_near(self.rofs, own.rofs)
            && own.clusters <= 3 * self.clusters.max(SMALL_FRAME)
            && [self.items, self.patterns].map(|room| room > 0)
                == [own.items, own.patterns].map(|count| count > 0)
    }

    /// The same if `own` fits into it, and else with a margin beyond that.
    pub fn grown_to(self, own: Extent) -> Extent {
        let grown = |room: u64, count: u64, share: u64| {
            if count <= room { room } else { count + count.div_ceil(share) }
        };
        Extent {
            clusters: grown(self.clusters, own.clusters, 16),
            rofs: grown(self.rofs, own.rofs, 8),
            known_vertices: grown(self.known_vertices, own.known_vertices, 2),
            items: grown(self.items, own.items, 16),
            patterns: grown(self.patterns, own.patterns, 8),
        }
    }
}

/// With the plan and the lists' room, they settle every launch.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Sizes {
    pub goal: Goal,
    /// No fewer than the frame's, as with all that an [`Extent`] has.
    pub clusters: u32,
    pub readout: ReadoutSizes,
    pub has_alpha: bool,
    pub has_errors: bool,
    pub has_last_rof: bool,
    pub is_timed: bool,
    pub has_trails: bool,
    pub has_v0s: bool,
    pub finds_beam: bool,
    /// Whether the tracks are also fitted between passes.
    pub refreshes_vertices: bool,
    /// Whether it [takes turns](super::turns) with other frames.
    pub takes_turns: bool,
    /// The words of the map of dead areas.
    pub dead_areas: usize,
    /// The points of the field's map.
    pub field: usize,
    /// The sensors of the alignment; 0 if there is none.
    pub movements: u32,
    /// The seeding vertices that the host knows.
    pub known_vertices: u32,
    pub rofs: u32,
    pub layers: u32,
    pub grids: u32,
    pub bins: u32,
    /// The most clusters that start a line, for the beam or for the vertices.
    pub sampled_lines: u32,
    pub passes: usize,
    pub configs: usize,
    /// The levels of cells in the longest seeding.
    pub levels: usize,
    /// A pass searches from so many shares of the clusters in turn, and then selects from all.
    pub slices: u32,
    pub selection_rounds: u32,
}

impl Sizes {
    pub fn of(part: &Part, extent: Extent, selection_rounds: u32) -> Result<Sizes> {
        let Part { plan, frame, configs, .. } = part;
        let Extent { clusters, rofs, .. } = extent;
        let grids = rofs * plan.layers.len() as u64;
        // The claims are cleared as two words for each cluster.
        checked_count(2 * clusters, "words of claims on clusters")?;
        let bins = checked_count(clusters + grids + 1, "bins")? - 1;
        // The beam's share of each readout frame falls with their number.
        let beam_lines = most_beam_lines(rofs as u32).min(rofs * u64::from(beam_share(0)));
        let is_made = frame.readout.is_some();
        Ok(Sizes {
            goal: part.goal,
            clusters: clusters as u32,
            readout: frame.readout.map(|readout| ReadoutSizes::of(readout, extent)).unwrap_or_default(),
            has_alpha: is_made || !frame.alpha.is_empty(),
            has_errors: is_made || !frame.errors.is_empty(),
            has_last_rof: is_made || !frame.last_rof.is_empty(),
            is_timed: is_timed(plan.setup),
            has_trails: plan.hits,
            has_v0s: plan.v0,
            finds_beam: plan.beam.is_none(),
            refreshes_vertices: plan.steps().any(|step| step == Step::RefreshVertices),
            takes_turns: false,
            dead_areas: frame.dead_areas.len(),
            field: frame.field.len(),
            movements: checked_count(frame.movements.len() as u64, "sensors")?,
            known_vertices: checked_count(extent.known_vertices, "vertices")?,
            rofs: rofs as u32,
            layers: plan.setup.layer_count,
            grids: grids as u32,
            bins,
            sampled_lines: clusters.min(beam_lines.max(rofs * u64::from(line_sample(plan.setup)))) as u32,
            passes: plan.passes.len(),
            configs: configs.len(),
            levels: configs.iter().map(|config| config.length as usize - 2).fold(1, usize::max),
            slices: 1,
            selection_rounds,
        })
    }

    pub fn extent(self) -> Extent {
        let Sizes { clusters, rofs, known_vertices, readout, .. } = self;
        let [clusters, rofs, known_vertices, items, patterns] =
            [clusters, rofs, known_vertices, readout.items, readout.patterns].map(u64::from);
        Extent { clusters, rofs, known_vertices, items, patterns }
    }

    /// The most counts that the frame uses.
    pub fn slots(self) -> usize {
        let of_slice = 8 + 2 * MAX_HITS;
        23 + self.passes * (9 + SELECTION_ROUNDS as usize + self.slices as usize * of_slice)
    }
}

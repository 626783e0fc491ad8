//! O2's limits on multiplicity, which come in pairs that hold together or not at all.

use super::{PerLayer, Settings};
use itstrack_core::plan::MultiplicityCut;

/// O2's clusters on each of the outer four layers, for one on the innermost.
const ACCEPTANCE: [f64; 4] = [0.803, 0.720, 0.962, 0.911];

impl Settings {
    /// The pairs for readout frames and for vertices, with O2's defaults where they are unset.
    fn multiplicity_pairs(&self) -> [[f64; 2]; 2] {
        [
            [self.min_rof_multiplicity.unwrap_or(0.0), self.max_rof_multiplicity.unwrap_or(-1.0)],
            [self.min_vertex_multiplicity.unwrap_or(-1.0), self.max_vertex_multiplicity.unwrap_or(-1.0)],
        ]
    }

    /// The cut on readout frames in a detector of `layers` layers, if there is one.
    pub(super) fn multiplicity_cut(&self, layers: usize) -> Option<MultiplicityCut> {
        let [least, most] = Some(self.multiplicity_pairs()[0]).filter(is_in_force)?;
        let acceptance = std::array::from_fn(|nth| {
            let given = self.multiplicity_acceptance.as_ref().and_then(|all| all.of(layers - 4 + nth));
            given.filter(|&given| given > 0.0).unwrap_or(ACCEPTANCE[nth])
        });
        Some(MultiplicityCut { acceptance, least, most })
    }

    /// The least and the most contributors of a seeding vertex, by our limits and by O2's.
    pub(super) fn contributor_limits(&self) -> [u32; 2] {
        let [least, most] = Some(self.multiplicity_pairs()[1]).filter(is_in_force).unwrap_or([0.0, f64::MAX]);
        [
            self.min_vertex_contributors.max(least.ceil() as u32),
            self.max_vertex_contributors.unwrap_or(u32::MAX).min(most as u32),
        ]
    }

    /// A warning for each limit that would cut something, but lacks its partner.
    pub(crate) fn idle_limits(&self) -> impl Iterator<Item = String> {
        let pairs =
            self.multiplicity_pairs().into_iter().zip([("cutMultClus", "rof"), ("cutMultVtx", "vertex")]);
        let idle = pairs.filter(|(pair, _)| !is_in_force(pair) && pair.iter().any(|&limit| limit > 0.0));
        idle.map(|([least, most], (key, ours))| {
            format!(
                "{key}Low={least} and {key}High={most} (min_{ours}_multiplicity and max_{ours}_multiplicity) cut \
                 nothing: as in O2, the first must be 0 or more and the second above 0"
            )
        })
    }
}

fn is_in_force(&[least, most]: &[f64; 2]) -> bool {
    least >= 0.0 && most > 0.0
}

impl PerLayer {
    /// The number that is given for `layer`, if any is.
    pub(super) fn of(&self, layer: usize) -> Option<f64> {
        match self {
            PerLayer::All(number) => Some(*number),
            PerLayer::Each(numbers) => numbers.get(layer).copied(),
        }
    }
}

//! The common shapes of clusters, which O2's compact clusters name by a pattern id.

use bytemuck::Zeroable;
use itstrack_core::data::{ClusterShape, UNLISTED_SHAPE};

/// Every pattern id's entry. The default lists nothing, so that each cluster must bring its pattern.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Dictionary {
    pub shapes: Vec<ClusterShape>,
    /// Whether a cluster with this id brings its pattern; none for an id that is not listed.
    pub has_pattern: Vec<Option<bool>>,
}

impl Default for Dictionary {
    fn default() -> Dictionary {
        Dictionary {
            shapes: vec![ClusterShape::zeroed(); UNLISTED_SHAPE as usize + 1],
            has_pattern: (0..=UNLISTED_SHAPE).map(|id| (id == UNLISTED_SHAPE).then_some(true)).collect(),
        }
    }
}

//! The clusters that a back end has made of pixels or of compact clusters.

use crate::Array;
use itstrack_core::data::{ClusterSource, Errors, Frame};

/// The columns of a [`Frame`], in the order of the clusters' first pixels, and what each cluster was made of.
#[derive(Debug, Default)]
#[allow(missing_docs)]
pub struct ClusterTable {
    pub rof_starts: Array<u32>,
    pub layer: Array<u8>,
    pub x: Array<f32>,
    pub y: Array<f32>,
    pub z: Array<f32>,
    pub alpha: Array<f32>,
    pub errors: Array<Errors>,
    pub last_rof: Array<u32>,
    pub sources: Array<ClusterSource>,
}

impl ClusterTable {
    /// `frame`, with these clusters in place of the readout that they were made of.
    pub fn frame<'a>(&'a self, frame: Frame<'a>) -> Frame<'a> {
        let ClusterTable { rof_starts, layer, x, y, z, alpha, errors, last_rof, sources: _ } = self;
        Frame { rof_starts, layer, x, y, z, alpha, errors, last_rof, readout: None, ..frame }
    }

    /// Keeps no more than the first `len` clusters.
    pub fn truncate(&mut self, len: usize) {
        let ClusterTable { layer, x, y, z, alpha, errors, last_rof, sources, rof_starts: _ } = self;
        [x, y, z, alpha].into_iter().for_each(|column| column.truncate(len));
        layer.truncate(len);
        errors.truncate(len);
        last_rof.truncate(len);
        sources.truncate(len);
    }
}

//! A result's numbers where the back end has left them, for callers that cannot afford a copy.

use super::Reconstruction;
use crate::base::error::{Error, Result};
use bytemuck::{Pod, cast_slice};
use itstrack_core::data::{ClusterSource, MAX_HITS, Parameters, Track, Vertex};
use itstrack_output::ClusterTable;
use std::mem::offset_of;

/// The type of a [`View`]'s numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ViewType {
    /// `f32`.
    Float32,
    /// `i32`.
    Int32,
    /// `i64`.
    Int64,
}

/// One field of a result's records, in place. Row `n` has `width` numbers side by side, from byte `n * stride` on.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct View<'a> {
    /// From the first number of the first row on, which is aligned for its type.
    pub bytes: &'a [u8],
    /// The number of its rows.
    pub rows: usize,
    /// The bytes from one row to the next. It may change from release to release.
    pub stride: usize,
    /// The numbers in a row.
    pub width: usize,
    /// Their type.
    pub kind: ViewType,
}

impl<'a> View<'a> {
    fn of<R: Pod>(records: &'a [R], offset: usize, width: usize, kind: ViewType) -> View<'a> {
        let bytes = cast_slice(records).get(offset..).unwrap_or_default();
        View { bytes, rows: records.len(), stride: size_of::<R>(), width, kind }
    }
}

impl Reconstruction {
    /// The field of this name, such as `tracks.pt`, with no copy. `docs/libraries.md` lists them all.
    pub fn view(&self, name: &str) -> Result<View<'_>> {
        let views = self.views();
        views.iter().find(|(own, _)| *own == name).map(|&(_, view)| view).ok_or_else(|| {
            let names: Vec<&str> = views.iter().map(|&(name, _)| name).collect();
            Error::Settings(format!("a result has no field `{name}`, but {}", names.join(", ")))
        })
    }

    fn views(&self) -> Vec<(&'static str, View<'_>)> {
        use ViewType::{Float32, Int32, Int64};
        const STATE: usize = size_of::<Parameters>() / size_of::<f32>();
        let track = |offset, width, kind| View::of(&self.output.tracks, offset, width, kind);
        let vertex = |offset, width, kind| View::of(&self.output.vertices, offset, width, kind);
        let made = self.output.clusters.as_deref().filter(|_| self.info.has_pixels());
        let real =
            |column: fn(&ClusterTable) -> &[f32]| View::of(made.map_or(&[][..], column), 0, 1, Float32);
        let source = |offset| View::of(made.map_or(&[][..], |made| &made.sources), offset, 1, Int32);
        vec![
            ("tracks.rof_index", track(offset_of!(Track, rof), 1, Int32)),
            ("tracks.clusters", track(offset_of!(Track, hits.clusters), MAX_HITS, Int32)),
            ("tracks.pt", track(offset_of!(Track, pt), 1, Float32)),
            ("tracks.eta", track(offset_of!(Track, eta), 1, Float32)),
            ("tracks.phi", track(offset_of!(Track, phi), 1, Float32)),
            ("tracks.charge", track(offset_of!(Track, charge), 1, Int32)),
            ("tracks.dca_xy", track(offset_of!(Track, dca_xy), 1, Float32)),
            ("tracks.z", track(offset_of!(Track, inner.z), 1, Float32)),
            ("tracks.chi2", track(offset_of!(Track, chi2), 1, Float32)),
            ("tracks.ndf", track(offset_of!(Track, ndf), 1, Int32)),
            ("tracks.vertex", track(offset_of!(Track, vertex), 1, Int32)),
            ("tracks.pass", track(offset_of!(Track, pass), 1, Int32)),
            ("tracks.spans_rofs", track(offset_of!(Track, spans_rofs), 1, Int32)),
            ("tracks.inner", track(offset_of!(Track, inner), STATE, Float32)),
            ("tracks.outer", track(offset_of!(Track, outer), STATE, Float32)),
            ("vertices.rof_index", vertex(offset_of!(Vertex, rof), 1, Int32)),
            ("vertices.position", vertex(offset_of!(Vertex, x), 3, Float32)),
            ("vertices.covariance", vertex(offset_of!(Vertex, covariance), 6, Float32)),
            ("vertices.contributors", vertex(offset_of!(Vertex, contributors), 1, Int32)),
            ("vertices.chi2", vertex(offset_of!(Vertex, chi2), 1, Float32)),
            ("clusters.x", real(|made| &made.x)),
            ("clusters.y", real(|made| &made.y)),
            ("clusters.z", real(|made| &made.z)),
            ("clusters.chip", source(offset_of!(ClusterSource, chip))),
            ("clusters.size", source(offset_of!(ClusterSource, size))),
            ("rof_numbers", View::of(&self.info.rof_numbers, 0, 1, Int64)),
            ("cluster_rows", View::of(self.info.rows.as_deref().unwrap_or_default(), 0, 1, Int32)),
        ]
    }
}

impl std::fmt::Debug for View<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_struct("View")
            .field("rows", &self.rows)
            .field("kind", &self.kind)
            .finish_non_exhaustive()
    }
}

//! What a reconstruction gives back. Positions are global.

use crate::data::HitList;
use bytemuck::{Pod, Zeroable};

/// ALICE's five track parameters, in the frame that is the global one turned by `alpha` about z.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Parameters {
    /// Azimuth of the frame's x axis (rad).
    pub alpha: f32,
    /// Where along that axis the parameters hold (cm).
    pub x: f32,
    /// Local y (cm).
    pub y: f32,
    /// z (cm).
    pub z: f32,
    /// Sine of the momentum's local azimuth.
    pub sin_phi: f32,
    /// pz / pT.
    pub tan_lambda: f32,
    /// Charge over transverse momentum (c/GeV).
    pub q_over_pt: f32,
    /// The lower triangle of their covariance, row by row.
    pub covariance: [f32; 15],
}

/// A fitted track. Its size is a multiple of 16 bytes, without which a GPU stores it word by word.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Track {
    /// Its readout frame, as an index into the frame's list. If it spans several, a back end gives the earliest,
    /// which the merging of vertices may replace by that of its vertex.
    pub rof: u32,
    /// Its clusters, as positions in the frame's columns.
    pub hits: HitList,
    /// Transverse momentum (GeV/c); meaningless without a field.
    pub pt: f32,
    /// Pseudorapidity.
    pub eta: f32,
    /// Azimuth of the momentum at the closest approach to the beam line, -π to π.
    pub phi: f32,
    /// The charge that the fit assumes, with its sign; 0 without a field.
    pub charge: i32,
    /// Signed distance from the beam line at the closest approach (cm).
    pub dca_xy: f32,

    /// χ² of the fit.
    pub chi2: f32,
    /// Degrees of freedom of the fit.
    pub ndf: u32,
    /// Its vertex, as an index into the frame's vertices, or `NONE`.
    pub vertex: u32,
    /// The pass that found it, from 0.
    pub pass: u32,
    /// 1 if its clusters lie in more than one readout frame, else 0.
    pub spans_rofs: u32,
    /// At the closest approach to the beam line.
    pub inner: Parameters,
    /// At the outermost cluster.
    pub outer: Parameters,
}

/// A collision point.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Vertex {
    /// Its readout frame, as an index into the frame's list.
    pub rof: u32,
    /// x (cm).
    pub x: f32,
    /// y (cm).
    pub y: f32,
    /// z (cm).
    pub z: f32,
    /// xx, xy, yy, xz, yz and zz (cm²).
    pub covariance: [f32; 6],
    /// The number of lines or tracks in its fit.
    pub contributors: u32,
    /// χ² of its fit.
    pub chi2: f32,
}

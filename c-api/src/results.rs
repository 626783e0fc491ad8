//! Tracks and vertices, as C's structs.

use crate::boundary::{Result, Status, borrowed, c_text, free, guarded, misuse, present};
use crate::growth::{Growing, Prefix, end_of};
use std::ffi::{CString, c_char};

/// The layers that a track's `clusters` has room for. It will never change.
pub const MAX_LAYERS: usize = 16;

/// The vertices and tracks of one time frame. Any number of threads may read it.
pub struct Reconstruction {
    pub(crate) result: itstrack::Reconstruction,
    device: CString,
    warnings: Vec<CString>,
}

/// What a result holds.
#[repr(C)]
pub struct Summary {
    pub tracks: usize,
    pub vertices: usize,
    /// The readout frames that met the work limit, and lack some or all of their tracks. A warning names them.
    pub cut_rofs: usize,
    /// What the user should be told, such as that the GPU failed and the CPU did the frame.
    pub warnings: usize,
    /// The device that did the frame, in words. It lives as long as the result.
    pub device: *const c_char,
    /// The beam's x and y, as given or as estimated.
    pub beam: [f32; 2],
}

/// ALICE's five track parameters, in the frame that is the global one turned by `alpha` about z.
#[repr(C)]
pub struct Parameters {
    pub alpha: f32,
    /// Where along that frame's x axis they hold.
    pub x: f32,
    /// y, z, sin(phi), tan(lambda) and q/pT. Without a field the last means nothing.
    pub values: [f32; 5],
    /// The lower triangle of their covariance, row by row.
    pub covariance: [f32; 15],
}

/// A fitted track. Its kinematics hold at its closest approach to the beam line.
#[repr(C)]
pub struct Track {
    /// Its readout frame; the earliest, if it spans several.
    pub rof: i64,
    /// For each layer, the place of its cluster in the caller's arrays, or among those made of its pixels; or -1.
    /// With the setting `hits` it may have more, which itstrack_result_hits gives.
    pub clusters: [i32; MAX_LAYERS],
    /// NaN without a field.
    pub pt: f32,
    pub eta: f32,
    /// The azimuth of the momentum, -pi to pi.
    pub phi: f32,
    /// +1 or -1; 0 without a field.
    pub charge: i32,
    /// The signed distance from the beam line.
    pub dca_xy: f32,
    pub z: f32,
    pub chi2: f32,
    pub ndf: u32,
    /// The place of its vertex among the result's, or -1.
    pub vertex: i32,
    /// The pass that found it, from 0.
    pub pass: u32,
    /// 1 if its clusters lie in more than one readout frame, else 0.
    pub spans_rofs: u32,
    /// Its state at the closest approach to the beam line.
    pub inner: Parameters,
    /// Its state at its outermost cluster.
    pub outer: Parameters,
    /// 0. It fills the struct, so that a later field changes its size.
    pub reserved: u32,
}

/// A collision point.
#[repr(C)]
pub struct Vertex {
    pub rof: i64,
    /// Global x, y and z.
    pub position: [f32; 3],
    /// xx, xy, yy, xz, yz and zz.
    pub covariance: [f32; 6],
    /// The number of tracks in its fit.
    pub contributors: u32,
    pub chi2: f32,
    /// 0, as in a track.
    pub reserved: u32,
}

/// A cluster of a track.
#[repr(C)]
pub struct Hit {
    /// The place of the track among the result's.
    pub track: i32,
    /// The place of the cluster, as in a track's `clusters`.
    pub cluster: i32,
}

/// A track's distance from its vertex, which is fitted without it. All four are NaN if it has none to go by.
#[repr(C)]
pub struct VertexDca {
    /// Across the beam; positive if the track passes to the left.
    pub xy: f32,
    /// Along the beam; positive if the track passes at a larger z.
    pub z: f32,
    /// Their standard deviations, from the errors of the track and of the vertex.
    pub sigma_xy: f32,
    pub sigma_z: f32,
}

// SAFETY, for all: numbers and pointers may be zero.
unsafe impl Growing for Summary {
    const NAME: &str = "itstrack_summary";
    const RELEASED: &[usize] = &[end_of!(Summary, beam)];
}

unsafe impl Growing for Track {
    const NAME: &str = "itstrack_track";
    const RELEASED: &[usize] = &[end_of!(Track, reserved)];
}

unsafe impl Growing for Vertex {
    const NAME: &str = "itstrack_vertex";
    const RELEASED: &[usize] = &[end_of!(Vertex, reserved)];
}

unsafe impl Growing for f32 {
    const NAME: &str = "float";
    const RELEASED: &[usize] = &[];
}

unsafe impl Growing for Hit {
    const NAME: &str = "itstrack_hit";
    const RELEASED: &[usize] = &[];
}

unsafe impl Growing for VertexDca {
    const NAME: &str = "itstrack_vertex_dca";
    const RELEASED: &[usize] = &[];
}

impl Reconstruction {
    pub(crate) fn new(result: itstrack::Reconstruction, more_warnings: &[String]) -> Reconstruction {
        let is_wide = result.tracks().next().is_some_and(|track| track.clusters.len() > MAX_LAYERS);
        let wide = is_wide.then(|| {
            format!(
                "a track's `clusters` ends after {MAX_LAYERS} layers; itstrack_result_hits gives them all"
            )
        });
        let warnings = more_warnings.iter().chain(result.warnings()).chain(&wide);
        let warnings = warnings.map(|warning| c_text(warning)).collect();
        Reconstruction { device: c_text(&result.device().to_string()), warnings, result }
    }

    fn summary(&self) -> Summary {
        let Reconstruction { result, device, warnings } = self;
        let (tracks, vertices) = (result.tracks().len(), result.vertices().len());
        Summary {
            tracks,
            vertices,
            cut_rofs: result.truncated_rofs().len(),
            warnings: warnings.len(),
            device: device.as_ptr(),
            beam: result.beam(),
        }
    }
}

impl From<itstrack::Parameters> for Parameters {
    fn from(itstrack::Parameters { alpha, x, values, covariance, .. }: itstrack::Parameters) -> Parameters {
        Parameters { alpha, x, values, covariance }
    }
}

impl From<itstrack::Track> for Track {
    fn from(track: itstrack::Track) -> Track {
        let place = |place: Option<usize>| place.map_or(-1, |place| place as i32);
        Track {
            rof: track.rof as i64,
            clusters: std::array::from_fn(|layer| place(track.clusters.get(layer).copied().flatten())),
            pt: track.pt.unwrap_or(f32::NAN),
            eta: track.eta,
            phi: track.phi,
            charge: track.charge.unwrap_or(0).into(),
            dca_xy: track.dca_xy,
            z: track.z,
            chi2: track.chi2,
            ndf: track.ndf,
            vertex: place(track.vertex),
            pass: track.pass,
            spans_rofs: track.spans_rofs.into(),
            inner: track.inner.into(),
            outer: track.outer.into(),
            reserved: 0,
        }
    }
}

impl From<itstrack::Vertex> for Vertex {
    fn from(vertex: itstrack::Vertex) -> Vertex {
        let itstrack::Vertex { rof, position, covariance, contributors, chi2, .. } = vertex;
        Vertex { rof: rof as i64, position, covariance, contributors, chi2, reserved: 0 }
    }
}

/// Writes all of `items` to an array with room for `capacity` of the caller's `size`, or none of them.
pub(crate) unsafe fn copy_out<T: Growing>(
    items: impl ExactSizeIterator<Item = T>,
    to: *mut T,
    capacity: usize,
    size: usize,
    name: &str,
) -> Result {
    let (prefix, count) = (Prefix::of_size(size)?, items.len());
    if capacity < count {
        return Err(misuse(format!("`{name}` has room for {capacity}, but there are {count}")));
    }
    // An empty std::vector has no address.
    if capacity > 0 {
        let to = present(to, name)?;
        // SAFETY: the caller's promise, and the check above.
        items.enumerate().for_each(|(place, item)| unsafe { prefix.write(&item, to, place) });
    }
    Ok(())
}

/// Writes the number of `items` to `count` and, unless `to` is null, copies them as [`copy_out`] does.
pub(crate) unsafe fn count_and_copy<T: Growing>(
    items: impl ExactSizeIterator<Item = T>,
    to: *mut T,
    capacity: usize,
    size: usize,
    count: *mut usize,
    name: &str,
) -> Result {
    // SAFETY: the caller's promise.
    unsafe {
        present(count, "count")?.write(items.len());
        if to.is_null() { Ok(()) } else { copy_out(items, to, capacity, size, name) }
    }
}

/// Fills `summary`. `size` is sizeof(itstrack_summary).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_result_summary(
    result: *const Reconstruction,
    summary: *mut Summary,
    size: usize,
) -> Status {
    guarded(|| {
        // SAFETY: the crate's rules.
        unsafe { copy_out([borrowed(result, "result")?.summary()].into_iter(), summary, 1, size, "summary") }
    })
}

/// Copies all tracks to an array with room for `capacity`. `size` is sizeof(itstrack_track).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_result_tracks(
    result: *const Reconstruction,
    tracks: *mut Track,
    capacity: usize,
    size: usize,
) -> Status {
    guarded(|| {
        // SAFETY: the crate's rules.
        unsafe {
            let found = borrowed(result, "result")?.result.tracks();
            copy_out(found.map(Track::from), tracks, capacity, size, "tracks")
        }
    })
}

/// Copies all vertices to an array with room for `capacity`. `size` is sizeof(itstrack_vertex).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_result_vertices(
    result: *const Reconstruction,
    vertices: *mut Vertex,
    capacity: usize,
    size: usize,
) -> Status {
    guarded(|| {
        // SAFETY: the crate's rules.
        unsafe {
            let found = borrowed(result, "result")?.result.vertices();
            copy_out(found.map(Vertex::from), vertices, capacity, size, "vertices")
        }
    })
}

/// Gives the `count` of the hits of all tracks and, unless `hits` is NULL, copies them to that array, which has room for
/// `capacity`. They come track by track, in order along each. `size` is sizeof(itstrack_hit).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_result_hits(
    result: *const Reconstruction,
    hits: *mut Hit,
    capacity: usize,
    size: usize,
    count: *mut usize,
) -> Status {
    guarded(|| {
        let narrow = |hit: itstrack::Hit| Hit { track: hit.track as i32, cluster: hit.cluster as i32 };
        // SAFETY: the crate's rules.
        unsafe {
            let found: Vec<_> = borrowed(result, "result")?.result.hits().map(narrow).collect();
            count_and_copy(found.into_iter(), hits, capacity, size, count, "hits")
        }
    })
}

/// Copies each track's distance from its vertex to an array with room for `capacity`. `size` is
/// sizeof(itstrack_vertex_dca).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_result_vertex_dcas(
    result: *const Reconstruction,
    dcas: *mut VertexDca,
    capacity: usize,
    size: usize,
) -> Status {
    guarded(|| {
        let filled = |dca: Option<itstrack::VertexDca>| {
            let [xy, z, sigma_xy, sigma_z] =
                dca.map_or([f32::NAN; 4], |dca| [dca.xy, dca.z, dca.sigma_xy, dca.sigma_z]);
            VertexDca { xy, z, sigma_xy, sigma_z }
        };
        // SAFETY: the crate's rules.
        unsafe {
            let found = borrowed(result, "result")?.result.vertex_dcas();
            copy_out(found.into_iter().map(filled), dcas, capacity, size, "dcas")
        }
    })
}

/// Copies each track's mean cluster size, in pixels and corrected for its angle, to an array with room for `capacity`.
/// The result must have been made of pixels, of compact clusters, or of clusters with `pixels`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_result_mean_sizes(
    result: *const Reconstruction,
    sizes: *mut f32,
    capacity: usize,
) -> Status {
    guarded(|| {
        // SAFETY: the crate's rules.
        unsafe {
            let found = borrowed(result, "result")?.result.mean_sizes();
            let found = found.ok_or_else(|| misuse("the result's clusters have no sizes".to_owned()))?;
            copy_out(found.into_iter(), sizes, capacity, size_of::<f32>(), "sizes")
        }
    })
}

/// Points `text` at a warning, counted from 0. It lives as long as the result.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_result_warning(
    result: *const Reconstruction,
    number: usize,
    text: *mut *const c_char,
) -> Status {
    guarded(|| {
        // SAFETY: the crate's rules.
        let warnings = unsafe { &borrowed(result, "result")?.warnings };
        let missing = || misuse(format!("there is no warning {number} among {}", warnings.len()));
        let (text, warning) = (present(text, "text")?, warnings.get(number).ok_or_else(missing)?);
        // SAFETY: the crate's rules.
        unsafe { text.write(warning.as_ptr()) };
        Ok(())
    })
}

/// Frees a result, or does nothing with NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_result_free(result: *mut Reconstruction) {
    // SAFETY: the crate's rules.
    unsafe { free(result) }
}

//! Decays and conversions, as C's structs.

use crate::boundary::{Status, borrowed, guarded};
use crate::growth::Growing;
use crate::results::{Reconstruction, count_and_copy};

/// A neutral particle that shows as two tracks from one point: a K0s, a Lambda, its antiparticle or a photon.
#[repr(C)]
pub struct V0 {
    /// The readout frame of its vertex.
    pub rof: i64,
    /// The place of the vertex that it comes from, among the result's.
    pub vertex: i32,
    /// The places of its daughters among the result's tracks.
    pub positive: i32,
    pub negative: i32,
    /// What the default selection takes it for: 310, 3122, -3122 or 22; or 0 for nothing.
    pub pdg: i32,
    /// What it likeliest is, selected or not. The daughters are fitted with the masses of that.
    pub hypothesis: i32,
    /// Its mass as that, and the standard deviation, which is 0 for a photon.
    pub mass: f32,
    pub sigma_mass: f32,
    /// Its mass as a K0s, a Lambda, an anti-Lambda and a photon.
    pub masses: [f32; 4],
    /// The decay point, and its xx, xy, yy, xz, yz and zz.
    pub position: [f32; 3],
    pub covariance: [f32; 6],
    /// The same of its momentum.
    pub momentum: [f32; 3],
    pub momentum_covariance: [f32; 6],
    /// The daughters' momenta at the decay point.
    pub positive_momentum: [f32; 3],
    pub negative_momentum: [f32; 3],
    /// The distance from its vertex, and the cosine of the angle between that way and its momentum.
    pub decay_length: f32,
    pub cos_pointing: f32,
    /// The distance at which the daughters pass each other.
    pub daughter_dca: f32,
    /// The variables of Armenteros and Podolanski.
    pub alpha: f32,
    pub qt: f32,
    /// The chi-squared of the daughters' meeting, and that of its pointing to the vertex.
    pub chi2: f32,
    pub pointing_chi2: f32,
    /// The log-odds of the hypothesis against two unrelated tracks.
    pub score: f32,
    /// 0, as in a track.
    pub reserved: u32,
}

// SAFETY: numbers may be zero.
unsafe impl Growing for V0 {
    const NAME: &str = "itstrack_v0";
    const RELEASED: &[usize] = &[];
}

impl From<itstrack::V0> for V0 {
    fn from(v0: itstrack::V0) -> V0 {
        V0 {
            rof: v0.rof as i64,
            vertex: v0.vertex as i32,
            positive: v0.positive as i32,
            negative: v0.negative as i32,
            pdg: v0.pdg,
            hypothesis: v0.hypothesis,
            mass: v0.mass,
            sigma_mass: v0.sigma_mass,
            masses: v0.masses,
            position: v0.position,
            covariance: v0.covariance,
            momentum: v0.momentum,
            momentum_covariance: v0.momentum_covariance,
            positive_momentum: v0.positive_momentum,
            negative_momentum: v0.negative_momentum,
            decay_length: v0.decay_length,
            cos_pointing: v0.cos_pointing,
            daughter_dca: v0.daughter_dca,
            alpha: v0.alpha,
            qt: v0.qt,
            chi2: v0.chi2,
            pointing_chi2: v0.pointing_chi2,
            score: v0.score,
            reserved: 0,
        }
    }
}

/// Gives the `count` of the V0s, which the setting `v0` asks for, and unless `v0s` is NULL copies them to that array,
/// which has room for `capacity`. `size` is sizeof(itstrack_v0).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_result_v0s(
    result: *const Reconstruction,
    v0s: *mut V0,
    capacity: usize,
    size: usize,
    count: *mut usize,
) -> Status {
    guarded(|| {
        // SAFETY: the crate's rules.
        unsafe {
            let found = borrowed(result, "result")?.result.v0s();
            count_and_copy(found.map(V0::from), v0s, capacity, size, count, "v0s")
        }
    })
}

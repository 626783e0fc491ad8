//! The decays and conversions of a result.

use super::Reconstruction;
use itstrack_core::secondary::{MOTHERS, Mother, mother_of};

/// A neutral particle that shows as two tracks from one point: a K⁰ₛ, a Λ, its antiparticle or a photon.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct V0 {
    /// The number of its vertex's readout frame.
    pub rof: u64,
    /// The vertex that it comes from, as a place among [`Reconstruction::vertices`].
    pub vertex: usize,
    /// Its positive daughter, as a place among [`Reconstruction::tracks`].
    pub positive: usize,
    /// Its negative daughter.
    pub negative: usize,
    /// The PDG code of what the default selection takes it for: 310, 3122, -3122 or 22; or 0 for nothing.
    pub pdg: i32,
    /// The code of what it likeliest is, selected or not. The daughters are fitted with the masses of that.
    pub hypothesis: i32,
    /// Its mass as that (GeV/c²).
    pub mass: f32,
    /// The standard deviation of that mass; 0 for a photon, whose daughters are fitted as parallel.
    pub sigma_mass: f32,
    /// Its mass as a K⁰ₛ, a Λ, an anti-Λ and a photon.
    pub masses: [f32; 4],
    /// Global x, y and z of the decay point (cm).
    pub position: [f32; 3],
    /// xx, xy, yy, xz, yz and zz (cm²).
    pub covariance: [f32; 6],
    /// Its momentum (GeV/c).
    pub momentum: [f32; 3],
    /// The covariance of that, in the same order.
    pub momentum_covariance: [f32; 6],
    /// The positive daughter's momentum at the decay point.
    pub positive_momentum: [f32; 3],
    /// The negative daughter's.
    pub negative_momentum: [f32; 3],
    /// The distance from its vertex to the decay point (cm).
    pub decay_length: f32,
    /// The cosine of the angle between that way and its momentum.
    pub cos_pointing: f32,
    /// The distance at which the daughters pass each other (cm).
    pub daughter_dca: f32,
    /// Armenteros and Podolanski's α: the difference of the daughters' momenta along its own, over their sum.
    pub alpha: f32,
    /// Their qT: a daughter's momentum across its own (GeV/c).
    pub qt: f32,
    /// χ² of the daughters' meeting, for one degree of freedom; for a photon, three.
    pub chi2: f32,
    /// χ² of its pointing to the vertex, for two.
    pub pointing_chi2: f32,
    /// The log-odds of the hypothesis against two unrelated tracks.
    pub score: f32,
}

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

impl Reconstruction {
    /// The V0s, in an order that is the same on every back end. There are none without the setting `v0`.
    pub fn v0s(&self) -> impl ExactSizeIterator<Item = V0> {
        self.output.v0s.iter().map(|v0| {
            let vertex = self.output.vertices[v0.vertex as usize];
            let [positive, negative] =
                [v0.positive_momentum, v0.negative_momentum].map(|own| own.map(f64::from));
            let sum = [0, 1, 2].map(|axis| positive[axis] + negative[axis]);
            let mass_as = |mother: &Mother| {
                let energy = |momentum, mass: f32| (dot(momentum, momentum) + f64::from(mass).powi(2)).sqrt();
                let total = energy(positive, mother.positive_mass) + energy(negative, mother.negative_mass);
                (total * total - dot(sum, sum)).max(0.0).sqrt() as f32
            };
            let mothers: [Mother; MOTHERS as usize] = std::array::from_fn(|number| mother_of(number as u32));
            let own = mothers.iter().find(|mother| mother.pdg == v0.hypothesis).expect("it is one of them");
            let origin = [vertex.x, vertex.y, vertex.z];
            let way = [0, 1, 2].map(|axis| f64::from(v0.position[axis] - origin[axis]));
            let share = dot(positive, sum) / dot(sum, sum);
            V0 {
                rof: self.info.rof_numbers[vertex.rof as usize],
                vertex: v0.vertex as usize,
                positive: v0.positive as usize,
                negative: v0.negative as usize,
                pdg: v0.pdg,
                hypothesis: v0.hypothesis,
                mass: mass_as(own),
                sigma_mass: v0.sigma_mass,
                masses: mothers.each_ref().map(mass_as),
                position: v0.position,
                covariance: v0.covariance,
                momentum: sum.map(|part| part as f32),
                momentum_covariance: v0.momentum_covariance,
                positive_momentum: v0.positive_momentum,
                negative_momentum: v0.negative_momentum,
                decay_length: dot(way, way).sqrt() as f32,
                cos_pointing: v0.cos_pointing,
                daughter_dca: v0.daughter_dca,
                alpha: (2.0 * share - 1.0) as f32,
                qt: (dot(positive, positive) - share * dot(positive, sum)).max(0.0).sqrt() as f32,
                chi2: v0.chi2,
                pointing_chi2: v0.pointing_chi2,
                score: v0.score,
            }
        })
    }
}

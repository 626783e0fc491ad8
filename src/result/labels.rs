//! Truth for the tables of a finished reconstruction.

use itstrack_core::data::NONE;

/// Whose some clusters or tracks are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Label {
    /// The commonest owner, and the lowest of several; -1 if all are noise.
    pub owner: i64,
    /// How many are that owner's.
    pub own: usize,
    /// Whether all are.
    pub pure: bool,
}

impl Label {
    /// Negative owners are noise.
    pub fn of(owners: impl Iterator<Item = i64>) -> Label {
        let mut owners: Vec<i64> = owners.collect();
        owners.sort_unstable();
        let runs = owners.chunk_by(|a, b| a == b).filter(|run| run[0] >= 0);
        let (owner, own) = runs.rev().max_by_key(|run| run.len()).map_or((-1, 0), |run| (run[0], run.len()));
        Label { owner, own, pure: own > 0 && own == owners.len() }
    }

    /// The same for clusters with a second owner, to whom they are not foreign.
    pub fn of_merged(clusters: impl Iterator<Item = [i64; 2]> + Clone) -> Label {
        let common =
            common_owner(clusters.clone().map(|owners| owners.map(|owner| (owner >= 0).then_some(owner))));
        Label::of(clusters.map(|[first, _]| common.unwrap_or(first)))
    }
}

/// The particle that is in all of some clusters, if one is. Each has up to two, and the first is preferred.
pub fn common_owner<T: Copy + PartialEq>(
    clusters: impl Iterator<Item = [Option<T>; 2]> + Clone,
) -> Option<T> {
    let mut candidates = clusters.clone().next()?.into_iter().flatten();
    candidates.find(|&candidate| clusters.clone().all(|owners| owners.contains(&Some(candidate))))
}

/// The two particles with most pixels in each of `count` clusters, or -1. Between equals the lower number comes
/// first. `pixels` gives each one's cluster and particle; those that lack either do not count.
pub fn leading_particles(pixels: impl Iterator<Item = (i64, i64)>, count: usize) -> Vec<[i64; 2]> {
    let mut pairs: Vec<(i64, i64)> =
        pixels.filter(|&(cluster, particle)| cluster >= 0 && particle >= 0).collect();
    pairs.sort_unstable();
    let mut leading = vec![[-1; 2]; count];
    for of_cluster in pairs.chunk_by(|a, b| a.0 == b.0) {
        let mut shares: Vec<&[(i64, i64)]> = of_cluster.chunk_by(|a, b| a == b).collect();
        shares.sort_by_key(|share| std::cmp::Reverse(share.len()));
        leading[of_cluster[0].0 as usize] =
            [0, 1].map(|rank| shares.get(rank).map_or(-1, |share| share[0].1));
    }
    leading
}

/// What the input says of a reconstruction's clusters and vertices.
#[derive(Debug)]
pub struct TruthLabels {
    /// The particle and the second particle of each position in the frame's columns.
    pub owners: Vec<[i64; 2]>,
    /// For each vertex, if the particles' collisions are known.
    pub vertices: Option<Vec<Label>>,
    /// For each seeding vertex, if the collisions' positions are known.
    pub seed_vertices: Option<Vec<Label>>,
}

impl TruthLabels {
    pub fn of(&self, clusters: &[u32]) -> Label {
        let present = clusters.iter().filter(|&&position| position != NONE);
        Label::of_merged(present.map(|&position| self.owners[position as usize]))
    }
}

#[cfg(test)]
mod tests {
    use super::Label;

    #[test]
    fn the_commonest_particle_labels_and_noise_never_does() {
        let label = |owners: &[i64]| Label::of(owners.iter().copied());
        assert_eq!(label(&[7, 7, 7]), Label { owner: 7, own: 3, pure: true });
        assert_eq!(label(&[9, 4, 9, 4]), Label { owner: 4, own: 2, pure: false });
        assert_eq!(label(&[-1, -1, 3]), Label { owner: 3, own: 1, pure: false });
        assert_eq!(label(&[-1, -1]), Label { owner: -1, own: 0, pure: false });
    }
}

use crate::{Helix, LAYER, between, setup};
use fastrand::Rng;
use itstrack_core::helix::{advance, offset_of, turn_to_radius};
use itstrack_core::index::{Cluster, Grid, USED, bin_of, make_grid};
use itstrack_core::scene::{RofRange, Scene};
use itstrack_core::search::{Area, first_in, next_in, patch_along, shell_of};
use itstrack_core::setup::NONE;

/// One layer of `count` clusters, a tenth of them used, indexed the plain way.
fn index(rng: &mut Rng, count: u32) -> (Grid, Vec<u32>, Vec<Cluster>) {
    let grid = make_grid(LAYER, 0, 0, count);
    let mut clusters: Vec<Cluster> = (0..count)
        .map(|_| {
            let (phi, radius) = (between(rng, -3.2, 3.2), between(rng, 19.7, 20.3));
            let [x, y, z] =
                [radius * phi.cos(), radius * phi.sin(), between(rng, -45.0, 45.0)].map(|value| value as f32);
            Cluster { x, y, z, tag: if rng.u32(..10) == 0 { USED } else { 0 } }
        })
        .collect();
    clusters.sort_by_key(|cluster| bin_of(grid, *cluster));
    let start = |bin| clusters.partition_point(|cluster| bin_of(grid, *cluster) < bin) as u32;
    (grid, (0..=count + 1).map(start).collect(), clusters)
}

#[test]
fn a_grid_has_room_for_its_bins() {
    for count in [0, 1, 2, 3, 31, 33, 1000, 65_536, 3_000_000, 2_000_000_000] {
        let grid = make_grid(LAYER, 0, 0, count);
        let bins = u64::from(grid.columns) << grid.row_bits;
        assert!((u64::from(count) / 2..=u64::from(count) + 1).contains(&bins), "{bins} bins for {count}");
    }
}

#[test]
fn the_grid_search_finds_all_that_a_brute_force_search_finds() {
    let rng = &mut Rng::with_seed(5);
    let mut total = 0;
    for count in [0, 1, 2, 5, 33, 500, 20_000] {
        let (grid, bins, clusters) = index(rng, count);
        let rofs = RofRange { first: 0, end: 1 };
        let (layers, grids, reach) = (&[LAYER], &[grid], &[rofs]);
        let scene = Scene {
            setup: setup(),
            beam_x: 0.0,
            beam_y: 0.0,
            layers,
            routes: &[],
            grids,
            bins: &bins,
            clusters: &clusters,
            reach,
            vertices: &[],
        };
        for _ in 0..500 {
            let start = Helix::random(rng).after(5.0).path();
            let path = advance(start, turn_to_radius(start, LAYER.radius));
            let [across, along_z] = [(); 2].map(|()| 10f64.powf(between(rng, -1.5, 0.5)) as f32);
            let is_near = |cluster: &Cluster| {
                let offset = offset_of(path, cluster.x, cluster.y, cluster.z);
                offset.along.abs() < 10.0 && offset.across.abs() < across && offset.z.abs() < along_z
            };
            let expected: Vec<u32> = (0..)
                .zip(&clusters)
                .filter(|(_, cluster)| cluster.tag != USED && is_near(cluster))
                .map(|(place, _)| place)
                .collect();

            let patch = patch_along(shell_of(scene, 0), path, across, along_z);
            let mut cursor = first_in(scene, Area { layer: 0, rofs, patch });
            let mut found = Vec::new();
            while cursor.cluster != NONE {
                found.extend(is_near(&clusters[cursor.cluster as usize]).then_some(cursor.cluster));
                cursor = next_in(scene, cursor);
            }
            found.sort_unstable();
            assert_eq!(found, expected, "{path:?}, {across} by {along_z} cm, among {count}");
            total += found.len();
        }
    }
    assert!(total > 1000);
}

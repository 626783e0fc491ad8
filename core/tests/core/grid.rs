use crate::{Helix, LAYER, between, setup, spread};
use fastrand::Rng;
use itstrack_core::data::{Cluster, NONE, RofRange, USED, is_used, rof_of};
use itstrack_core::detector::Layer;
use itstrack_core::index::{
    Area, EventView, Grid, bin_of, first_in, make_grid, next_in, patch_along, shell_of,
};
use itstrack_core::propagation::{advance, offset_of, turn_to_radius};

/// One layer of several readout frames, seen from a beam off its axis.
struct Index {
    layer: Layer,
    beam: [f32; 2],
    grids: Vec<Grid>,
    bins: Vec<u32>,
    clusters: Vec<Cluster>,
    reach: Vec<RofRange>,
}

impl Index {
    /// Readout frames of `counts` clusters, indexed the plain way. A tenth are used, and some lie beyond the ends.
    fn random(rng: &mut Rng, counts: &[u32]) -> Index {
        let radius = spread(rng, 4.0, 60.0);
        let (radial_spread, half_length) =
            (radius * spread(rng, 0.002, 0.08), radius * spread(rng, 1.0, 6.0));
        let beam = [(); 2].map(|()| between(rng, -0.2, 0.2) as f32);
        let [radius_f32, radial_spread_f32] = [radius as f32, radial_spread as f32];
        let layer = Layer {
            radius: radius_f32,
            radial_spread: radial_spread_f32,
            half_length: half_length as f32,
            ..LAYER
        };
        let (mut grids, mut clusters) = (Vec::new(), Vec::new());
        for (rof, &count) in (0..).zip(counts) {
            grids.push(make_grid(layer, rof, clusters.len() as u32, count));
            clusters.extend((0..count).map(|_| {
                let (sin, cos) = between(rng, -3.2, 3.2).sin_cos();
                let radius = radius + between(rng, -radial_spread, radial_spread);
                let [x, y, z] = [radius * cos, radius * sin, half_length * between(rng, -1.1, 1.1)];
                let tag = rof | if rng.u32(..10) == 0 { USED } else { 0 };
                Cluster { x: x as f32 - beam[0], y: y as f32 - beam[1], z: z as f32, tag }
            }));
        }
        let bin = |cluster: &Cluster| bin_of(grids[rof_of(*cluster) as usize], *cluster);
        clusters.sort_by_cached_key(bin);
        let start = |first| clusters.partition_point(|cluster| bin(cluster) < first) as u32;
        let bins = (0..=(clusters.len() + counts.len()) as u32).map(start).collect();
        let reach = vec![RofRange { first: 0, end: counts.len() as u32 }; counts.len()];
        Index { layer, beam, grids, bins, clusters, reach }
    }

    fn view(&self) -> EventView<'_> {
        let Index { layer, beam: [beam_x, beam_y], grids, bins, clusters, reach } = self;
        let (layers, beam_x, beam_y) = (std::slice::from_ref(layer), *beam_x, *beam_y);
        EventView {
            setup: setup(),
            beam_x,
            beam_y,
            layers,
            configs: &[],
            grids,
            bins,
            clusters,
            reach,
            last_rofs: &[],
            dead_areas: &[],
            field: &[],
            vertices: &[],
        }
    }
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
    for count in [0, 1, 2, 5, 33, 500, 20_000].into_iter().cycle().take(70) {
        let counts = [rng.u32(..300), count, rng.u32(..3)];
        let index = Index::random(rng, &counts);
        let (view, clusters, radius) = (index.view(), &index.clusters, index.layer.radius);
        for _ in 0..100 {
            let start = Helix::random(rng).after(1.0).path();
            let path = advance(start, turn_to_radius(start, radius));
            let [across, along_z] = [(); 2].map(|()| radius * spread(rng, 0.0015, 0.15) as f32);
            let rofs = RofRange { first: rng.u32(..2), end: rng.u32(2..4) };
            let is_near = |cluster: &Cluster| {
                let offset = offset_of(path, cluster.x, cluster.y, cluster.z);
                offset.along.abs() < 0.5 * radius && offset.across.abs() < across && offset.z.abs() < along_z
            };
            let is_free = |cluster| !is_used(cluster) && (rofs.first..rofs.end).contains(&rof_of(cluster));
            let expected: Vec<u32> = (0..)
                .zip(clusters)
                .filter(|(_, cluster)| is_free(**cluster) && is_near(cluster))
                .map(|(place, _)| place)
                .collect();

            let patch = patch_along(shell_of(view, 0), path, across, along_z);
            let mut cursor = first_in(view, Area { layer: 0, rofs, patch });
            let mut found = Vec::new();
            while cursor.cluster != NONE {
                found.extend(is_near(&clusters[cursor.cluster as usize]).then_some(cursor.cluster));
                cursor = next_in(view, cursor);
            }
            found.sort_unstable();
            assert_eq!(
                found, expected,
                "{path:?}, {across} by {along_z} cm, among {count} on {:?}",
                index.layer
            );
            total += found.len();
        }
    }
    assert!(total > 1000);
}

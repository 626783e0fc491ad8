//! Places where trackers tend to lose things: where the azimuth wraps round, and beside a large vertex.

use crate::sheet::Sheet;
use crate::support::Desk;
use std::collections::{BTreeMap, HashSet};

#[test]
fn particles_that_cross_a_seam_of_the_azimuth_are_found_as_often_as_when_turned_away() {
    let desk = Desk::simulating("--rofs 40 --collisions 2 --multiplicity 80 --beam 0,0 --efficiency 1");
    let clusters = desk.sheet("frame/clusters");
    let mut particles = BTreeMap::<i64, Vec<usize>>::new();
    (0..clusters.rows())
        .for_each(|row| particles.entry(clusters["particle"][row] as i64).or_default().push(row));
    particles.retain(|&particle, rows| particle >= 0 && rows.len() == 7);

    let found_after_turning = |angle: f64| {
        let (sin, cos) = angle.sin_cos();
        desk.change_clusters(|sheet| {
            let turned =
                sheet["x"].iter().zip(&sheet["y"]).map(|(x, y)| (x * cos - y * sin, x * sin + y * cos));
            (sheet["x"], sheet["y"]) = turned.unzip();
            sheet.change("alpha", |alpha| alpha + angle);
        });
        let tracks = desk.tracks("changed");
        let sorted = |track| {
            let mut rows = tracks.clusters_of(track);
            rows.sort_unstable();
            rows
        };
        (0..tracks.rows()).map(sorted).collect::<HashSet<_>>()
    };
    let [here, away, further] = [0.0, 1.0, 2.5].map(found_after_turning);

    // The arc tangent jumps at ±π, and the integer azimuth at 0.
    let (x, y) = (&clusters["x"], &clusters["y"]);
    for side in [-1.0, 1.0] {
        let crosses = |rows: &&Vec<usize>| {
            let is_above = |row: &usize| y[*row] > 0.0;
            rows.iter().all(|&row| side * x[row] > 0.0)
                && rows.iter().any(is_above)
                && !rows.iter().all(is_above)
        };
        let crossing: Vec<_> = particles.values().filter(crosses).collect();
        let [here, away, further] = [&here, &away, &further]
            .map(|found| crossing.iter().filter(|&&rows| found.contains(rows)).count());
        let all = crossing.len();
        assert!(all > 50 && 10 * here > 8 * all, "{here} of {all} are found");
        assert!(here + 1 >= away.max(further), "{here} at the seam, but {away} and {further} away from it");
    }
}

/// Readout frames of the set `name`, without the truth.
fn bare(desk: &Desk, name: &str) -> Sheet {
    desk.sheet(&format!("{name}/clusters")).without(&["particle"])
}

#[test]
fn small_vertices_are_found_beside_large_ones_at_every_multiplicity() {
    let desk = Desk::new();
    desk.ok("simulate -o large --rofs 30 --collisions 1.5 --multiplicity 1200 --seed 2");
    let large = desk.sheet("large/collisions");
    // The percent that are kept. A vertex of a few tracks cannot be told from the large one's decays.
    for (multiplicity, least) in [(8, 80), (15, 90), (40, 100)] {
        let name = format!("small{multiplicity}");
        desk.ok(&format!(
            "simulate -o {name} --rofs 30 --collisions 3 --multiplicity {multiplicity} --noise 0"
        ));
        let mut both = bare(&desk, "large");
        both.0.iter_mut().zip(bare(&desk, &name).0).for_each(|((_, values), (_, more))| values.extend(more));
        both.write(&desk.path("both.parquet"));

        let small = desk.sheet(&format!("{name}/collisions"));
        let distance = |collision: usize, others: &Sheet| {
            let same_rof = others.filter("rof", |rof| rof == small["rof"][collision]);
            same_rof["z"].iter().map(|z| (z - small["z"][collision]).abs()).fold(f64::INFINITY, f64::min)
        };
        // Nearer than this, the large vertex itself would pass for the small one.
        let beside: Vec<usize> =
            (0..small.rows()).filter(|&row| (0.2..99.0).contains(&distance(row, &large))).collect();
        let [alone, together] = [&name, "both.parquet --bz 0.5 --beam 0.03,-0.02"].map(|input| {
            desk.tracks(input);
            let vertices = desk.sheet("out/vertices");
            beside.iter().filter(|&&collision| distance(collision, &vertices) < 0.05).count()
        });
        let all = beside.len();
        assert!(
            all > 50 && 10 * alone >= 9 * all && 100 * together >= least * alone,
            "{multiplicity} particles: of {all}, {alone} alone and {together} beside a large vertex"
        );
    }
}

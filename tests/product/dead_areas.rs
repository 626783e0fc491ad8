//! Tracks through dead chips and staves, and through staves that overlap.

use crate::support::{Desk, number};

/// The tracks of five clusters or more that start out within 3° of the x axis, and hardly bend.
fn along_x(desk: &Desk, arguments: &str) -> usize {
    let tracks = desk.tracks(arguments).filter("phi", |phi| phi.abs() < 0.05).filter("pt", |pt| pt > 0.7);
    (0..tracks.rows()).filter(|&track| tracks.clusters_of(track).len() >= 5).count()
}

#[test]
fn dead_staves_are_noticed_and_stepped_over() {
    let desk = Desk::simulating("--rofs 100 --pt 0.8,2");
    let whole = along_x(&desk, "frame");
    assert!(whole > 30, "{whole}");
    for (dead, mode) in
        [([3.0, 6.0], "async"), ([1.0, 4.0], "async"), ([3.0, 3.0], "sync"), ([4.0, 5.0], "sync")]
    {
        desk.change_clusters(|sheet| {
            let is_dead = |row: usize| {
                dead.contains(&sheet["layer"][row]) && sheet["y"][row].atan2(sheet["x"][row]).abs() < 0.13
            };
            *sheet = sheet.select((0..sheet.rows()).filter(|&row| !is_dead(row)));
        });
        let found = along_x(&desk, &format!("changed --mode {mode}"));
        assert!(100 * found >= 85 * whole, "{found} of {whole} past {dead:?} in {mode}");
    }
}

#[test]
fn a_map_of_dead_chips_finds_the_tracks_through_them() {
    let desk = Desk::simulating("--rofs 60 --operated pixels,dead");
    let gapped = |options: &str| {
        number(&desk.figures("frame", &format!("--mode sync {options}")), "efficiency_gapped_full")
    };
    let (without, with) = (gapped("--dead-chips none"), gapped(""));
    assert!(with > without + 0.1, "{without} without the map, and {with} with it");
}

#[test]
fn a_particle_with_two_clusters_on_every_layer_has_one_track() {
    let desk = Desk::simulating("--rofs 10 --pt 20,30 --noise 0");
    let single = desk.tracks("frame").rows();
    let (collisions, particles) = (desk.sheet("frame/collisions"), desk.sheet("frame/particles"));
    desk.change_clusters(|sheet| {
        let rows = sheet.rows();
        *sheet = sheet.select((0..rows).chain(0..rows));
        for row in rows..2 * rows {
            // They are nearly straight, so the next sensor is met 1 mm farther along the line from the collision.
            let collision = particles["collision"][sheet["particle"][row] as usize] as usize;
            let growth = 0.1 / sheet["x"][row].hypot(sheet["y"][row]);
            for axis in ["x", "y", "z"] {
                sheet[axis][row] += growth * (sheet[axis][row] - collisions[axis][collision]);
            }
        }
    });
    let figures = desk.figures("changed", "");
    assert!(number(&figures, "clone_rate") < 0.01, "{figures}");
    assert!(single > 100 && 100 * desk.sheet("out/tracks").rows().abs_diff(single) <= 3 * single);
}

//! What `simulate --operated` makes.

use crate::sheet::Sheet;
use crate::support::{Desk, number};
use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

/// The numbers of a CSV file, with NaN for words.
pub fn csv(desk: &Desk, name: &str) -> Sheet {
    let mut bytes = desk.read(name);
    if name.ends_with(".gz") {
        let packed = std::mem::take(&mut bytes);
        flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut bytes).unwrap();
    }
    let text = String::from_utf8(bytes).unwrap();
    let mut lines = text.lines();
    let mut sheet = Sheet(lines.next().unwrap().split(',').map(|name| (name.into(), Vec::new())).collect());
    for line in lines {
        let cells = line.split(',').map(|cell| cell.parse().unwrap_or(f64::NAN));
        sheet.0.iter_mut().zip(cells).for_each(|((_, values), cell)| values.push(cell));
    }
    sheet
}

/// Some columns of whole numbers, row by row.
pub fn records<const N: usize>(sheet: &Sheet, names: [&str; N]) -> Vec<[i64; N]> {
    let columns = names.map(|name| &sheet[name]);
    (0..sheet.rows()).map(|row| columns.map(|column| column[row] as i64)).collect()
}

#[test]
fn its2_gets_its_real_numbers_of_chips_and_clusters_lie_where_their_pixels_are() {
    let desk = Desk::simulating("--rofs 3 --operated");
    let (chips, clusters) = (csv(&desk, "frame/chips.csv.gz"), desk.sheet("frame/clusters"));
    let on_layer = |layer: u8| chips["layer"].iter().filter(|&&each| each == f64::from(layer)).count();
    assert_eq!([0, 1, 2, 3, 4, 5, 6].map(on_layer), [108, 144, 180, 2688, 3360, 8232, 9408]);
    let staves = BTreeSet::from_iter(records(&chips, ["layer", "half_barrel", "stave"]));
    assert_eq!(staves.len(), 192);

    for row in 0..clusters.rows() {
        let chip = |name: &str| chips[name][clusters["chip"][row] as usize];
        let (x, z) = (0.744912 - 0.002688 * clusters["row"][row], 0.002924 * clusters["col"][row] - 1.495626);
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            let global =
                chip(&format!("r{axis}0")) * x + chip(&format!("r{axis}2")) * z + chip(&format!("c{name}"));
            assert!((clusters[name][row] - global).abs() < 1e-5, "{name} of row {row}");
        }
        assert!((clusters["alpha"][row] - f64::atan2(-chip("r11"), -chip("r01"))).abs() < 1e-6);
    }

    let pixels = records(&desk.sheet("frame/pixels"), ["rof", "chip", "row", "col"]);
    assert!(pixels.is_sorted_by(|a, b| a < b));
    let mut left: BTreeMap<[i64; 2], i64> = BTreeMap::new();
    pixels.iter().for_each(|&[rof, chip, ..]| *left.entry([rof, chip]).or_default() += 1);
    for [rof, chip, size] in records(&clusters, ["rof", "chip", "size"]) {
        *left.get_mut(&[rof, chip]).unwrap() -= size;
    }
    assert!(left.values().all(|&count| count == 0));
}

#[test]
fn dead_chips_never_fire_and_hot_pixels_always_do_and_frames_can_share_them() {
    let desk = Desk::simulating("--rofs 4 --operated dead,hot");
    assert_eq!(desk.json("frame/set.json")["operated"], serde_json::json!(["pixels", "dead", "hot"]));
    let dead = BTreeSet::from_iter(records(&csv(&desk, "frame/dead_chips.csv"), ["chip_id"]));
    let hot = records(&csv(&desk, "frame/hot_pixels.csv"), ["chip_id", "row", "col"]);
    assert!((550..680).contains(&dead.len()) && hot.len() == 300, "{} {}", dead.len(), hot.len());
    let pixels = BTreeSet::from_iter(records(&desk.sheet("frame/pixels"), ["rof", "chip", "row", "col"]));
    assert!(pixels.iter().all(|&[_, chip, ..]| !dead.contains(&[chip])));
    for [chip, row, col] in hot.into_iter().filter(|&[chip, ..]| !dead.contains(&[chip])) {
        assert!((0..4).all(|rof| pixels.contains(&[rof, chip, row, col])));
    }

    desk.ok("simulate -o same --rofs 1 --operated --seed 2 --fault-seed 1");
    desk.ok("simulate -o other --rofs 1 --operated --seed 2");
    for name in ["dead_chips.csv", "hot_pixels.csv"] {
        let [first, same, other] = ["frame", "same", "other"].map(|set| desk.read(&format!("{set}/{name}")));
        assert!(first == same && first != other);
    }
}

#[test]
fn hits_are_seen_in_two_or_three_readout_frames_and_a_few_only_late() {
    let desk = Desk::simulating("--rofs 30 --noise 0 --operated time");
    let [clusters, particles, collisions] =
        ["clusters", "particles", "collisions"].map(|name| desk.sheet(&format!("frame/{name}")));
    let mut hits: BTreeMap<[i64; 2], BTreeSet<i64>> = BTreeMap::new();
    for [particle, chip, rof] in records(&clusters, ["particle", "chip", "rof"]) {
        let collision = particles["collision"][particle as usize] as usize;
        assert!(
            (collisions["first_rof"][collision]..=collisions["last_rof"][collision]).contains(&(rof as f64))
        );
        let own = (collisions["time_ns"][collision] / 4940.3) as i64;
        if own < 26 {
            hits.entry([particle, chip]).or_default().insert(rof - own);
        }
    }
    let share =
        |rofs: &[i64]| hits.values().filter(|seen| seen.iter().eq(rofs)).count() as f64 / hits.len() as f64;
    let [two, three, late] = [share(&[0, 1]), share(&[0, 1, 2]), share(&[1, 2])];
    assert!(two > 0.15 && three > 0.5 && late > 0.0 && two + three + late > 0.95, "{two} {three} {late}");
    assert!(collisions["time_ns"].is_sorted());
}

#[test]
fn pixels_alone_give_clusters_as_good_as_the_detector_file_says() {
    let desk = Desk::simulating("--rofs 60 --operated pixels");
    let sizes = &desk.sheet("frame/clusters").filter("particle", |particle| particle >= 0.0)["size"];
    let mean = sizes.iter().sum::<f64>() / sizes.len() as f64;
    assert!((4.0..6.0).contains(&mean), "{mean}");
    let figures = desk.figures("frame/clusters.parquet", "--bz 0.5 --beam 0.03,-0.02");
    assert!(
        number(&figures, "efficiency") > 0.97 && number(&figures, "long_primaries") > 1500.0,
        "{figures}"
    );
    let pulls = figures["pulls"].as_array().unwrap();
    assert!(pulls.iter().all(|pull| (number(pull, "width") - 1.0).abs() < 0.15), "{pulls:?}");
}

#[test]
fn a_plain_frame_replaces_an_operated_one_whole_and_leaves_a_users_own_maps() {
    let desk = Desk::simulating("--rofs 1 --operated");
    desk.ok("simulate -o frame --rofs 1 --overwrite");
    assert_eq!(
        desk.listing("frame"),
        ["clusters.parquet", "collisions.parquet", "particles.parquet", "set.json"]
    );
    desk.write("frame/dead_chips.csv", "chip_id\n7\n");
    desk.ok("simulate -o frame --rofs 1 --overwrite");
    assert_eq!(desk.read("frame/dead_chips.csv"), b"chip_id\n7\n");
}

#[test]
fn a_detector_that_chips_cannot_cover_is_refused_with_the_reason() {
    let desk = Desk::new();
    desk.fails("simulate -o frame --operated --detector its1", 2, &["its1", "matrix"]);
    let its2 = desk.ok("detector show its2").stdout;
    for (from, to, reason) in [
        ("first_chip = 108", "first_chip = 100", "first_chip must be 108 or more"),
        ("half_length = 13.56", "half_length = 1.0", "shorter than one"),
        ("rows = 512", "rows = 2048", "radial_spread"),
        ("half_length = 73.87", "half_length = 900.0", "would pass 65535"),
    ] {
        desk.write("changed.toml", its2.replace(from, to));
        desk.fails("simulate -o frame --operated --detector changed.toml", 2, &[reason]);
    }
}

#[test]
fn the_demo_of_the_operated_detector_finds_each_particle_once() {
    let desk = Desk::new();
    desk.ok("demo --operated --rofs 20 --backend cpu -o kept");
    let figures = desk.ok("evaluate kept kept --json").json();
    let [found, clones, in_time] =
        ["efficiency", "clone_rate", "right_rof"].map(|name| number(&figures, name));
    assert!(found > 0.97 && clones < 0.01 && in_time > 0.98, "{found} {clones} {in_time}");
}

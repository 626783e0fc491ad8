//! Pixels and compact clusters in. The expected clusters come from a flood fill.

use crate::sheet::{Sheet, shuffled};
use crate::support::{Desk, number, shared};
use itstrack::{Backend, ChipTables, Clusters, CompactCluster, MadeCluster, Pixel};
use itstrack::{ReadOptions, Reconstruction, Settings, Tracker};
use std::collections::{BTreeMap, BTreeSet};

/// Chips 0 and 1 face +x, with their rows along -y, and chip 500 faces +y.
const CHIPS: &str = "chip_id,layer,cx,cy,cz,r00,r01,r02,r10,r11,r12,r20,r21,r22
0,0,2.3,0,1,0,-1,0,1,0,0,0,0,1
1,0,2.3,0,4,0,-1,0,1,0,0,0,0,1
500,3,0.5,19.6,30,1,0,0,0,1,0,0,0,1
";
const HOT: [[i64; 3]; 3] = [[0, 3, 3], [0, 4, 5], [1, 511, 1023]];

/// Readout frame, chip, row and column.
type Fired = [i64; 4];

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("frame/chips.csv", CHIPS);
    let rows = HOT.map(|[chip, row, col]| format!("{chip},{row},{col}\n"));
    desk.write("frame/hot_pixels.csv", format!("chip_id,row,col\n{}", rows.concat()));
    desk
}

fn tables(desk: &Desk, masked: bool) -> ChipTables {
    let mut options = ReadOptions::default();
    options.chips = Some(desk.path("frame/chips.csv"));
    options.hot_pixels = masked.then(|| desk.path("frame/hot_pixels.csv"));
    ChipTables::read(&options).unwrap()
}

/// Pixels in the corners of each chip, from sparse to percolating, in readout frames with a gap between them.
fn tangle() -> Vec<Fired> {
    let mut all = Vec::new();
    for (rof, percent) in [(0, 10), (1, 25), (2, 8), (4, 45), (5, 3), (6, 15)] {
        for chip in [0, 1, 500] {
            for row in (0..12).chain(500..512) {
                all.extend((0..16).chain(1008..1024).map(|col| ([rof, chip, row, col], percent)));
            }
        }
    }
    let draws = shuffled(all.len());
    let fired = all.iter().zip(draws).filter(|&(&(_, percent), draw)| 100 * draw < percent * all.len());
    fired.map(|(&(pixel, _), _)| pixel).collect()
}

fn flood_fill(pixels: &[Fired], merges: bool, masked: bool) -> Vec<BTreeSet<Fired>> {
    let is_hot = |pixel: &Fired| masked && HOT.iter().any(|hot| pixel[1..] == *hot);
    let mut left: BTreeSet<Fired> = pixels.iter().copied().filter(|pixel| !is_hot(pixel)).collect();
    let mut clusters = Vec::new();
    while let Some(first) = left.pop_first() {
        let (mut cluster, mut edge) = (BTreeSet::new(), vec![first]);
        while let Some(pixel @ [rof, chip, row, col]) = edge.pop() {
            cluster.insert(pixel);
            let beside = (0..9).map(|nth| [rof, chip, row + nth / 3 - 1, col + nth % 3 - 1]);
            let again = [rof - 1, rof + 1].into_iter().filter(|_| merges).map(|rof| [rof, chip, row, col]);
            edge.extend(beside.chain(again).filter(|other| left.remove(other)));
        }
        clusters.push(cluster);
    }
    clusters
}

fn pixel([_, chip, row, col]: Fired) -> Pixel {
    Pixel { chip: chip as u16, row: row as u16, col: col as u16 }
}

fn of_pixels(tables: &ChipTables, pixels: &[Fired]) -> Clusters {
    let (rofs, pixels): (Vec<_>, Vec<_>) = pixels.iter().map(|&fired| (fired[0], pixel(fired))).unzip();
    Clusters::from_pixels(tables, &rofs, &pixels).unwrap()
}

/// As O2 stores a shape that is in no dictionary: the corner, and the pattern.
fn encode(cluster: &BTreeSet<Fired>) -> (Fired, Vec<u8>) {
    let ends = |axis: usize| {
        let places = || cluster.iter().map(|pixel| pixel[axis]);
        (places().min().unwrap(), places().max().unwrap() - places().min().unwrap() + 1)
    };
    let ((top, rows), (left, columns), [rof, chip, ..]) = (ends(2), ends(3), *cluster.first().unwrap());
    let mut pattern = vec![0; 2 + ((rows * columns + 7) / 8) as usize];
    pattern[..2].copy_from_slice(&[rows as u8, columns as u8]);
    for [_, _, row, col] in cluster {
        let place = ((row - top) * columns + col - left) as usize;
        pattern[2 + place / 8] |= 0x80 >> (place % 8);
    }
    ([rof, chip, top, left], pattern)
}

fn of_compact(tables: &ChipTables, pixels: &[Fired]) -> Clusters {
    let (corners, patterns): (Vec<_>, Vec<_>) = flood_fill(pixels, false, false).iter().map(encode).unzip();
    let rofs: Vec<_> = corners.iter().map(|corner| corner[0]).collect();
    let compact = corners.iter().map(|&corner| CompactCluster { pixel: pixel(corner), pattern_id: 2047 });
    Clusters::from_compact(tables, &rofs, &compact.collect::<Vec<_>>(), &patterns.concat()).unwrap()
}

fn run(tracker: &mut Tracker, clusters: &Clusters, assignments: &str) -> Reconstruction {
    let mut settings = Settings::default();
    settings.set_all(assignments).unwrap();
    tracker.set_settings(settings).unwrap();
    tracker.reconstruct(&tracker.load(clusters).unwrap()).unwrap()
}

fn count(result: &Reconstruction) -> usize {
    number(&serde_json::from_str::<serde_json::Value>(&result.run_json()).unwrap()["counts"], "clusters")
        as usize
}

fn assert_made_of(made: &MadeCluster, pixels: &BTreeSet<Fired>) {
    let mean = |axis: usize| pixels.iter().map(|pixel| pixel[axis] as f64).sum::<f64>() / pixels.len() as f64;
    let [row, col] = [2, 3].map(|axis| (64.0 * mean(axis)).round_ties_even() / 64.0);
    let (x, z) = (0.744912 - 0.002688 * row, 0.002924 * col - 1.495626);
    let ([rof, chip, ..], [last_rof, ..]) = (*pixels.first().unwrap(), *pixels.last().unwrap());
    let (position, alpha) = match chip {
        500 => ([0.5 + x, 19.6, 30.0 + z], std::f32::consts::FRAC_PI_2),
        _ => ([2.3, x, 1.0 + 3.0 * chip as f64 + z], 0.0),
    };
    let came_on =
        pixels.iter().filter(|&&[rof, chip, row, col]| !pixels.contains(&[rof - 1, chip, row, col]));
    let found = (made.rof as i64, made.last_rof as i64, i64::from(made.chip), made.size as usize, made.alpha);
    assert_eq!(found, (rof, last_rof, chip, came_on.count(), alpha));
    assert_eq!(made.layer, if chip == 500 { 3 } else { 0 });
    assert!((0..3).all(|axis| (f64::from(made.position[axis]) - position[axis]).abs() < 5e-6), "{made:?}");
}

fn assert_clusters_are_the_connected_pixels(backend: Backend) {
    let (desk, pixels) = (desk(), tangle());
    let mut tracker = Tracker::new(Settings::default(), backend).unwrap();
    let mixed: Vec<Fired> = shuffled(pixels.len()).into_iter().map(|nth| pixels[nth]).collect();
    for (assignments, merges, masked) in
        [("", true, true), ("delta_rof=0", false, false), ("delta_rof=2", true, false)]
    {
        let (tables, expected) = (tables(&desk, masked), flood_fill(&pixels, merges, masked));
        let made = run(&mut tracker, &of_pixels(&tables, &pixels), assignments).made_clusters().unwrap();
        assert_eq!(made.len(), expected.len());
        made.iter().zip(&expected).for_each(|(made, pixels)| assert_made_of(made, pixels));
        assert_eq!(
            run(&mut tracker, &of_pixels(&tables, &mixed), assignments).made_clusters().unwrap(),
            made
        );
        if !masked {
            assert_eq!(count(&run(&mut tracker, &of_compact(&tables, &pixels), assignments)), made.len());
        }
    }

    let tables = tables(&desk, true);
    let all_on: Vec<Fired> = (0..512 * 1024).map(|nth| [7, 500, nth / 1024, nth % 1024]).collect();
    let made = run(&mut tracker, &of_pixels(&tables, &all_on), "").made_clusters().unwrap();
    assert_eq!((made.len(), made[0].size), (1, 512 * 1024));
    assert!((made[0].position[0] - 0.558128).abs() < 1e-6 && (made[0].position[2] - 30.0).abs() < 4e-6);
    for nothing in [&[][..], &[[3, 0, 3, 3], [4, 0, 3, 3]]] {
        assert_eq!(count(&run(&mut tracker, &of_pixels(&tables, nothing), "")), 0);
        assert_eq!(count(&run(&mut tracker, &of_compact(&tables, nothing), "")), 0);
    }
}

#[test]
fn clusters_are_the_connected_pixels() {
    assert_clusters_are_the_connected_pixels(Backend::Cpu);
}

#[test]
#[ignore = "needs PoCL"]
fn opencl_clusters_are_the_connected_pixels() {
    assert_clusters_are_the_connected_pixels(Backend::Opencl);
}

#[test]
#[ignore = "needs a GPU"]
fn clusters_are_the_connected_pixels_on_gpu() {
    assert_clusters_are_the_connected_pixels(Backend::Auto);
}

#[test]
fn a_result_of_pixels_has_its_clusters_and_each_pixels_own() {
    let desk = desk();
    desk.write(
        "frame/pixels.csv",
        "rof,chip,row,col\n8,0,9,9\n7,500,1,1\n7,0,3,3\n7,0,9,9\n7,500,2,2\n8,0,9,9\n",
    );
    let reco = "reco frame -o out --backend cpu --artefacts --format csv";
    assert!(desk.ok(reco).stderr.contains("line 7: this pixel is given twice in one readout frame; 1 such"));
    assert_eq!(desk.read("out/pixel_clusters.csv"), b"cluster\n0\n1\n-1\n0\n1\n0\n");
    let clusters = String::from_utf8(desk.read("out/clusters.csv")).unwrap();
    assert!(
        clusters.starts_with("rof,layer,x,y,z,chip,size,") && clusters.lines().count() == 3,
        "{clusters}"
    );
    assert_eq!(desk.json("out/run.json")["settings"]["delta_rof"], 1);

    let resume = format!("{reco} --resume");
    desk.ok(&resume);
    desk.fails(&format!("{resume} --hot-pixels none"), 1, &["made with a table of hot pixels"]);
    desk.fails(&format!("{resume} --set delta_rof=0"), 1, &["delta_rof was 1"]);
    desk.write("frame/chips.csv", CHIPS.replace("19.6", "19.61"));
    desk.fails(&resume, 1, &["other chips than"]);

    desk.write("plain.csv", "x,y,z\n2.3,0,0\n");
    desk.ok("reco plain.csv -o out --backend cpu --overwrite");
    assert_eq!(desk.listing("out"), ["run.json", "tracks.parquet", "vertices.parquet"]);
}

#[test]
fn bad_pixels_and_bad_chips_are_named() {
    let desk = desk();
    let reco = "reco frame -o out --backend cpu";
    for (row, words) in [
        ("0,2,1,1", "line 3: chip 2 is not among the 3 chips"),
        ("0,65536,1,1", "chip 65536 is not among"),
        ("0,0,512,1", "line 3: row is 512, but on a chip it runs from 0 to 511"),
        ("0,0,1,-1", "col is -1"),
        ("-1,0,1,1", "must not be negative"),
    ] {
        desk.write("frame/pixels.csv", format!("rof,chip,row,col\n0,0,0,0\n{row}\n"));
        desk.fails(reco, 1, &[words]);
    }
    desk.write("frame/pixels.csv", "rof,chip,row,kol\n0,0,0,0\n");
    desk.fails(reco, 1, &["pixels need a column col"]);
    let reco = &format!("{reco} --columns col=kol");
    desk.fails(&format!("{reco} --chips none"), 1, &["--chips"]);
    for (from, to, words) in [
        ("19.6,30,1,", "19.6,30,2,", "line 4: r00 to r22 of chip 500 are not a rotation"),
        ("19.6,30,1,", "19.6,30,-1,", "but a reflection"),
        ("19.6", "196", "not on layer 3 of its2"),
        ("19.6", "nan", "not finite"),
        ("\n1,0,", "\n0,0,", "chip 0 has another place"),
        ("r21", "other", "there is no column r21"),
    ] {
        desk.write("other.csv", CHIPS.replace(from, to));
        desk.fails(&format!("{reco} --chips other.csv"), 1, &[words]);
    }
    desk.write("other.csv", "chip_id,row,col\n7,1,1\n");
    desk.fails(&format!("{reco} --dead-chips other.csv"), 1, &["line 2: chip 7 is not among"]);
    desk.fails(&format!("{reco} --hot-pixels other.csv"), 1, &["line 2: chip 7 is not among"]);
    let its2 = desk.ok("detector show its2").stdout;
    let (before, after) = its2.split_once("[matrix]").unwrap();
    desk.write("old.toml", format!("{before}{}", &after[after.find("[[layers]]").unwrap()..]));
    desk.fails(&format!("{reco} --detector old.toml"), 1, &["need a pixel matrix"]);
    desk.write("other.csv", "chip_id\n");
    desk.ok(&format!("{reco} --dead-chips other.csv"));
}

#[test]
fn compact_clusters_must_fit_their_dictionary_and_patterns() {
    let desk = desk();
    desk.write(
        "frame/cluster_dictionary.csv",
        "pattern_id,xCOG,zCOG,is_group\n0,0,0,0\n1,-0.001344,0,0\n9,0,0,1\n",
    );
    desk.write("frame/cluster_patterns.csv", "byte\n1\n3\n224\n");
    let reco = "reco frame -o out --backend cpu --overwrite";
    let write =
        |rows: &str| desk.write("frame/clusters.csv", format!("rof,chip,row,col,pattern_id\n{rows}\n"));
    // A hot pixel; two rows, of which one stays on; and a group around that, whose last pixel stays on.
    write("0,0,3,3,0\n0,0,20,30,1\n1,0,21,31,9\n2,0,21,32,0\n2,0,21,33,0");
    desk.ok(reco);
    assert_eq!(desk.json("out/run.json")["counts"]["clusters"], 2);
    for (rows, words) in [
        ("0,0,1,1,2", "line 2: pattern_id is 2, which the dictionary does not list"),
        ("0,0,1,1,0", "3 bytes of the patterns are left over"),
        ("0,0,1,1,9\n0,0,5,5,2047", "line 3: the patterns end before this cluster's"),
        ("0,0,1,0,9", "reaches off its chip"),
        ("0,0,1,1022,2047", "reaches off its chip"),
    ] {
        write(rows);
        desk.fails(reco, 1, &[words]);
    }
}

fn operated(desk: &Desk, set: &str, rofs: f64) {
    for name in ["set.json", "chips.csv.gz", "dead_chips.csv", "hot_pixels.csv"] {
        desk.write(&format!("frame/{name}"), std::fs::read(shared(&format!("data/{set}/{name}"))).unwrap());
    }
    let all = crate::sheet::Sheet::read(&shared(&format!("data/{set}/pixels.parquet")));
    all.filter("rof", |rof| rof < rofs).write(&desk.path("frame/pixels.parquet"));
}

#[test]
#[ignore = "needs the shared data"]
fn without_merging_and_masking_the_clusters_are_the_sets_own() {
    let desk = Desk::new();
    operated(&desk, "pp-operated", 12.0);
    desk.tracks("frame --set delta_rof=0 --hot-pixels none");
    let own = crate::sheet::Sheet::read(&shared("data/pp-operated/clusters.parquet"));
    let (made, own) = (desk.sheet("out/clusters"), own.filter("rof", |rof| rof < 12.0));
    for column in ["rof", "layer", "chip", "size"] {
        assert_eq!(made[column], own[column], "{column}");
    }
    for column in ["x", "y", "z", "alpha"] {
        assert!(
            made[column].iter().zip(&own[column]).all(|(made, own)| (made - own).abs() < 2e-5),
            "{column}"
        );
    }
}

#[test]
#[ignore = "needs the shared data"]
fn compact_clusters_give_the_tracks_of_their_pixels() {
    let desk = Desk::new();
    operated(&desk, "pp-operated", 12.0);
    let sheet = desk.sheet("frame/pixels");
    let pixels: Vec<Fired> = (0..sheet.rows())
        .map(|row| ["rof", "chip", "row", "col"].map(|name| sheet[name][row] as i64))
        .collect();
    let mut options = ReadOptions::default();
    options.chips = Some(desk.path("frame/chips.csv.gz"));
    let tables = ChipTables::read(&options).unwrap();
    let mut tracker = Tracker::new(Settings::default(), Backend::Cpu).unwrap();
    let expected = run(&mut tracker, &of_pixels(&tables, &pixels), "");
    let found = run(&mut tracker, &of_compact(&tables, &pixels), "");

    // A merged cluster has the row of its first appearance.
    let appearances = flood_fill(&pixels, false, false);
    let rows: BTreeMap<Fired, usize> = appearances.iter().map(|own| *own.first().unwrap()).zip(0..).collect();
    let first_rows: Vec<usize> =
        flood_fill(&pixels, true, false).iter().map(|own| rows[own.first().unwrap()]).collect();
    assert!(expected.tracks().len() > 200 && found.tracks().len() == expected.tracks().len());
    for (found, mut expected) in found.tracks().zip(expected.tracks()) {
        expected.clusters.iter_mut().flatten().for_each(|cluster| *cluster = first_rows[*cluster]);
        assert_eq!(found, expected);
    }
}

#[test]
#[ignore = "needs PoCL and the shared data"]
fn opencl_gives_the_cpus_bits_from_pixels_under_any_memory_limit() {
    let desk = Desk::new();
    operated(&desk, "pp-operated", 24.0);
    for options in
        ["--beam auto --artefacts", "--set delta_rof=0 --max-memory 5M", "--set min_rof_clusters=300"]
    {
        desk.ok(&format!(
            "reco frame -o expected --overwrite --backend cpu {}",
            options.replace("--max-memory 5M", "")
        ));
        desk.ok(&format!("reco frame -o found --overwrite --backend opencl {options}"));
        let [expected, found] = ["expected/run.json", "found/run.json"].map(|name| desk.json(name));
        assert!(number(&found["counts"], "tracks") > 100.0);
        assert_eq!((&found["counts"], &found["checksums"]), (&expected["counts"], &expected["checksums"]));
    }
}

/// Simulated pixels whose outer barrel has readout frames twice as long as the inner one's, as `staggered.parquet`.
fn staggered() -> Desk {
    let desk = Desk::simulating("--rofs 16 --operated pixels");
    let mut pixels = desk.sheet("frame/pixels").without(&["particle"]);
    let length = |chip: f64| if chip < 432.0 { 1.0 } else { 2.0 };
    for (name, later) in [("time_from", 0.0), ("time_to", 1.0)] {
        let time =
            |(rof, &chip): (&f64, &f64)| 5000.0 * length(chip) * ((rof / length(chip)).floor() + later);
        pixels.0.push((name.into(), pixels["rof"].iter().zip(&pixels["chip"]).map(time).collect()));
    }
    pixels.without(&["rof"]).write(&desk.path("staggered.parquet"));
    desk
}

const STAGGERED: &str = "staggered.parquet --chips frame/chips.csv.gz --bz 0.5";

#[test]
fn pixels_with_intervals_of_time_give_the_tracks_that_their_clusters_do() {
    let desk = staggered();
    let (plain, tracks) =
        (desk.tracks("frame/pixels.parquet --chips frame/chips.csv.gz --bz 0.5"), desk.tracks(STAGGERED));
    let long =
        |tracks: &Sheet| (0..tracks.rows()).filter(|&track| tracks.clusters_of(track).len() == 7).count();
    assert!(
        long(&plain) > 200 && long(&tracks).abs_diff(long(&plain)) * 30 < long(&plain),
        "{}",
        long(&tracks)
    );

    let mut clusters = desk.sheet("out/clusters");
    for (name, later) in [("time_from", 0.0), ("time_to", 1.0)] {
        let time = |(rof, &layer): (&f64, &f64)| 5000.0 * (rof + later * if layer < 3.0 { 1.0 } else { 2.0 });
        clusters.0.push((name.into(), clusters["rof"].iter().zip(&clusters["layer"]).map(time).collect()));
    }
    clusters.without(&["last_rof"]).write(&desk.path("made.parquet"));
    let again = desk.tracks("made.parquet --bz 0.5 --set delta_rof=1");
    for column in ["rof", "time_from", "cluster0", "cluster3", "cluster6", "pt"] {
        assert_eq!(again[column], tracks[column], "{column}");
    }
}

#[test]
#[ignore = "needs PoCL"]
fn pixels_with_intervals_of_time_give_the_same_bits_on_opencl() {
    staggered().assert_same_on_opencl(STAGGERED, ["tracks", "vertices", "clusters"]);
}

#[test]
fn pixels_of_one_layer_that_start_together_must_end_together() {
    let desk = desk();
    for (rows, words) in [
        ("0,1,1,0,100\n1,1,1,0,200\n", ["line 3", "layer 0", "both to 100 and to 200 ns"]),
        ("0,1,1,0,100\n500,1,1,50,50\n", ["line 3", "time_to (50 ns)", "must be after"]),
    ] {
        desk.write("pixels.csv", format!("chip,row,col,time_from,time_to\n{rows}"));
        desk.fails("reco pixels.csv --chips frame/chips.csv -o out", 1, &words);
        for (chip, clusters) in [(0, 1.0), (7, 0.0)] {
            desk.tracks(&format!("pixels.csv --chips frame/chips.csv --where chip={chip}"));
            assert_eq!(number(&desk.json("out/run.json")["counts"], "clusters"), clusters);
        }
        std::fs::remove_dir_all(desk.path("out")).unwrap();
    }
}

//! Files that could give a wrong result without a word give the right one, or a message.

use crate::forms::Sample;
use crate::sheet::{Sheet, shuffled, stream};
use arrow_array::{ArrayRef, Float32Array, RecordBatch};
use std::sync::Arc;

fn in_mm(mut clusters: Sheet, axes: &[&str]) -> Sheet {
    axes.iter().for_each(|axis| clusters.change(axis, |cm| 10.0 * cm));
    clusters
}

/// With one column as 32-bit floats.
fn narrowed(clusters: &Sheet, column: &str) -> Vec<u8> {
    let narrow = Arc::new(Float32Array::from_iter_values(clusters[column].iter().map(|&value| value as f32)));
    let wide = clusters.batch();
    let array = |name: &String| if name == column { narrow.clone() as ArrayRef } else { wide[name].clone() };
    stream(&RecordBatch::try_from_iter(clusters.0.iter().map(|(name, _)| (name, array(name)))).unwrap())
}

#[test]
fn a_results_own_vertices_are_in_cm_whatever_the_clusters_are_in() {
    let Sample { desk, clusters, .. } = Sample::new();
    desk.ok("reco frame/clusters.parquet -o csv --format csv --backend cpu");
    desk.shell("cp out/vertices.parquet .");
    desk.write("mm.csv", in_mm(clusters, &["x", "y", "z"]).csv());
    for vertices in ["vertices.parquet", "csv/vertices.csv", "frame/collisions.parquet"] {
        let expected = desk.tracks(&format!("frame/clusters.parquet --mode sync --vertices {vertices}"));
        assert!(expected.rows() > 20);
        assert!(desk.tracks(&format!("mm.csv --units mm --mode sync --vertices {vertices}")) == expected);
    }
}

#[test]
fn the_unit_in_a_name_holds_against_the_option() {
    let sample = Sample::new();
    let mut clusters = in_mm(sample.clusters.clone(), &["x", "y"]);
    sample.same("named", clusters.csv().replacen(",z,", ",z_cm,", 1), "--units mm");
    assert!(sample.warnings().contains("column z_cm is read in the unit that its name gives"));
    clusters.change("z", |cm| 1e4 * cm);
    sample.same(
        "microns",
        clusters.csv().replacen(",z,", ",depth_um,", 1),
        "--units mm --columns z=depth_um",
    );
}

#[test]
fn appended_streams_are_all_read_and_other_joined_files_are_refused() {
    let sample = Sample::new();
    let (desk, clusters, half) = (&sample.desk, &sample.clusters, sample.clusters.rows() / 2);
    let [first, second] = [0..half, half..clusters.rows()].map(|rows| stream(&clusters.select(rows).batch()));
    sample.same("appended", [&first[..], &second].concat(), "");
    sample.same("unended", [&first[..first.len() - 8], &second].concat(), "");

    let halves = [0, half].map(|start| clusters.select(start..start + half));
    let parquet = halves.each_ref().map(|half| {
        half.write(&desk.path("half"));
        desk.read("half")
    });
    let arrow = halves.map(|half| {
        let mut writer = arrow_ipc::writer::FileWriter::try_new(Vec::new(), &half.batch().schema()).unwrap();
        writer.write(&half.batch()).unwrap();
        writer.into_inner().unwrap()
    });
    for (content, problem) in [
        ([first.clone(), narrowed(clusters, "x")], "their columns or types differ"),
        ([first, clusters.csv().into()], "after the end of its stream"),
        (parquet, "several files, one after another"),
        (arrow, "several files, one after another"),
    ] {
        desk.write("joined", content.concat());
        desk.fails("reco joined -o refused", 1, &[problem]);
    }
}

#[test]
fn a_page_that_does_not_match_its_checksum_is_refused() {
    // pyarrow wrote it, with `write_page_checksum`. Its z are 1.5 and 2.5.
    let (desk, mut file) = (crate::support::Desk::new(), include_bytes!("checksums.parquet").to_vec());
    desk.write("sound", &file);
    assert!(desk.ok("reco sound -o out --backend cpu").stderr.contains("2 clusters in"));
    let place = file.windows(4).position(|bytes| bytes == 1.5_f32.to_le_bytes()).unwrap();
    file[place] ^= 1;
    desk.write("damaged", file);
    desk.fails("reco damaged -o refused", 1, &["column z", "does not match its checksum"]);
}

#[test]
fn where_keeps_the_floats_that_show_as_its_value() {
    let Sample { desk, mut clusters, .. } = Sample::new();
    let expected = desk.tracks("frame/clusters.parquet --where rof=1");
    clusters["cut"] = clusters["rof"].iter().map(|rof| rof / 10.0).collect();
    desk.write("narrow", narrowed(&clusters, "cut"));
    desk.write("nine-digits", clusters.csv().replace(",0.1\n", ",0.100000001\n"));
    desk.write("commas", clusters.csv().replace(',', ";").replace('.', ","));
    clusters.change("cut", |cut| (cut as f32).into());
    clusters.write(&desk.path("widened"));
    for input in ["narrow", "nine-digits", "commas", "widened"] {
        assert!(desk.tracks(&format!("{input} --where cut=0.1")) == expected, "{input}");
    }
    assert_eq!(desk.tracks("widened --where cut=0.1000001").rows(), 0);
}

#[test]
fn numbers_of_readout_frames_that_have_lost_digits_are_noticed() {
    let sample = Sample::new();
    let warns = |first: f64, save: &dyn Fn(&Sheet) -> Vec<u8>| {
        let mut clusters = sample.clusters.clone();
        clusters.change("rof", |rof| first + rof);
        sample.desk.write("table", save(&clusters));
        sample.desk.tracks("table");
        sample.warnings().contains("column rof has whole numbers")
    };
    let narrow = |clusters: &Sheet| narrowed(clusters, "rof");
    assert!(warns(16_777_216.0, &narrow) && !warns(16_777_213.0, &narrow));
    let printed = |digits: usize| {
        move |clusters: &Sheet| {
            let spelled = |rof: f64| format!("\n{rof:.digits$e},").replace('e', "e+0");
            let rofs = [0.0, 1.0, 2.0].map(|rof| clusters["rof"][0] + rof);
            rofs.iter()
                .fold(clusters.csv(), |csv, &rof| csv.replace(&format!("\n{rof},"), &spelled(rof)))
                .into()
        }
    };
    assert!(warns(12_345_678.0, &printed(5)) && !warns(12_345_698.0, &printed(18)));
}

#[test]
fn numbers_of_readout_frames_that_repeat_are_noticed_and_can_be_told_apart() {
    let sample = Sample::new();
    let warnings = |clusters: &Sheet, flags: &str| {
        clusters.write(&sample.desk.path("table"));
        sample.desk.tracks(&format!("table --bz 0.5 {flags}"));
        sample.warnings()
    };
    let mut clusters = sample.clusters.clone();
    let order = shuffled(clusters.rows());
    let mut by_layer = order.clone();
    by_layer.sort_by_key(|&row| (clusters["layer"][row] as u8, clusters["rof"][row] as u8));
    assert_eq!([&order, &by_layer].map(|rows| warnings(&clusters.select(rows.clone()), "")), ["[]"; 2]);

    clusters["run"] = clusters["rof"].iter().map(|rof| (rof / 2.0).floor()).collect();
    clusters.change("rof", |rof| rof % 2.0);
    assert!(warnings(&clusters, "").contains("the number of readout frame 0 comes back"));
    sample.same("joined", clusters.csv(), "--columns rof=run+rof");
    clusters["orbit"] = clusters["run"].iter().map(|run| 7000.0 + 2.0 * run).collect();
    assert!(warnings(&clusters.select(order), "").contains("from orbit 7000 to 7002"));
    assert_eq!(warnings(&clusters, "--columns rof=orbit+rof"), "[]");

    let unnumbered = sample.clusters.without(&["rof"]);
    assert!(warnings(&unnumbered, "--columns alpha=").contains("there is no column rof"));
    assert!(!warnings(&unnumbered, "--columns rof=").contains("there is no column rof"));
}

#[test]
fn a_row_that_is_given_twice_counts_once() {
    let sample = Sample::new();
    let rows = sample.clusters.rows();
    sample.same("quarter", sample.clusters.select((0..rows).chain(0..rows / 4)).csv(), "");
    assert!(sample.warnings().contains(&format!("skipped {} duplicates", rows / 4)));
    sample.desk.write("each", sample.clusters.select((0..2 * rows).map(|row| row / 2)).csv());
    assert!(
        sample.desk.tracks("each")
            == sample.tracks.clone().renumbered(&Vec::from_iter((0..2 * rows).step_by(2)))
    );
    assert_eq!(sample.desk.json("out/run.json")["counts"]["skipped_rows"], rows);
}

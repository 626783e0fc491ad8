//! One frame, in every form that people save it in, gives the same tracks.

use crate::sheet::{Sheet, shuffled, write_parquet};
use crate::support::{Desk, Run};
use arrow_array::{
    ArrayRef, DictionaryArray, Float32Array, Int8Array, RecordBatch, StringArray, UInt8Array, UInt64Array,
};
use arrow_ipc::CompressionType;
use arrow_ipc::writer::{FileWriter, IpcWriteOptions, StreamWriter};
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use std::io::Write;
use std::sync::Arc;

/// A frame's clusters, and the tracks that its clean Parquet file gives.
struct Sample {
    desk: Desk,
    clusters: Sheet,
    tracks: Sheet,
}

impl Sample {
    fn new() -> Sample {
        let desk = Desk::simulating("--rofs 3 --collisions 4 --multiplicity 15 --noise 10");
        let (clusters, tracks) =
            (desk.sheet("frame/clusters").without(&["particle"]), desk.tracks("frame/clusters.parquet"));
        assert!(tracks.rows() > 30);
        Sample { desk, clusters, tracks }
    }

    /// The file has no ending, so only its content can tell its format.
    #[track_caller]
    fn same(&self, form: &str, content: impl AsRef<[u8]>, flags: &str) {
        self.desk.write(form, content);
        assert!(self.desk.tracks(&format!("{form} {flags}")) == self.tracks, "{form}");
    }

    /// The table as text, with `change` made to the cells of each line; the header is line 0.
    fn text(&self, separator: &str, change: impl Fn(usize, Vec<String>) -> Vec<String>) -> String {
        self.clusters
            .cells()
            .into_iter()
            .enumerate()
            .map(|(line, cells)| change(line, cells).join(separator) + "\n")
            .collect()
    }

    fn each_cell(&self, separator: &str, change: impl Fn(&str) -> String) -> String {
        self.text(separator, |_, cells| cells.iter().map(|cell| change(cell)).collect())
    }

    fn headed(&self, header: &str) -> String {
        format!("{header}\n{}", self.clusters.csv().split_once('\n').unwrap().1)
    }
}

fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn separators_encodings_and_line_ends_do_not_matter() {
    let sample = Sample::new();
    let csv = sample.clusters.csv();
    for (form, separator) in [
        ("comma", ","),
        ("semicolon", ";"),
        ("tab", "\t"),
        ("bar", " | "),
        ("space", " "),
        ("blanks", " \t "),
    ] {
        sample.same(form, csv.replace(',', separator), "");
    }
    sample.same("aligned", sample.each_cell(" ", |cell| format!("{cell:>24}")), "");
    sample.same(
        "scan",
        format!("******\n{}******\n", sample.each_cell("", |cell| format!("* {cell:>22} "))),
        "",
    );
    sample.same("trailing", csv.replace('\n', ",,\n"), "");
    sample.same("crlf", csv.replace('\n', "\r\n"), "");
    sample.same("cr", csv.replace('\n', "\r"), "");
    sample.same("unended", csv.trim_end(), "");
    sample.same("bom", format!("\u{feff}{csv}"), "");
    sample.same("latin1", [b"R\xe9sultats\n", csv.as_bytes()].concat(), "");
    for (form, bytes) in [("utf16le", u16::to_le_bytes as fn(u16) -> [u8; 2]), ("utf16be", u16::to_be_bytes)]
    {
        let text = format!("\u{feff}{}", csv.replace(',', "\t"));
        sample.same(form, text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>(), "");
    }
    sample.same("gzip", gzip(csv.as_bytes()), "");
}

#[test]
fn titles_comments_and_empty_rows_are_no_data_rows() {
    let sample = Sample::new();
    let csv = sample.clusters.csv();
    sample.same(
        "titles",
        format!("sep=,\nRun 529397, 2022-11-18,,,\n\nPositions x y z in cm\n,,,,,\n{csv}"),
        "",
    );
    sample.same(
        "comments",
        format!("# rof, x, y, z, 5\" wafers\n{}# end\n", csv.replacen('\n', "\n# a \"remark\", 1, 2\n", 40)),
        "",
    );
    sample.same("numpy", format!("# {}", csv.replace(',', " ")), "");
    sample.same("empty-rows", csv.replacen('\n', "\n\n,,,,,\n  \n", 40) + "\n\n", "");
    sample.same("struck-out", format!("{csv}#0,0,2.3,0,0,0\n# so much\n"), "");
    assert!(
        sample.desk.json("out/run.json")["warnings"]
            .to_string()
            .contains("skipped 1 whole rows that start with #")
    );
    let joined =
        sample.clusters.select(0..100).csv() + &sample.clusters.select(100..sample.clusters.rows()).csv();
    sample.same("joined", joined, "");
    assert!(
        sample.desk.json("out/run.json")["warnings"].to_string().contains("skipped 1 repeats of the header")
    );
}

#[test]
fn the_spelling_of_numbers_does_not_matter() {
    let sample = Sample::new();
    let number = |cell: &str, spell: fn(f64) -> String| cell.parse().map_or(cell.to_owned(), spell);
    let three_zeros =
        |cell: &str| if cell.parse::<u8>().is_ok() { format!("{cell},000") } else { cell.replace('.', ",") };
    sample.same("decimal-commas", sample.each_cell(";", |cell| cell.replace('.', ",")), "");
    sample.same("quoted-commas", sample.each_cell(",", |cell| format!("\"{}\"", cell.replace('.', ","))), "");
    sample.same("quotes", sample.each_cell(",", |cell| format!("\"{cell}\"")), "");
    sample.same("spaces", sample.each_cell(",", |cell| format!(" {cell}\u{a0}")), "");
    sample.same(
        "whole-as-float",
        sample.each_cell(",", |cell| number(cell, |value| format!("{value:?}"))),
        "",
    );
    sample.same("three-zeros", sample.each_cell(";", three_zeros), "");
    sample.same(
        "exponents",
        sample.each_cell(",", |cell| number(cell, |value| format!("{value:+.18E}"))),
        "",
    );
    sample.same(
        "shortest",
        sample.each_cell(",", |cell| number(cell, |value| (value as f32).to_string())),
        "",
    );
}

#[test]
fn names_order_and_extra_columns_do_not_matter() {
    let sample = Sample::new();
    sample.same("capitals", sample.headed("ROF,Layer,X,Y,Z,Alpha"), "");
    sample.same("root", sample.headed("event,layer_id,fV.fX,fV.fY,fV.fZ,alpha"), "");
    sample.same("acts", sample.headed("event_id,layer,tx,ty,tz,alpha"), "");
    sample.same("units", sample.headed("Event ID,layer,sp_x [cm],sp_y (cm),sp_z_cm,alpha [rad]"), "");
    sample.same(
        "mapped",
        sample.headed("trigger,shell,a,b,c,tilt"),
        "--columns rof=trigger,layer=shell,x=a,y=b,z=c,alpha=tilt",
    );
    sample.same("reversed", sample.text(",", |_, cells| cells.into_iter().rev().collect()), "");
    let index = |line: usize| line.checked_sub(1).map_or(String::new(), |row| row.to_string());
    for (form, separator) in [("index", ","), ("printed", "  ")] {
        sample.same(form, sample.text(separator, |line, cells| [vec![index(line)], cells].concat()), "");
    }
    let note = |line| if line == 0 { "note" } else { "\"=1+1; a \"\"b\"\",\nc\"" }.to_owned();
    sample.same("notes", sample.text(",", |line, cells| [cells, vec![note(line)]].concat()), "");
}

#[test]
fn the_layer_may_come_from_the_radius_or_the_chip_and_lengths_may_be_in_mm() {
    let sample = Sample::new();
    let mut clusters = sample.clusters.without(&["layer"]);
    sample.same("radius", clusters.csv(), "");
    let last_chips = [107.0, 251.0, 431.0, 3119.0, 6479.0, 14711.0, 24119.0];
    clusters["chip"] = sample.clusters["layer"].iter().map(|&layer| last_chips[layer as usize]).collect();
    sample.same("chip", clusters.csv(), "");
    ["x", "y", "z"].iter().for_each(|axis| clusters.change(axis, |cm| 10.0 * cm));
    sample.same("mm", clusters.csv(), "--units mm");
    sample.same("named-mm", clusters.csv().replacen("x,y,z", "x_mm,y_mm,z_mm", 1), "");
    clusters.change("chip", |chip| chip + 1.0);
    sample.desk.write("next-chip", clusters.csv());
    sample.desk.fails("reco next-chip -o refused --units mm", 1, &["is not at radius"]);
}

#[test]
fn rows_that_are_left_out_are_counted_and_keep_their_numbers() {
    let Sample { desk, clusters, tracks } = Sample::new();
    // Enough rows for several threads to share, in any order, and most of them not even finite.
    let order = shuffled(60 * clusters.rows());
    let mut mixed = clusters.select(order.iter().map(|&row| row % clusters.rows()));
    mixed["det"] =
        order.iter().map(|&row| if row < clusters.rows() { (row % 2) as f64 } else { 2.0 }).collect();
    mixed["z"] = mixed["z"]
        .iter()
        .zip(&mixed["det"])
        .map(|(&z, &det)| if det == 2.0 { f64::NAN } else { z })
        .collect();
    mixed.write(&desk.path("mixed.parquet"));
    desk.write("mixed.csv", mixed.csv());
    assert!(desk.read("mixed.csv").len() > 2 << 20);
    for input in ["mixed.parquet", "mixed.csv"] {
        assert!(desk.tracks(&format!("{input} --where det=0 --where DET=1.0")).renumbered(&order) == tracks);
        assert_eq!(desk.json("out/run.json")["counts"]["skipped_rows"], 59 * clusters.rows());
    }
}

#[test]
fn a_trackml_event_is_in_mm_and_loses_its_end_caps() {
    let Sample { desk, clusters, .. } = Sample::new();
    let event = clusters.filter("rof", |rof| rof == 0.0).without(&["alpha"]);
    event.write(&desk.path("event.parquet"));
    let expected = desk.tracks("event.parquet");
    let ids = |layer: f64| if layer < 3.0 { (8.0, 2.0 * layer + 2.0) } else { (13.0, 2.0 * layer - 4.0) };
    let mut hits = "hit_id,x,y,z,volume_id,layer_id,module_id\n".to_owned();
    for row in 0..event.rows() {
        let ([x, y, z], (volume, layer)) =
            (["x", "y", "z"].map(|axis| 10.0 * event[axis][row]), ids(event["layer"][row]));
        hits += &format!("{row},-76.5,-11.3,-1502.5,7,2,1\n{row},{x},{y},{z},{volume},{layer},1\n");
    }
    desk.write("hits.csv.gz", gzip(hits.as_bytes()));
    desk.fails("reco hits.csv.gz -o refused", 1, &["a TrackML event", "--detector trackml"]);

    let mut detector: toml::Table = itstrack::Detector::default().to_toml().parse().unwrap();
    for (number, layer) in (0..).zip(detector["layers"].as_array_mut().unwrap()) {
        let (volume, id) = ids(number.into());
        layer.as_table_mut().unwrap().insert("ids".into(), vec![volume as i64, id as i64].into());
    }
    desk.write("ids.toml", detector.to_string());
    let rows: Vec<usize> = (0..event.rows()).map(|row| 2 * row + 1).collect();
    assert!(
        expected.rows() > 0 && desk.tracks("hits.csv.gz --detector ids.toml") == expected.renumbered(&rows)
    );
    assert_eq!(desk.json("out/run.json")["counts"]["skipped_rows"], event.rows());
}

#[test]
fn parquet_and_arrow_may_have_any_types_and_compression() {
    let sample = Sample::new();
    let clusters = &sample.clusters;
    let float = |name| {
        Arc::new(Float32Array::from_iter_values(clusters[name].iter().map(|&value| value as f32))) as ArrayRef
    };
    let keys = UInt8Array::from_iter_values(clusters["layer"].iter().map(|&layer| 6 - layer as u8));
    let batch = RecordBatch::try_from_iter([
        ("note", Arc::new(StringArray::from(vec!["text"; clusters.rows()])) as ArrayRef),
        ("rof", Arc::new(UInt64Array::from_iter_values(clusters["rof"].iter().map(|&rof| rof as u64)))),
        ("layer", Arc::new(DictionaryArray::new(keys, Arc::new(Int8Array::from_iter_values((0..7).rev()))))),
        ("x", float("x")),
        ("y", float("y")),
        ("z", clusters.batch()["z"].clone()),
        ("alpha", float("alpha")),
    ])
    .unwrap();
    for compression in ["uncompressed", "snappy", "gzip(6)", "zstd(3)", "lz4", "lz4_raw", "brotli(1)"] {
        let properties =
            WriterProperties::builder().set_compression(compression.parse::<Compression>().unwrap());
        write_parquet(
            &sample.desk.path("table"),
            &batch,
            properties.set_max_row_group_row_count(Some(300)).build(),
        );
        sample.same(compression, sample.desk.read("table"), "");
    }
    for compression in [None, Some(CompressionType::LZ4_FRAME), Some(CompressionType::ZSTD)] {
        let options = IpcWriteOptions::default().try_with_compression(compression).unwrap();
        let mut file =
            FileWriter::try_new_with_options(Vec::new(), &batch.schema(), options.clone()).unwrap();
        let mut stream = StreamWriter::try_new_with_options(Vec::new(), &batch.schema(), options).unwrap();
        for part in [batch.slice(0, 100), batch.slice(100, batch.num_rows() - 100)] {
            file.write(&part).and(stream.write(&part)).unwrap();
        }
        sample.same("file", file.into_inner().unwrap(), "");
        sample.same("stream", stream.into_inner().unwrap(), "");
    }
}

#[test]
fn standard_input_is_read_like_a_file() {
    let Sample { desk, clusters, tracks } = Sample::new();
    desk.write("piped", gzip(clusters.csv().as_bytes()));
    let piped = std::fs::File::open(desk.path("piped")).unwrap();
    let run = Run::from(desk.command("reco - -o from-pipe").stdin(piped).output().unwrap());
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    assert!(desk.sheet("from-pipe/tracks") == tracks);
}

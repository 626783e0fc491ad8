//! One frame, in every form that people save it in, gives the same tracks.

use crate::sheet::{CODECS, Sheet, compressed, shuffled, stream, write_parquet};
use crate::support::{Desk, Run};
use arrow_array::{
    ArrayRef, DictionaryArray, Float32Array, Int8Array, RecordBatch, StringArray, UInt8Array, UInt64Array,
    new_null_array,
};
use arrow_ipc::CompressionType;
use arrow_ipc::writer::{FileWriter, IpcWriteOptions, StreamWriter};
use arrow_schema::DataType;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use std::sync::Arc;

/// A frame's clusters, and the tracks that its clean Parquet file gives.
pub struct Sample {
    pub desk: Desk,
    pub clusters: Sheet,
    pub tracks: Sheet,
}

impl Sample {
    pub fn new() -> Sample {
        let desk = Desk::simulating("--rofs 3 --collisions 4 --multiplicity 15 --noise 10");
        let (clusters, tracks) =
            (desk.sheet("frame/clusters").without(&["particle"]), desk.tracks("frame/clusters.parquet"));
        assert!(tracks.rows() > 30);
        Sample { desk, clusters, tracks }
    }

    /// The file has no ending, so only its content can tell its format.
    #[track_caller]
    pub fn same(&self, form: &str, content: impl AsRef<[u8]>, flags: &str) {
        self.desk.write(form, content);
        assert!(self.desk.tracks(&format!("{form} {flags}")) == self.tracks, "{form}");
    }

    #[track_caller]
    pub fn same_in_both_formats(&self, table: &RecordBatch, flags: &str) {
        self.same("stream", stream(table), flags);
        let groups =
            WriterProperties::builder().set_max_row_group_row_count(Some(table.num_rows().div_ceil(2)));
        write_parquet(&self.desk.path("table"), table, groups.build());
        self.same("parquet", self.desk.read("table"), flags);
    }

    /// The warnings of the last result.
    pub fn warnings(&self) -> String {
        self.desk.json("out/run.json")["warnings"].to_string()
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
fn an_event_of_trackml_or_acts_is_in_mm_and_loses_its_end_caps() {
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
    desk.write("hits.csv.gz", compressed("gz", hits.as_bytes()));
    desk.fails("reco hits.csv.gz -o refused", 1, &["a TrackML event", "--detector trackml"]);

    let mut detector: toml::Table = itstrack::Detector::default().to_toml().parse().unwrap();
    for (number, layer) in (0..).zip(detector["layers"].as_array_mut().unwrap()) {
        let (volume, id) = ids(number.into());
        layer.as_table_mut().unwrap().insert("ids".into(), vec![volume as i64, id as i64].into());
    }
    desk.write("ids.toml", detector.to_string());
    let rows: Vec<usize> = (0..event.rows()).map(|row| 2 * row + 1).collect();
    assert!(
        expected.rows() > 0
            && desk.tracks("hits.csv.gz --detector ids.toml") == expected.clone().renumbered(&rows)
    );
    assert_eq!(desk.json("out/run.json")["counts"]["skipped_rows"], event.rows());

    // The same event as ACTS writes it.
    let line = |line: &str| {
        let cells: Vec<&str> = line.split(',').collect();
        let [volume, layer] = [4, 5].map(|cell| cells[cell].parse::<u64>().unwrap());
        format!("{},{},0\n", volume << 56 | layer << 36 | 4095 << 8 | 1, cells[1..4].join(","))
    };
    desk.write(
        "acts.csv",
        "geometry_id,tx,ty,tz,tpx\n".to_owned() + &hits.lines().skip(1).map(line).collect::<String>(),
    );
    assert!(desk.tracks("acts.csv --detector ids.toml") == expected.renumbered(&rows));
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
    desk.write("piped", compressed("gz", clusters.csv().as_bytes()));
    let piped = std::fs::File::open(desk.path("piped")).unwrap();
    let run = Run::from(desk.command("reco - -o from-pipe").stdin(piped).output().unwrap());
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    assert!(desk.sheet("from-pipe/tracks") == tracks);
}

#[test]
fn text_may_be_compressed_in_any_usual_way_and_in_pieces() {
    let sample = Sample::new();
    let csv = sample.clusters.csv().into_bytes();
    for codec in CODECS {
        let whole = compressed(codec, &csv);
        sample.same(codec, &whole, "");
        if codec != "zip" {
            sample.same(
                "pieces",
                [&csv[..999], &csv[999..]].map(|piece| compressed(codec, piece)).concat(),
                "",
            );
        }
        sample.desk.write("cut", &whole[..whole.len() / 2]);
        sample.desk.fails("reco cut -o refused", 1, &["damaged or cut-off"]);
        sample.desk.write(&format!("set-{codec}/clusters.csv.{codec}"), &whole);
    }
    sample.desk.ok("reco set-zst set-xz/clusters.csv.xz -o both --backend cpu");
    assert_eq!(sample.desk.listing("both"), ["set-xz", "set-zst"]);
}

#[test]
fn decimals_are_numbers_like_any_other() {
    use arrow_array::{Decimal64Array, Decimal128Array};
    let sample = Sample::new();
    let digits = |name: &str, scale| {
        let digits = move |value: &f64| format!("{value:.scale$}").replace('.', "").parse::<i128>().unwrap();
        sample.clusters[name].iter().map(digits).collect::<Vec<_>>()
    };
    let wide = |name| Decimal128Array::from(digits(name, 24)).with_precision_and_scale(38, 24).unwrap();
    let layers = Decimal64Array::from_iter_values(digits("layer", 2).into_iter().map(|digits| digits as i64));
    let columns = ["rof", "x", "y", "z", "alpha"].map(|name| (name, Arc::new(wide(name)) as ArrayRef));
    let layers = ("layer", Arc::new(layers.with_precision_and_scale(5, 2).unwrap()) as ArrayRef);
    sample
        .same_in_both_formats(&RecordBatch::try_from_iter(columns.into_iter().chain([layers])).unwrap(), "");
}

#[test]
fn a_column_that_is_not_needed_may_be_of_a_type_that_arrow_lacks() {
    let sample = Sample::new();
    let (batch, rows) = (sample.clusters.batch(), sample.clusters.rows());
    let with_key = |key: ArrayRef| {
        let names = sample.clusters.0.iter().map(|(name, _)| name.as_str());
        stream(
            &RecordBatch::try_from_iter(
                [("key", key)].into_iter().chain(names.zip(batch.columns().to_vec())),
            )
            .unwrap(),
        )
    };
    let schema_length = |file: &[u8]| 8 + u32::from_le_bytes(file[4..8].try_into().unwrap()) as usize;
    // The schemas of two integer types differ only in the width.
    let [narrow, wide] = [DataType::Int16, DataType::Int32].map(|kind| with_key(new_null_array(&kind, rows)));
    let schema =
        narrow.iter().zip(&wide).take(schema_length(&wide)).map(|(&a, &b)| if a == b { a } else { 128 });
    let body = with_key(new_null_array(&DataType::FixedSizeBinary(16), rows));
    sample.same("wide", schema.chain(body[schema_length(&body)..].to_vec()).collect::<Vec<u8>>(), "");
    sample.desk.fails("reco wide -o refused --columns rof=key", 1, &["column key", "must hold numbers"]);
}

#[test]
fn a_parquet_file_may_count_no_rows_itself_and_put_its_dictionary_at_0() {
    use parquet::file::metadata::{ParquetMetaDataReader, ParquetMetaDataWriter};
    let sample = Sample::new();
    sample.clusters.write(&sample.desk.path("sound"));
    let mut file = sample.desk.read("sound");
    let mut metadata = ParquetMetaDataReader::new()
        .parse_and_finish(&bytes::Bytes::from(file.clone()))
        .unwrap()
        .into_builder();
    let mut group = metadata.take_row_groups().remove(0);
    for chunk in group.columns_mut() {
        *chunk = chunk.clone().into_builder().set_dictionary_page_offset(Some(0)).build().unwrap();
    }
    let start = file.len();
    ParquetMetaDataWriter::new(&mut file, &metadata.add_row_group(group).build()).finish().unwrap();
    // The footer's first count of rows is the file's.
    let zigzag = 2 * sample.clusters.rows();
    let count = [0x16, zigzag as u8 | 0x80, (zigzag >> 7) as u8];
    let place = start + file[start..].windows(3).position(|bytes| bytes == count).unwrap();
    file[place + 1..place + 3].copy_from_slice(&[0x80, 0]);
    sample.same("odd", file, "");
}

#[test]
fn a_folder_of_parts_is_one_table_in_the_order_of_their_numbers() {
    let Sample { desk, clusters, tracks } = Sample::new();
    desk.write("parts/_SUCCESS", "");
    desk.write("parts/.part.0.parquet.crc", "crc");
    let rows = Vec::from_iter(0..clusters.rows());
    for (number, rows) in rows.chunks(rows.len() / 11).enumerate() {
        let mut part = clusters.select(rows.to_vec());
        part.0.rotate_left(number % 6);
        part.write(&desk.path(&format!("parts/part.{number}.parquet")));
    }
    assert!(desk.tracks("parts") == tracks);
    assert!(desk.ok("reco parts -o out --resume").stderr.contains("done already"));
    desk.fails("report parts out -o parts/part.3.parquet --overwrite", 1, &["is the input"]);

    let mut extra = clusters.select(0..2);
    extra["z"][1] = f64::NAN;
    extra.write(&desk.path("parts/part.99.parquet"));
    desk.fails("reco parts -o out --resume", 1, &["made from other clusters"]);
    desk.fails("reco parts -o refused", 1, &["part.99.parquet, row 1: z is NaN"]);
    extra.without(&["rof"]).write(&desk.path("parts/part.99.parquet"));
    desk.fails("reco parts -o refused", 1, &["part.99.parquet, column rof: other parts have it"]);

    // Partitioning moves a column into the names of folders.
    for rof in 0..3 {
        let folder = format!("set/clusters.parquet/event={rof}");
        desk.write(&format!("{folder}/_SUCCESS"), "");
        let part = desk.sheet("frame/clusters").filter("rof", |own| own == f64::from(rof));
        part.without(&["rof"]).write(&desk.path(&format!("{folder}/data.parquet")));
    }
    desk.shell("cp frame/particles.parquet set");
    assert!(desk.tracks("set") == tracks);
    assert_eq!(
        desk.ok("evaluate set out --json").json()["efficiency"],
        desk.ok("evaluate frame out --json").json()["efficiency"]
    );
}

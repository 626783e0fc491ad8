//! Input beyond a limit is refused by name, and without the memory that it asks for.

use crate::sheet::{compressed, stream, write_parquet};
use crate::support::Desk;
use arrow_array::{ArrayRef, FixedSizeListArray, Float32Array, NullArray, RecordBatch, StringArray};
use arrow_ipc::CompressionType;
use arrow_ipc::writer::{FileWriter, IpcWriteOptions, StreamWriter};
use arrow_schema::Field;
use parquet::basic::{Compression, Encoding};
use parquet::file::metadata::{ParquetMetaDataReader, ParquetMetaDataWriter};
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};
use std::sync::Arc;

const UNPACKS: &str = "above the limit of 64 MiB plus 100 times";

/// Requires that `reco` refuses with these words, in a process that may take 400 MB.
#[track_caller]
fn refuses(desk: &Desk, input: &str, words: &str) {
    let run = desk
        .shell(&format!("ulimit -d 400000; \"$0\" reco {input} -o out --backend cpu --threads 2; echo $?"));
    assert!(run.stdout == "1\n" && run.stderr.contains(words), "{input}: {}", run.stderr);
    assert!(!run.stderr.contains("panicked") && !desk.path("out").exists(), "{}", run.stderr);
}

/// Clusters at one point, and perhaps another column.
fn table(rows: usize, more: Option<(&str, ArrayRef)>) -> RecordBatch {
    let same = |value| Arc::new(Float32Array::from(vec![value; rows])) as ArrayRef;
    RecordBatch::try_from_iter([("x", same(2.3)), ("y", same(0.0)), ("z", same(1.0))].into_iter().chain(more))
        .unwrap()
}

fn plain() -> WriterPropertiesBuilder {
    WriterProperties::builder().set_dictionary_enabled(false).set_statistics_enabled(EnabledStatistics::None)
}

fn parquet(desk: &Desk, table: &RecordBatch, properties: WriterPropertiesBuilder) -> Vec<u8> {
    write_parquet(&desk.path("file"), table, properties.build());
    desk.read("file")
}

/// Writes `file`: `bytes`, with `new` over the start of the first `old`.
#[track_caller]
fn patch(desk: &Desk, bytes: &[u8], old: &[u8], new: &[u8]) {
    let (mut bytes, place) =
        (bytes.to_vec(), bytes.windows(old.len()).position(|found| found == old).unwrap());
    bytes[place..][..new.len()].copy_from_slice(new);
    desk.write("file", bytes);
}

/// A number as Parquet's headers hold it, stretched to `length` bytes.
fn varint(number: u64, length: usize) -> Vec<u8> {
    (0..length)
        .map(|place| (number >> (7 * place)) as u8 & 0x7f | u8::from(place + 1 < length) << 7)
        .collect()
}

#[test]
fn a_small_gzip_file_that_unpacks_to_gigabytes_is_refused() {
    let desk = Desk::new();
    let gzip = |bytes: &[u8]| compressed("gz", bytes);
    let rows = gzip("2.3,0,1\n".repeat(1 << 17).as_bytes());
    desk.write("hits.csv.gz", [gzip(b"x,y,z\n"), rows.repeat(4000)].concat());
    refuses(&desk, "hits.csv.gz", UNPACKS);
    refuses(&desk, "- < hits.csv.gz", UNPACKS);
    desk.write("twice.gz", gzip(&gzip(b"x,y,z\n")));
    refuses(&desk, "twice.gz", "gzipped twice");
}

#[test]
fn the_same_holds_for_every_other_codec() {
    let desk = Desk::new();
    for codec in ["zst", "bz2", "xz", "lz4"] {
        desk.write("hits", compressed(codec, &vec![b'\n'; 1 << 20]).repeat(4000));
        refuses(&desk, "hits", UNPACKS);
        desk.write("twice", compressed(codec, &compressed("zip", b"x,y,z\n")));
        refuses(&desk, "twice", "compressed twice");
    }
    desk.write("hits", compressed("zip", &vec![b'\n'; 90 << 20]));
    refuses(&desk, "hits", UNPACKS);

    // Headers that ask for a window of 1 GiB.
    desk.write("hits", [0x28, 0xb5, 0x2f, 0xfd, 0, 20 << 3, 1, 0, 0]);
    refuses(&desk, "hits", "too much memory");
    let (mut xz, mut sum) = (compressed("xz", b"x,y,z\n"), flate2::Crc::new());
    xz[16] = 36;
    sum.update(&xz[12..20]);
    xz[20..24].copy_from_slice(&sum.sum().to_le_bytes());
    desk.write("hits", xz);
    refuses(&desk, "hits", "too much memory");
}

#[test]
fn the_entries_of_lists_count_as_rows() {
    let desk = Desk::new();
    let one_row = |values: ArrayRef| {
        let item = Field::new_list_field(values.data_type().clone(), true);
        Arc::new(FixedSizeListArray::new(item.into(), values.len() as i32, values, None)) as ArrayRef
    };
    let lists = |values: ArrayRef| {
        RecordBatch::try_from_iter(["x", "y", "z"].map(|name| (name, one_row(values.clone())))).unwrap()
    };
    for (entries, words) in [(2_000_000_000, "2000000000 rows, above the limit"), (50_000_000, UNPACKS)] {
        desk.write("file", stream(&lists(Arc::new(NullArray::new(entries)))));
        refuses(&desk, "file --where x=1", words);
    }
    // The page's header then declares 2²⁷ values.
    let sound = parquet(&desk, &lists(table(1 << 20, None).column(0).clone()), WriterProperties::builder());
    patch(
        &desk,
        &sound,
        &[vec![0x15], varint(1 << 21, 4)].concat(),
        &[vec![0x15], varint((1 << 28) - 2, 4)].concat(),
    );
    refuses(&desk, "file", "rows, above the limit");

    let texts = one_row(Arc::new(StringArray::from(vec!["a".repeat(100_000); 1000])));
    parquet(&desk, &table(1, Some(("part", texts))), WriterProperties::builder());
    refuses(&desk, "file --where part=barrel", UNPACKS);
}

#[test]
fn parts_and_appended_streams_share_the_limits_of_one_table() {
    let desk = Desk::new();
    let part = parquet(&desk, &table(200_000, None), WriterProperties::builder());
    (0..100).for_each(|number| desk.write(&format!("parts/{number}.parquet"), &part));
    refuses(&desk, "parts", UNPACKS);
    let nulls = ["x", "y", "z"].map(|name| (name, Arc::new(NullArray::new(1_000_000)) as ArrayRef));
    desk.write("file", stream(&RecordBatch::try_from_iter(nulls).unwrap()).repeat(50));
    refuses(&desk, "file --where x=1", UNPACKS);
    desk.shell("mkdir circle; ln -s . circle/run=1");
    refuses(&desk, "circle", "9 levels of subfolders, above the limit of 8");
}

#[test]
fn a_parquet_file_that_declares_too_many_rows_is_refused() {
    let desk = Desk::new();
    let sound = bytes::Bytes::from(parquet(&desk, &table(3, None), plain()));
    for (rows, words) in
        [(100_000_001, "100000001 rows, above the limit of 100000000"), (50_000_000, UNPACKS), (4, "damaged")]
    {
        let mut metadata = ParquetMetaDataReader::new().parse_and_finish(&sound).unwrap().into_builder();
        let group = metadata.take_row_groups().remove(0).into_builder().set_num_rows(rows).build().unwrap();
        let mut file = sound.to_vec();
        ParquetMetaDataWriter::new(&mut file, &metadata.add_row_group(group).build()).finish().unwrap();
        desk.write("file", file);
        refuses(&desk, "file", words);
    }
}

#[test]
fn a_parquet_page_that_lies_about_its_size_is_refused() {
    let desk = Desk::new();
    // From 2²⁰ bytes on a size takes four bytes, which hold up to 2²⁷.
    let rows = 1 << 18;
    let field = |size: u64| [vec![0x15], varint(2 * size, 4)].concat();
    let one_page = || plain().set_data_page_row_count_limit(rows).set_write_batch_size(rows);
    for (codec, size, words) in [
        (Compression::SNAPPY, (1 << 27) - 1, UNPACKS),
        (Compression::BROTLI(Default::default()), 16, "unpacks to more than it declares"),
    ] {
        let sound = parquet(&desk, &table(rows, None), one_page().set_compression(codec));
        patch(&desk, &sound, &field(4 * rows as u64), &field(size));
        refuses(&desk, "file", words);
    }
}

#[test]
fn text_in_parquet_cannot_multiply_beyond_the_limit() {
    let desk = Desk::new();
    let deltas = || plain().set_column_encoding("part".into(), Encoding::DELTA_BYTE_ARRAY);
    let texts = |rows, text: &str| table(rows, Some(("part", Arc::new(StringArray::from(vec![text; rows])))));
    let sound = parquet(&desk, &texts(3, "barrel"), deltas());
    // A block of 128 values in 4 parts, and then their number.
    patch(&desk, &sound, &[0x80, 1, 4, 3], &[&[0x80, 1, 4][..], &varint(1 << 40, 6)].concat());
    refuses(&desk, "file --where part=barrel", "declares more than it has");
    desk.write("file", sound);
    assert_eq!(
        desk.ok("reco file --where part=barrel -o fine").stderr.matches("skipped 2 duplicates").count(),
        1
    );

    parquet(&desk, &texts(1000, &"a".repeat(100_000)), deltas());
    refuses(&desk, "file --where part=barrel", UNPACKS);
}

#[test]
fn an_arrow_file_that_declares_too_much_is_refused() {
    let desk = Desk::new();
    let both_forms = |table: &RecordBatch, codec| {
        let options = IpcWriteOptions::default().try_with_compression(codec).unwrap();
        let mut file =
            FileWriter::try_new_with_options(Vec::new(), &table.schema(), options.clone()).unwrap();
        let mut stream = StreamWriter::try_new_with_options(Vec::new(), &table.schema(), options).unwrap();
        file.write(table).and(stream.write(table)).unwrap();
        [file.into_inner().unwrap(), stream.into_inner().unwrap()]
    };
    let nulls = ["x", "y", "z"].map(|name| (name, Arc::new(NullArray::new(2_000_000_000)) as ArrayRef));
    for file in both_forms(&RecordBatch::try_from_iter(nulls).unwrap(), None) {
        desk.write("file", file);
        refuses(&desk, "file --where x=1", "2000000000 rows, above the limit");
    }
    let hollow =
        (0..1000).map(|column| (format!("c{column}"), Arc::new(NullArray::new(1_000_000)) as ArrayRef));
    let [file, _] = both_forms(&RecordBatch::try_from_iter(hollow).unwrap(), None);
    ["hollow/tracks.arrow", "hollow/vertices.arrow"].iter().for_each(|name| desk.write(name, &file));
    desk.fails("compare hollow hollow", 1, &[UNPACKS]);
    for codec in [CompressionType::LZ4_FRAME, CompressionType::ZSTD] {
        for sound in both_forms(&table(1001, None), Some(codec)) {
            patch(&desk, &sound, &4004_i64.to_le_bytes(), &(1_i64 << 32).to_le_bytes());
            refuses(&desk, "file", UNPACKS);
        }
    }
}

#[test]
fn a_line_may_be_as_long_as_the_limit_and_no_longer() {
    let desk = Desk::new();
    let with_line =
        |length: usize| format!("x,y,z,note\n2.3,0,1,\n2.3,0,2,{}\n2.3,0,3,\n", "a".repeat(length - 8));
    desk.write("hits.csv", with_line((1 << 20) + 1));
    refuses(&desk, "hits.csv", "hits.csv: line 3 is longer than the limit of 1048576 bytes");
    desk.write("hits.csv", with_line(1 << 20));
    assert!(desk.ok("reco hits.csv -o out").stderr.contains("3 clusters in"));
}

#[test]
fn endless_and_huge_files_are_refused_unread() {
    let desk = Desk::with_frame();
    refuses(&desk, "/dev/zero", "neither Parquet");
    refuses(&desk, "frame --config /dev/zero", "larger than the limit of 64 MiB");
    std::fs::File::create(desk.path("huge.csv")).unwrap().set_len((8 << 30) + 1).unwrap();
    refuses(&desk, "huge.csv", "larger than the limit of 8 GiB");
    let endless = desk.shell(
        "ulimit -d 400000; tr '\\0' 1 < /dev/zero | \"$0\" reco - -o out --backend cpu --threads 2; true",
    );
    assert!(endless.stderr.contains("standard input: line 1 is longer"), "{}", endless.stderr);
}

#[test]
fn too_many_columns_are_refused_in_every_format() {
    let desk = Desk::new();
    let names: Vec<String> =
        ["x", "y", "z"].map(String::from).into_iter().chain((3..10_001).map(|n| format!("c{n}"))).collect();
    desk.write("wide.csv", names.join(",") + "\n");
    let wide = RecordBatch::try_from_iter(names.iter().map(|name| (name, table(0, None).column(0).clone())))
        .unwrap();
    desk.write(
        "wide.arrow",
        StreamWriter::try_new(Vec::new(), &wide.schema()).unwrap().into_inner().unwrap(),
    );
    parquet(&desk, &wide, plain());
    for input in ["wide.csv", "wide.arrow", "file"] {
        refuses(&desk, input, "10001 columns, above the limit of 10000");
    }
    // A schema of groups that each hold the next.
    let footer =
        [&[0x29, 0xfc][..], &varint(50_000, 3), &[0x48, 1, b'g', 0x15, 2, 0].repeat(50_000), &[0]].concat();
    desk.write("file", [&b"PAR1"[..], &footer, &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat());
    refuses(&desk, "file", "levels of nested columns, above the limit of 64");
}

#[test]
fn a_million_readout_frames_are_taken_and_one_more_is_refused() {
    let desk = Desk::new();
    let with_frames = |count: i64| {
        let rofs = arrow_array::Int64Array::from_iter_values((0..count).map(|rof| 5000 * rof));
        let properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(Default::default()))
            .set_column_dictionary_enabled("rof".into(), false)
            .set_column_encoding("rof".into(), Encoding::DELTA_BINARY_PACKED);
        assert!(
            parquet(&desk, &table(count as usize, Some(("rof", Arc::new(rofs)))), properties).len() < 100_000
        );
    };
    with_frames(1_000_001);
    refuses(&desk, "file", "file, row 1000000: there are more readout frames than the limit of 1000000");
    with_frames(1_000_000);
    desk.tracks("file");
    assert_eq!(desk.json("out/run.json")["counts"]["rofs"], 1_000_000);
}

#[test]
fn too_many_vertices_clusters_or_layers_are_refused() {
    let desk = Desk::with_frame();
    let rows: String = (0..10_001).map(|row| format!("3,0,0,{}\n", f64::from(row) / 1000.0)).collect();
    desk.write("vertices.csv", format!("rof,x,y,z\n{rows}"));
    refuses(
        &desk,
        "frame --vertices vertices.csv",
        "10001 vertices in readout frame 3, above the limit of 10000",
    );
    parquet(&desk, &table(1_000_001, None), WriterProperties::builder());
    refuses(&desk, "frame --vertices file", "1000001 vertices, above the limit of 1000000");

    let its2 = desk.ok("detector show its2").stdout;
    desk.write("many.toml", its2.clone() + &its2[its2.rfind("[[layers]]").unwrap()..].repeat(58));
    refuses(&desk, "frame --detector many.toml", "4 to 64 layers, not 65");

    // Zeroed memory that is never touched costs nothing.
    let mut columns = itstrack::Columns::default();
    [columns.x, columns.y, columns.z] = [(); 3].map(|()| vec![0.0; 100_000_001]);
    let error = itstrack::Clusters::new(&itstrack::Detector::default(), columns).unwrap_err();
    assert_eq!(error.to_string(), "there are 100000001 clusters, above the limit of 100000000");
}

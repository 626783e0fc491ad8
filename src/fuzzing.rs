//! What the targets in `.fuzz/` do with their bytes. A function panics only if it has found a fault.

use crate::evaluate::Study;
use crate::table::number::{Cell, Mark, trim};
use crate::table::{Filter, Kind, Selection, Table, Values};
use crate::{Backend, Clusters, Detector, Format, Mode, Progress, ReadOptions, Settings, Tracker, Units};
use clap::ValueEnum;
use itstrack_hip_host::store::{Bundle, Cache, CodeObject, Digest, resources};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use tempfile::TempDir;

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/product/stored/1");

fn stored(name: &str) -> PathBuf {
    Path::new(STORED).join(name)
}

/// A new folder with `bytes` as the file `name`, and links to some stored files.
fn folder_with(name: &str, bytes: &[u8], links: &[&str]) -> TempDir {
    crate::table::hush_decoders();
    // Handing work to another thread would take longer than the work.
    #[cfg(fuzzing)]
    let _ = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global();
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    for link in links.iter().map(|link| stored(link)) {
        std::os::unix::fs::symlink(&link, folder.path().join(link.file_name().unwrap())).unwrap();
    }
    folder
}

/// Whatever is accepted must also be fit to run.
fn reconstruct(settings: Settings, clusters: &Clusters) {
    static TRACKER: LazyLock<Mutex<Tracker>> = LazyLock::new(|| {
        Mutex::new(Tracker::new(Settings { threads: 1, ..Settings::default() }, Backend::Cpu).unwrap())
    });
    let mut tracker = TRACKER.lock().unwrap();
    let frame = tracker.set_settings(settings).and_then(|()| tracker.load(clusters));
    if let Ok(result) = frame.and_then(|frame| tracker.reconstruct(&frame)) {
        assert!(result.tracks().all(|track| (track.eta + track.phi + track.z + track.chi2).is_finite()));
    }
}

fn check_settings(settings: Settings) {
    static CLUSTERS: LazyLock<Clusters> =
        LazyLock::new(|| Clusters::read(stored("frame"), &ReadOptions::default()).unwrap());
    assert_eq!(Settings::from_toml(&settings.to_toml()).unwrap(), settings);
    reconstruct(settings, &CLUSTERS);
}

/// Reads a table in every way in which the commands do.
fn table(bytes: &[u8]) {
    static DETECTORS: LazyLock<[Detector; 3]> =
        LazyLock::new(|| ["its2", "its2", "trackml"].map(|name| Detector::load(name).unwrap()));
    let folder = folder_with("table", bytes, &[]);
    let path = folder.path().join("table");
    let Ok(table) = crate::input::vertices::open(&path) else { return };
    assert_columns_agree(&table);
    let _ = crate::input::vertices::read(&table, Units::Cm, &DETECTORS[0]);
    let options =
        ReadOptions { detector: Some(DETECTORS[bytes.len() % 3].clone()), ..ReadOptions::default() };
    match Clusters::read(&path, &options) {
        Ok(clusters) if clusters.len() < 1000 => reconstruct(Settings::default(), &clusters),
        Ok(_) => {}
        Err(_) => drop(crate::input::draft_detector(&path, &options)),
    }
}

fn assert_columns_agree(table: &Table) {
    // Lists may have any lengths, so there the table's own rows are compared.
    let count = |read: Selection| match read.list_lengths.len() {
        0 => read.values.first().map_or(read.kept.len(), Values::len),
        rows => rows,
    };
    let columns = table.columns.len().saturating_sub(8)..table.columns.len();
    let rows = |column| table.read(&[(column, Kind::RealOrEmpty)], &[]).ok().map(count);
    let filtered = columns.clone().last().and_then(|column| {
        let filter = Filter { column, values: vec!["0".into(), "barrel".into()] };
        table.read(&[], &[filter]).ok().map(count)
    });
    let lengths: Vec<usize> = columns.filter_map(rows).chain(filtered).collect();
    assert!(lengths.windows(2).all(|pair| pair[0] == pair[1]), "{lengths:?}");
}

/// CSV and TSV: headers, separators and encodings.
pub fn text(bytes: &[u8]) {
    table(bytes);
}

/// Parquet.
pub fn parquet(bytes: &[u8]) {
    if bytes.starts_with(b"PAR1") {
        table(bytes);
    }
}

/// Arrow IPC, as a file and as a stream.
pub fn arrow(bytes: &[u8]) {
    if bytes.starts_with(b"ARROW1") || bytes.starts_with(&[0xff; 4]) {
        table(bytes);
    }
}

/// A table that is compressed as a whole.
pub fn compressed(bytes: &[u8]) {
    if crate::table::compressed::Codec::of(bytes).is_some() {
        table(bytes);
    }
}

/// A folder of parts, with a line for the path of each. Whatever `--resume` compares must be what was read.
pub fn parts(bytes: &[u8]) {
    let folder = folder_with("_SUCCESS", &[], &[]);
    for line in String::from_utf8_lossy(bytes).lines().take(4) {
        // The fuzzer is to stay in its own folder.
        let names =
            Path::new(line).components().filter(|name| matches!(name, std::path::Component::Normal(_)));
        let path = folder.path().join(names.collect::<PathBuf>());
        if path.parent().is_some_and(|home| fs::create_dir_all(home).is_ok()) {
            let _ = fs::copy(stored("frame/collisions.parquet"), path);
        }
    }
    if let Ok(table) = crate::input::vertices::open(folder.path()) {
        assert_eq!(crate::table::checksum(folder.path()).unwrap().as_ref(), Some(&table.checksum));
        assert_columns_agree(&table);
        let _ = crate::input::vertices::read(&table, Units::Cm, &Detector::default());
    }
}

/// One cell. What the standard library reads as a number is that number, and the two marks mirror each other.
pub fn number(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let text = trim(&text);
    let value = |text: &str, mark| match Cell::parse(text, mark) {
        Cell::Real(number) => Some(number.to_bits()),
        Cell::Whole(number) => Some((number as f64).to_bits()),
        _ => None,
    };
    let found = value(text, Mark::Point);
    if let Ok(expected) = text.parse::<f64>() {
        assert_eq!(found, Some(expected.to_bits()));
    }
    let mirrored = text.replace('.', "\0").replace(',', ".").replace('\0', ",");
    if let Some(other) = value(&mirrored, Mark::Comma).filter(|_| !text.contains('\0')) {
        assert_eq!(found, Some(other));
    }
}

/// `--set` and O2's `--configKeyValues`. An error changes nothing.
pub fn assignments(bytes: &[u8]) {
    let mut settings = Settings::default();
    match settings.set_all(&String::from_utf8_lossy(bytes)) {
        Ok(_) => check_settings(settings),
        Err(_) => assert_eq!(settings, Settings::default()),
    }
}

/// A settings file.
pub fn settings(bytes: &[u8]) {
    if let Ok(settings) = Settings::load(folder_with("file", bytes, &[]).path().join("file")) {
        check_settings(settings);
    }
}

/// A detector file. Every mode must have passes for it that can be stored.
pub fn detector(bytes: &[u8]) {
    let Ok(detector) = Detector::load(folder_with("file", bytes, &[]).path().join("file")) else { return };
    assert_eq!(Detector::from_toml(&detector.to_toml()).unwrap(), detector);
    for &mode in Mode::value_variants() {
        let settings = Settings { mode, short_primaries: true, ..Settings::default() };
        settings.plan(&detector, Default::default()).unwrap().0.validate().unwrap();
    }
}

/// An input's `set.json`.
pub fn set_json(bytes: &[u8]) {
    // It may name a detector file, and the fuzzer is to stay in its own folder.
    let name = serde_json::Deserializer::from_str(&encoding_rs::UTF_8.decode(bytes).0).into_iter().next();
    if name.and_then(Result::ok).is_some_and(|facts: serde_json::Value| facts.to_string().contains('/')) {
        return;
    }
    let folder = folder_with("set.json", bytes, &["frame/clusters.parquet", "detector.toml"]);
    if let Ok(clusters) = Clusters::read(folder.path(), &ReadOptions::default()) {
        reconstruct(Settings::default(), &clusters);
    }
}

/// A result's `run.json`, as `--resume`, `compare`, `evaluate` and `report` read it.
pub fn run_json(bytes: &[u8]) {
    let folder = folder_with("run.json", bytes, &["result/tracks.parquet", "result/vertices.parquet"]);
    let (input, result, read) = (stored("frame"), folder.path(), ReadOptions::default());
    let _ = Progress::of(&input, result, &Settings::default(), &read, Format::Parquet, false);
    if let Ok(study) = Study::read(&input, result, read) {
        let _ = crate::report::quality(&study, &[]);
        if let Ok(comparison) = crate::evaluate::compare::Comparison::of([result; 2]) {
            let _ = crate::report::overlay([result; 2], None, &comparison);
        }
    }
}

/// A command line, with a line for each argument. It is parsed, and not run.
pub fn arguments(bytes: &[u8]) {
    use std::os::unix::ffi::OsStrExt;
    let words = bytes.split(|&byte| byte == b'\n').map(std::ffi::OsStr::from_bytes);
    let _ = <crate::cli::Arguments as clap::Parser>::try_parse_from(words).map_err(|error| error.to_string());
}

/// A bundle, which is also the form of a cache entry. It is read as it is, and with its first checksum mended.
pub fn bundle(bytes: &[u8]) {
    let mut mended = bytes.to_vec();
    let index = bytes.get(12..16).map(|size| u32::from_le_bytes(size.try_into().unwrap()) as usize);
    if let Some(index) = index.and_then(|size| bytes.get(56..)?.get(..size)) {
        mended[16..24].copy_from_slice(&(bytes.len() as u64).to_le_bytes());
        let checksum = Digest::of([&mended[..24], index].concat());
        mended[24..56].copy_from_slice(&checksum.0);
    }
    for bundle in [bytes, &mended].into_iter().filter_map(|bytes| Bundle::read_from(bytes).ok()) {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::at(folder.path());
        for object in &bundle.objects {
            object.flaw();
            cache.store(object).unwrap();
            assert_eq!(cache.load(&object.recipe).unwrap().as_ref(), Some(object));
        }
    }
}

/// The manifest of an unpacked bundle.
pub fn manifest(bytes: &[u8]) {
    let folder = folder_with("manifest.json", bytes, &[]);
    fs::write(folder.path().join("code"), "code").unwrap();
    if let Ok(bundle) = Bundle::pack(folder.path()) {
        bundle.objects.iter().filter_map(CodeObject::flaw).for_each(drop);
        assert_eq!(Bundle::read_from(&*bundle.to_bytes()).unwrap(), bundle);
    }
}

/// What a compiler's code object says of its kernels' registers and memory.
pub fn code_object(bytes: &[u8]) {
    assert!(resources(bytes).unwrap_or_default().is_sorted_by_key(|found| &found.kernel));
}

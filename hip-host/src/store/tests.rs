use super::*;
use fastrand::Rng;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::{Duration, SystemTime};
use tempfile::tempdir;

fn object(architecture: &str, size: usize) -> CodeObject {
    let recipe = Recipe {
        architecture: architecture.to_owned(),
        source: Digest::of("source"),
        settings: Digest::of("settings"),
        options: Digest::of("options"),
        compiler: "compiler 1".to_owned(),
        driver: "driver 1".to_owned(),
    };
    let mut code = vec![0; size];
    Rng::with_seed(size as u64).fill(&mut code);
    CodeObject { recipe, kernels: vec!["fill".to_owned(), "fit".to_owned()], code }
}

fn bundle() -> Bundle {
    Bundle { objects: vec![object("gfx906", 300), object("sm_90", 4096)] }
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn make_older(path: &Path, hours: u64) {
    File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(3600 * hours)).unwrap();
}

#[test]
fn the_hash_is_sha_256() {
    let from_fips_180 = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(format!("{:?}", Digest::of("abc")), from_fips_180);
}

#[test]
fn a_bundle_is_laid_out_as_documented() {
    let (bundle, bytes) = (bundle(), bundle().to_bytes());
    assert_eq!(bytes[..12], *b"ITSKERN\n\x01\0\0\0");
    assert_eq!((bytes.len(), &bytes[16..24]), (3 * 4096, &12288u64.to_le_bytes()[..]));
    let index = &bytes[56..][..usize::from(bytes[12]) + 256 * usize::from(bytes[13])];
    assert_eq!(bytes[24..56], Digest::of([&bytes[..24], index].concat()).0);
    let index: serde_json::Value = serde_json::from_slice(index).unwrap();
    assert_eq!([&index[0]["size"], &index[0]["padded_size"], &index[1]["offset"]], [300, 4096, 4096]);
    assert_eq!(bytes[4096..4396], bundle.objects[0].code);
    assert_eq!(bytes[8192..], bundle.objects[1].code);
    assert_eq!(Bundle::read_from(&bytes[..]).unwrap(), bundle);
}

#[test]
fn a_flipped_byte_or_a_cut_anywhere_is_detected() {
    let mut bytes = Bundle { objects: vec![object("gfx906", 100), object("sm_90", 1)] }.to_bytes();
    for at in 0..bytes.len() {
        assert!(Bundle::read_from(&bytes[..at]).is_err(), "cut at {at}");
        bytes[at] ^= 1 << (at % 8);
        assert!(Bundle::read_from(&bytes[..]).is_err(), "flip at {at}");
        bytes[at] ^= 1 << (at % 8);
    }
    assert!(Bundle::read_from(&bytes[..]).is_ok());
    bytes.push(0);
    assert!(Bundle::read_from(&bytes[..]).unwrap_err().to_string().contains("longer than"));
}

/// The header's sizes and checksum are made right again, so the reader has only the index to go by.
#[test]
fn no_index_makes_the_reader_panic_or_hold_more_than_the_file() {
    let whole = bundle().to_bytes();
    let index = std::str::from_utf8(&whole[56..4096]).unwrap().trim_end_matches('\0');
    let mut rng = Rng::with_seed(5);
    for _ in 0..2000 {
        let huge = rng.choice(["0", "4097", "1099511627776", "18446744073709551615", "-1"]).unwrap();
        let (start, end) = (rng.usize(..index.len()), rng.usize(..index.len()));
        let index = match rng.u8(..3) {
            0 => index.replacen(rng.choice([":300,", ":4096,", ":0,"]).unwrap(), &format!(":{huge},"), 1),
            1 => format!("{},{}", &index[..index.len() - 1], &index[1..]),
            _ => format!("{}{}", &index[..start], &index[end..]),
        };
        let mut bytes = whole.clone();
        bytes[12..16].copy_from_slice(&(index.len() as u32).to_le_bytes());
        let checksum = Digest::of([&bytes[..24], index.as_bytes()].concat());
        bytes[24..56].copy_from_slice(&checksum.0);
        bytes[56..4096].fill(0);
        bytes[56..][..index.len()].copy_from_slice(index.as_bytes());
        if let Ok(read) = Bundle::read_from(&bytes[..]) {
            assert!(read.objects.iter().map(|object| object.code.len()).sum::<usize>() < bytes.len());
        }
    }
}

#[test]
fn a_header_that_promises_exabytes_reserves_nothing() {
    let mut bytes = bundle().to_bytes();
    for promised in [1 << 60, u64::MAX] {
        bytes[16..24].copy_from_slice(&promised.to_le_bytes());
        assert!(Bundle::read_from(&bytes[..]).unwrap_err().to_string().contains("shorter than"));
    }
    assert!(matches!(Bundle::read_from(io::repeat(0)), Err(Problem::Foreign)));
    bytes[8] = 2;
    assert!(matches!(Bundle::read_from(&bytes[..]), Err(Problem::Version(2))));
}

fn unpack(bundle: &Bundle, folder: &Path) {
    fs::create_dir_all(folder).unwrap();
    bundle.unpack().into_iter().for_each(|(name, bytes)| fs::write(folder.join(name), bytes).unwrap());
}

#[test]
fn names_in_a_bundle_stay_inside_the_folder() {
    let root = tempdir().unwrap();
    let folder = root.path().join("inner");
    let bundle = Bundle { objects: vec![object("../outside", 9), object("/a/b", 9), object("/a/b", 0)] };
    unpack(&bundle, &folder);
    assert_eq!(names_in(root.path()), ["inner"]);
    assert_eq!(names_in(&folder), ["0----outside.bin", "1--a-b.bin", "2--a-b.bin", "manifest.json"]);
    assert_eq!(Bundle::pack(&folder).unwrap().to_bytes(), bundle.to_bytes());
}

#[test]
fn a_manifest_cannot_name_a_file_outside_its_folder() {
    let root = tempdir().unwrap();
    let (folder, outside) = (root.path().join("inner"), root.path().join("outside"));
    unpack(&bundle(), &folder);
    fs::write(&outside, "private").unwrap();
    symlink(&outside, folder.join("link")).unwrap();
    let manifest = fs::read_to_string(folder.join("manifest.json")).unwrap();
    for name in ["../outside", outside.to_str().unwrap(), "link", ".", ""] {
        fs::write(folder.join("manifest.json"), manifest.replace("0-gfx906.hsaco", name)).unwrap();
        assert!(Bundle::pack(&folder).unwrap_err().to_string().contains("must name a plain file"), "{name}");
    }
}

#[test]
fn packing_recomputes_everything_for_a_swapped_code_object() {
    let folder = tempdir().unwrap();
    let mut expected = bundle();
    unpack(&expected, folder.path());
    expected.objects[0].code = vec![7; 5000];
    fs::write(folder.path().join("0-gfx906.hsaco"), &expected.objects[0].code).unwrap();
    let bytes = Bundle::pack(folder.path()).unwrap().to_bytes();
    assert_eq!((bytes.len(), Bundle::read_from(&bytes[..]).unwrap()), (4 * 4096, expected));
}

#[test]
fn each_change_misses_the_cache_and_is_named() {
    let folder = tempdir().unwrap();
    let (cache, stored) = (Cache::at(folder.path()), object("gfx906", 100));
    assert_eq!(cache.explain_miss(&stored.recipe), None);
    cache.store(&stored).unwrap();
    let (old, other) = (|| stored.recipe.clone(), Digest::of("changed"));
    for (part, recipe) in [
        ("source", Recipe { source: other, ..old() }),
        ("settings", Recipe { settings: other, ..old() }),
        ("options", Recipe { options: other, ..old() }),
        ("architecture", Recipe { architecture: "gfx908".to_owned(), ..old() }),
        ("compiler", Recipe { compiler: "compiler 2".to_owned(), ..old() }),
        ("driver", Recipe { driver: "driver 2".to_owned(), ..old() }),
    ] {
        assert_eq!(cache.load(&recipe).unwrap(), None, "{part}");
        assert_eq!(cache.explain_miss(&recipe), Some(vec![part]));
    }
    assert_eq!(cache.load(&old()).unwrap(), Some(stored));
}

#[test]
fn the_cache_is_private_and_trusts_no_entry_that_others_could_write() {
    let root = tempdir().unwrap();
    let (cache, stored) = (Cache::at(root.path().join("new")), object("sm_90", 100));
    cache.store(&stored).unwrap();
    let entry = cache.entries().unwrap().remove(0).path;
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&cache.folder), mode(&entry)), (0o700, 0o600));
    fs::set_permissions(&entry, Permissions::from_mode(0o666)).unwrap();
    assert!(cache.load(&stored.recipe).unwrap_err().to_string().contains("another user"));
}

#[test]
fn an_entry_under_the_name_of_another_is_not_used() {
    let folder = tempdir().unwrap();
    let (cache, stored) = (Cache::at(folder.path()), object("sm_90", 100));
    cache.store(&stored).unwrap();
    let entry = cache.entries().unwrap().remove(0).path;
    fs::write(entry, Bundle { objects: vec![object("sm_80", 100)] }.to_bytes()).unwrap();
    assert!(cache.load(&stored.recipe).is_err());
}

#[test]
fn the_entries_used_longest_ago_go_first_and_other_files_stay() {
    let folder = tempdir().unwrap();
    let cache = Cache { limit: 2 * 8192, ..Cache::at(folder.path()) };
    let [first, second, third] = ["sm_70", "sm_80", "sm_90"].map(|architecture| object(architecture, 100));
    let leftovers = [".itstrack-unfinished-live", ".itstrack-unfinished-old", "notes.txt"];
    for (name, hours) in leftovers.into_iter().zip([0, 2, 2]) {
        fs::write(folder.path().join(name), "cut sho").unwrap();
        make_older(&folder.path().join(name), hours);
    }
    for (stored, hours) in [(&first, 5), (&second, 4)] {
        cache.store(stored).unwrap();
        make_older(&cache.entries().unwrap()[0].path, hours);
    }
    cache.load(&first.recipe).unwrap();
    cache.store(&third).unwrap();
    let is_kept = |stored: &CodeObject| cache.load(&stored.recipe).unwrap().is_some();
    assert_eq!([&first, &second, &third].map(is_kept), [true, false, true]);
    assert_eq!(names_in(folder.path())[..2], [".itstrack-unfinished-live", "notes.txt"]);
    assert_eq!(cache.clear().unwrap().len(), 3);
    assert_eq!(names_in(folder.path()), ["notes.txt"]);
}

#[test]
fn a_reader_never_sees_part_of_an_entry() {
    let folder = tempdir().unwrap();
    let (cache, stored) = (Cache::at(folder.path()), object("gfx906", 50_000));
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                for _ in 0..10 {
                    cache.store(&stored).unwrap();
                    assert_eq!(cache.load(&stored.recipe).unwrap().as_ref(), Some(&stored));
                }
            });
        }
    });
    assert_eq!(names_in(folder.path()).len(), 1);
}

/// This test runs itself again as the writer, under a limit on file size at which the system kills it.
#[test]
fn a_process_that_is_killed_while_writing_does_no_harm() {
    const NAME: &str = "store::tests::a_process_that_is_killed_while_writing_does_no_harm";
    let stored = object("gfx906", 100_000);
    if let Some(folder) = std::env::var_os("ITSTRACK_TEST_WRITES_TO") {
        return Cache::at(folder).store(&stored).unwrap();
    }
    let folder = tempdir().unwrap();
    let mut writer = std::process::Command::new("sh");
    writer.args(["-c", r#"ulimit -c 0; ulimit -f 64; exec "$0" --exact "$1""#]);
    writer.arg(std::env::current_exe().unwrap()).arg(NAME).env("ITSTRACK_TEST_WRITES_TO", folder.path());
    assert_eq!(writer.output().unwrap().status.code(), None, "a signal ends it");
    let [torn] = &names_in(folder.path())[..] else { panic!("it leaves one file") };
    assert!((1..100_000).contains(&folder.path().join(torn).metadata().unwrap().len()));

    let cache = Cache::at(folder.path());
    assert_eq!(cache.load(&stored.recipe).unwrap(), None);
    cache.store(&stored).unwrap();
    assert_eq!(cache.load(&stored.recipe).unwrap(), Some(stored));
}

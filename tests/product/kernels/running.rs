//! Running from the cache and from bundles.

use super::{assert_has, command, told};
use crate::support::{Desk, Run, number};
use itstrack_hip_host::store::{Bundle, Digest, Recipe};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

/// A frame, with the CPU's result in `expected`.
fn desk() -> Desk {
    let desk = Desk::with_frame();
    desk.ok("reco frame -o expected --backend cpu");
    desk
}

/// The same, with `bundle` for OpenCL. Making it also fills PoCL's own cache, which makes later compiles quick.
fn desk_with_bundle() -> Desk {
    static BUNDLE: OnceLock<Vec<u8>> = OnceLock::new();
    let desk = desk();
    let build = || {
        desk.ok("kernels build --arch opencl --no-cache -o bundle");
        desk.read("bundle")
    };
    desk.write("bundle", BUNDLE.get_or_init(build));
    desk
}

fn reco(desk: &Desk, options: &str) -> Command {
    command(desk, &format!("reco frame --overwrite -o found {options}"))
}

/// The run must give the CPU's bits, with kernels of this origin. Gives what it told.
#[track_caller]
fn assert_runs(desk: &Desk, reco: &mut Command, origin: &str) -> String {
    let messages = told(reco);
    assert_eq!(desk.json("found/run.json")["kernels"]["origin"], origin, "{messages}");
    desk.ok("compare expected found");
    messages
}

/// The files of machine code below `folder`.
fn libraries_in(folder: &Path) -> Vec<PathBuf> {
    let below = |path: PathBuf| if path.is_dir() { libraries_in(&path) } else { vec![path] };
    let files = folder.read_dir().unwrap().flat_map(|entry| below(entry.unwrap().path()));
    files.filter(|file| file.extension().is_some_and(|ending| ending == "so")).collect()
}

fn assert_compiles_once(desk: &Desk, backend: &str) {
    let options = format!("--backend {backend} -v");
    assert_has(&assert_runs(desk, &mut reco(desk, &options), "compiled"), "compiled the kernels for");
    let messages = assert_runs(desk, &mut reco(desk, &options), "cache");
    assert!(!messages.contains("compil"), "{messages}");
    told(&mut reco(desk, &format!("{options} --mode sync --bz -0.2")));
    assert_eq!(desk.json("found/run.json")["kernels"]["origin"], "cache", "settings are arguments");
}

#[test]
#[ignore = "needs PoCL"]
fn a_second_run_compiles_nothing() {
    let desk = desk_with_bundle();
    assert_compiles_once(&desk, "opencl");
    assert_runs(&desk, &mut reco(&desk, "--backend opencl --no-cache"), "compiled");

    // Nor does PoCL behind the scenes: from an empty cache of its own, it adds nothing to what it unpacks.
    let mut fresh = reco(&desk, "--backend opencl");
    fresh.env("POCL_CACHE_DIR", desk.path("pocl")).env_remove("POCL_WORK_GROUP_SPECIALIZATION");
    assert_runs(&desk, &mut fresh, "cache");
    let entry = desk.read(&format!("cache/{}", desk.listing("cache")[0]));
    let (entry, libraries) = (String::from_utf8_lossy(&entry), libraries_in(&desk.path("pocl")));
    assert!(!libraries.is_empty());
    for library in libraries {
        let name = library.strip_prefix(library.ancestors().nth(3).unwrap()).unwrap();
        assert!(entry.contains(name.to_str().unwrap()), "{name:?} was compiled");
    }
}

#[test]
#[ignore = "needs PoCL"]
fn a_bundle_gives_the_same_bits_and_leaves_the_cache_alone() {
    let desk = desk_with_bundle();
    desk.ok("kernels verify bundle");
    assert_runs(&desk, &mut reco(&desk, "--backend opencl --kernels bundle"), "bundle");
    assert!(!desk.path("cache").exists());
}

#[test]
#[ignore = "needs PoCL"]
fn a_bundle_that_does_not_fit_is_refused_by_name() {
    let desk = desk_with_bundle();
    let refused = |options: &str, reason| {
        desk.fails(&format!("reco frame -o found --backend opencl --kernels {options}"), 1, &[reason]);
    };
    let change = |name: &str, change: fn(&mut Recipe)| {
        let mut bundle = Bundle::read(&desk.path("bundle")).unwrap();
        change(&mut bundle.objects[0].recipe);
        desk.write(name, bundle.to_bytes());
    };
    change("old", |recipe| recipe.source = Digest::of("an earlier release"));
    refused("old", "is from other source");
    change("amd", |recipe| recipe.architecture = "gfx906".into());
    refused("amd", "amd: it has no code for opencl:");
    change("elsewhere", |recipe| recipe.driver = "0.1".into());
    refused("elsewhere", "is for driver 0.1");
    refused("bundle --specialise", "other --specialise settings");
    let mut bytes = desk.read("bundle");
    bytes[100_000] ^= 1;
    desk.write("flipped", bytes);
    refused("flipped", "flipped: it is damaged");
}

#[test]
#[ignore = "needs PoCL"]
fn a_damaged_entry_is_reported_and_rebuilt() {
    let desk = desk_with_bundle();
    assert_runs(&desk, &mut reco(&desk, "--backend opencl"), "compiled");
    let entry = format!("cache/{}", desk.listing("cache")[0]);
    let mut flipped = desk.read(&entry);
    flipped[100_000] ^= 1;
    for damaged in [&flipped[..], &flipped[..50_000]] {
        desk.write(&entry, damaged);
        assert_has(&assert_runs(&desk, &mut reco(&desk, "--backend opencl"), "compiled"), "it is damaged");
        assert_runs(&desk, &mut reco(&desk, "--backend opencl"), "cache");
    }
}

#[test]
#[ignore = "needs PoCL"]
fn eight_processes_that_race_on_an_empty_cache_all_succeed() {
    let desk = desk_with_bundle();
    let start = |number| {
        let mut reco = command(&desk, &format!("reco frame -o found{number} --backend opencl"));
        reco.stderr(Stdio::piped()).spawn().unwrap()
    };
    for (number, racer) in (0..8).map(start).collect::<Vec<_>>().into_iter().enumerate() {
        let run = Run::from(racer.wait_with_output().unwrap());
        assert!(run.status == Some(0) && !run.stderr.contains("cache"), "{}", run.stderr);
        desk.ok(&format!("compare expected found{number}"));
    }
    assert_eq!(desk.listing("cache").len(), 1);
    assert_runs(&desk, &mut reco(&desk, "--backend opencl"), "cache");
}

/// `reco` under a limit on file size that only the cache entry passes. Its write fails, as on a full disk.
fn with_little_room(desk: &Desk) -> Command {
    let blocks = desk.read("bundle").len() / 512 - 32;
    let script =
        format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" reco frame -o found --backend opencl");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_itstrack")]);
    shell.current_dir(desk.path("")).env("ITSTRACK_CACHE_DIR", desk.path("cache"));
    shell
}

#[test]
#[ignore = "needs PoCL"]
fn a_cache_that_cannot_be_written_costs_only_the_compile() {
    let desk = desk_with_bundle();
    let messages = assert_runs(&desk, &mut with_little_room(&desk), "compiled");
    assert_has(&messages, "cannot keep the kernels");
    assert_eq!(desk.listing("cache"), [""; 0]);

    // Permissions do not stop root, but a file in the folder's place does.
    let mut blocked = reco(&desk, "--backend opencl");
    blocked.env("ITSTRACK_CACHE_DIR", desk.path("bundle/cache"));
    assert_has(&assert_runs(&desk, &mut blocked, "compiled"), "cannot keep the kernels");
}

fn assert_specialised_kernels_agree(desk: &Desk, backend: &str, architecture: &str) {
    let options = format!("--backend {backend} -v --specialise --block-size 128");
    told(&mut reco(desk, &format!("--backend {backend}")));
    assert_has(&assert_runs(desk, &mut reco(desk, &options), "compiled"), "changed: settings\n");
    let report = &desk.json("found/run.json")["kernels"];
    assert!(report["specialised"] == true && report["block_size"] == 128, "{report}");
    assert_runs(desk, &mut reco(desk, &options), "cache");

    let build = format!("kernels build --arch {architecture} --specialise --block-size 128 -o special");
    told(&mut command(desk, &build));
    assert_runs(desk, &mut reco(desk, &format!("{options} --kernels special")), "bundle");
    for change in ["--bz 0.2", "--mode sync"] {
        let run = format!("reco frame -o other {options} --kernels special {change}");
        desk.fails(&run, 1, &["other --specialise settings"]);
    }
}

#[test]
#[ignore = "needs PoCL"]
fn specialised_kernels_give_the_same_bits_and_serve_only_their_settings() {
    assert_specialised_kernels_agree(&desk_with_bundle(), "opencl", "opencl");
}

fn assert_profiles_on_request(desk: &Desk, options: &str) {
    assert!(!told(&mut reco(desk, options)).contains("launches"));
    assert!(desk.json("found/run.json")["kernels"]["profile"].is_null());
    let messages = told(&mut reco(desk, &format!("{options} --profile")));
    desk.ok("compare expected found");
    let run = desk.json("found/run.json");
    let named = |list: &str, name: &str| {
        assert_has(&messages, &format!("\n{name} "));
        let entries = run["kernels"]["profile"][list].as_array().unwrap();
        entries.iter().find(|entry| entry["name"] == name).unwrap().clone()
    };
    assert!(number(&named("kernels", "fit_tracks"), "milliseconds") > 0.0);
    assert_eq!(number(&named("buffers", "x"), "bytes"), 4.0 * number(&run["counts"], "clusters"));
}

#[test]
#[ignore = "needs PoCL"]
fn a_profile_has_each_kernels_time_and_each_buffers_size() {
    assert_profiles_on_request(&desk_with_bundle(), "--backend opencl --kernels bundle");
}

/// `compiler` is the variable that names the back end's compiler library.
fn assert_all_holds_on(backend: &str, compiler: &str) {
    let desk = desk();
    assert_compiles_once(&desk, backend);
    assert_profiles_on_request(&desk, &format!("--backend {backend}"));
    let entry = Bundle::read(&desk.path(&format!("cache/{}", desk.listing("cache")[0]))).unwrap();
    let architecture = &entry.objects[0].recipe.architecture;
    assert_specialised_kernels_agree(&desk, backend, architecture);

    told(&mut command(&desk, &format!("kernels build --arch {architecture} -o bundle")));
    let without_compiler = |options: &str| {
        let mut reco = reco(&desk, &format!("--backend {backend} {options}"));
        reco.env(compiler, desk.path("absent"));
        reco
    };
    assert_eq!(without_compiler("").output().unwrap().status.code(), Some(1));
    assert_runs(&desk, &mut without_compiler("--kernels bundle"), "bundle");
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn cuda_kernels_compile_once_on_gpu() {
    assert_all_holds_on("cuda", "ITSTRACK_NVRTC");
}

#[test]
#[ignore = "needs an AMD GPU"]
fn hip_kernels_compile_once_on_gpu() {
    assert_all_holds_on("hip", "ITSTRACK_HIPRTC");
}

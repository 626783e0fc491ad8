//! Taking bundles apart, which needs neither a compiler nor a device.

use super::{assert_has, command, told};
use crate::support::{Desk, Run};
use serde_json::json;

/// With the bundle `old`, as another release might have made it.
fn desk_with_bundle() -> Desk {
    let desk = Desk::new();
    let hash = "5a".repeat(32);
    let recipe = json!({
        "architecture": "opencl:Abacus", "source": hash, "settings": hash, "options": hash,
        "compiler": "beads 1.0", "driver": "2.0",
    });
    let objects = json!([{ "file": "code", "recipe": recipe, "kernels": ["add", "carry"] }]);
    desk.write("parts/manifest.json", json!({ "format_version": 1, "objects": objects }).to_string());
    desk.write("parts/code", "abc");
    desk.ok("kernels pack parts -o old");
    desk
}

#[test]
fn a_bundle_from_other_source_lists_and_unpacks_but_does_not_verify() {
    let desk = desk_with_bundle();
    let listed = desk.ok("kernels list old --json").json();
    assert_eq!(listed[0]["sha256"], "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    assert_eq!(listed[0]["kernels"], json!([{ "name": "add" }, { "name": "carry" }]));
    assert_has(&desk.ok("kernels list old").stdout, "opencl:Abacus: 3 bytes");

    desk.ok("kernels unpack old -o again");
    assert_eq!(desk.read("again/0-opencl-Abacus.bin"), b"abc");
    desk.ok("kernels pack again -o new");
    assert_eq!(desk.read("new"), desk.read("old"));

    let verified = desk.run("kernels verify old");
    assert_eq!(verified.status, Some(1));
    assert_has(&verified.stdout, "opencl:Abacus: it was made from other source");
}

#[test]
fn what_is_no_whole_bundle_gets_one_clear_error() {
    let desk = desk_with_bundle();
    let mut bytes = desk.read("old");
    desk.write("cut", &bytes[..5000]);
    bytes[4097] ^= 1;
    desk.write("flipped", bytes);
    for action in ["list", "verify", "unpack -o out"] {
        desk.fails(&format!("kernels {action} cut"), 1, &["cut", "shorter than the 8192 bytes"]);
        desk.fails(&format!("kernels {action} flipped"), 1, &["opencl:Abacus fails its checksum"]);
        desk.fails(&format!("kernels {action} parts/code"), 1, &["not a kernel bundle"]);
        desk.fails(&format!("kernels {action} absent"), 1, &["absent", "No such file"]);
    }
    assert!(!desk.path("out").exists());
    desk.fails("kernels unpack old -o parts", 1, &["not empty"]);
    desk.fails("kernels pack parts -o parts", 1, &["not a plain file"]);
    desk.write("parts/manifest.json", r#"{"format_version": 1, "object": []}"#);
    desk.fails("kernels pack parts -o new", 1, &["manifest.json", "unknown field `object`"]);
    desk.fails("kernels build --arch mi50 -o new", 1, &["`mi50` is no architecture"]);
    desk.fails("kernels build --arch gfx906 --block-size 96 -o new", 2, &["a multiple of 64"]);
}

#[test]
fn the_cache_is_listed_and_cleared() {
    let desk = desk_with_bundle();
    let listing = || Run::from(command(&desk, "kernels cache").output().unwrap()).stdout;
    assert_has(&listing(), "entries: 0");
    desk.write("cache/a.itscache", desk.read("old"));
    desk.write("cache/b.itscache", "torn");
    desk.write("cache/notes", "not an entry");
    for words in ["entries: 2, of 8,196 bytes", "from other source", "damaged"] {
        assert_has(&listing(), words);
    }
    told(&mut command(&desk, "kernels cache --clear"));
    assert_eq!(desk.listing("cache"), ["notes"]);
}

#[test]
fn the_cpu_says_that_it_ignores_a_bundle() {
    let desk = Desk::with_frame();
    assert_has(&desk.ok("reco frame -o out --backend cpu --kernels bundle").stderr, "has no kernels");
    assert!(desk.json("out/run.json")["kernels"].is_null());
}

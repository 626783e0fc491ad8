//! No command replaces a file that it reads, under whichever name.

use crate::support::{Desk, Run};
use std::fs::File;

const REFUSAL: &[&str] = &["is the input, which is never overwritten"];

#[test]
fn the_cluster_file_is_never_overwritten_through_links_either() {
    let desk = Desk::with_frame();
    let clusters = desk.read("frame/clusters.parquet");
    desk.write("out/tracks.parquet", &clusters);
    desk.shell("ln -s out/tracks.parquet soft; ln out/tracks.parquet hard; ln -s out door; mkdir set linked");
    desk.shell("ln -s ../soft set/clusters.parquet; ln -s ../frame/clusters.parquet linked/vertices.csv");
    for paths in [
        "out/../out/tracks.parquet -o out",
        "soft -o out",
        "hard -o out",
        "set -o door",
        "door/tracks.parquet -o out",
        "frame -o linked",
    ] {
        desk.fails(&format!("reco {paths} --overwrite"), 1, REFUSAL);
    }
    let redirected =
        desk.command("reco - -o out --overwrite").stdin(File::open(desk.path("hard")).unwrap()).output();
    assert!(Run::from(redirected.unwrap()).stderr.contains(REFUSAL[0]));
    desk.fails("reco frame -o frame/clusters.parquet --overwrite", 1, &["is a file"]);
    desk.ok("reco frame -o frame");
    assert!(desk.read("out/tracks.parquet") == clusters && desk.read("frame/clusters.parquet") == clusters);
}

#[test]
fn one_inputs_result_does_not_replace_another_input() {
    let desk = Desk::with_frame();
    desk.write("out/frame/tracks.parquet", desk.read("frame/clusters.parquet"));
    desk.fails("reco frame out/frame/tracks.parquet -o out --overwrite", 1, REFUSAL);
    assert_eq!(desk.listing("out/tracks"), ["run.json", "tracks.parquet", "vertices.parquet"]);
    assert_eq!(desk.read("out/frame/tracks.parquet"), desk.read("frame/clusters.parquet"));
}

#[test]
fn no_other_file_that_a_command_reads_is_overwritten() {
    let desk = Desk::simulating("--rofs 2 --detector its1");
    desk.tracks("frame");
    desk.write("settings.toml", "");
    desk.write("parts/manifest.json", r#"{"format_version": 1, "objects": []}"#);
    desk.shell("ln -s out/vertices.parquet link.html");
    let everything = || desk.shell("find . -type f | sort | xargs cksum").stdout;
    let before = everything();
    for command in [
        "reco frame --vertices out/vertices.parquet -o out",
        "simulate --detector frame/detector.toml -o frame",
        "report frame out -o frame/clusters.parquet",
        "report frame out -o frame/particles.parquet",
        "report frame out -o frame/set.json",
        "report frame out -o frame/detector.toml",
        "report frame out -o out/run.json",
        "report frame out -o link.html",
        "compare out out -o out/tracks.parquet",
        "kernels build --arch gfx906 --config settings.toml -o settings.toml",
        "kernels pack parts -o parts/manifest.json",
    ] {
        desk.fails(&format!("{command} --overwrite"), 1, REFUSAL);
    }
    desk.fails("kernels pack parts -o frame/set.json", 1, &["not one of itstrack's bundles", "--overwrite"]);
    assert_eq!(everything(), before);
}

#[test]
fn the_library_spares_the_vertices_that_it_was_given() {
    let desk = Desk::with_frame();
    desk.tracks("frame");
    let (mut read, mut write) = (itstrack::ReadOptions::default(), itstrack::WriteOptions::default());
    (read.vertices, write.overwrite) = (Some(desk.path("out/vertices.parquet")), true);
    let clusters = itstrack::Clusters::read(desk.path("frame"), &read).unwrap();
    let mut tracker = itstrack::Tracker::new(Default::default(), itstrack::Backend::Cpu).unwrap();
    let result = tracker.reconstruct(&tracker.load(&clusters).unwrap()).unwrap();
    assert!(result.write(desk.path("out"), &write).unwrap_err().to_string().contains(REFUSAL[0]));
}

#[test]
fn a_folder_or_a_broken_link_in_the_way_is_named() {
    let desk = Desk::with_frame();
    desk.write("out/tracks.parquet/part-0.parquet", "mine");
    desk.fails("reco frame -o out --overwrite", 1, &["tracks.parquet is a folder"]);
    desk.shell("ln -s absent broken; mkdir other; ln -s absent other/run.json");
    desk.fails("reco frame -o broken", 1, &["broken is a link to nothing"]);
    desk.fails("reco frame -o other", 1, &["run.json exists already"]);
}

//! Fitting stored tracks again, and their distances from their vertices.

use crate::sheet::shuffled;
use crate::support::{Desk, number};
use itstrack::{Backend, Clusters, ReadOptions, Settings, Species, Tracker};

#[test]
fn helium_refitted_as_helium_has_its_true_pt() {
    let desk = Desk::simulating("--rofs 20 --multiplicity 20 --particle helium3 --pt 1.1,1.5");
    let as_pions = number(&desk.figures("frame", ""), "pt_bias");
    desk.ok("refit frame out -o again --particle helium3");
    let refitted = number(&desk.ok("evaluate frame again --json").json(), "pt_bias");
    assert!(as_pions < -0.45 && refitted.abs() < 0.02, "{as_pions} became {refitted}");
}

#[test]
#[ignore = "needs the shared data"]
fn slow_protons_refitted_as_protons_have_no_bias() {
    let desk = Desk::with_shared("data/pp");
    desk.tracks("frame");
    desk.ok("refit frame out -o again --particle proton");
    let (clusters, particles) = (desk.sheet("frame/clusters"), desk.sheet("frame/particles"));
    let [as_pions, refitted] = ["out/tracks", "again/tracks"].map(|table| {
        let tracks = desk.sheet(table).filter("cluster0", |row| row >= 0.0);
        let residual = |(&row, pt): (&f64, &f64)| {
            let owner = usize::try_from(clusters["particle"][row as usize] as i64).ok()?;
            let truth = particles["px"][owner].hypot(particles["py"][owner]);
            (particles["pdg"][owner].abs() == 2212.0 && (0.2..0.4).contains(&truth)).then(|| pt / truth - 1.0)
        };
        let mut residuals: Vec<f64> =
            tracks["cluster0"].iter().zip(&tracks["pt"]).filter_map(residual).collect();
        residuals.sort_by(f64::total_cmp);
        residuals[residuals.len() / 2]
    });
    assert!(as_pions < -0.03 && refitted.abs() < 0.02, "{as_pions} became {refitted}");
}

#[test]
fn a_refit_gives_the_bits_of_a_search_with_that_mass() {
    let desk = Desk::with_frame();
    desk.change_clusters(|sheet| *sheet = sheet.select(shuffled(sheet.rows())));
    let searched = desk.tracks("changed --set fit_mass=2.8 --set fit_charge=2");
    assert!(searched["charge"].iter().all(|charge| charge.abs() == 2.0));
    desk.ok("reco changed -o pions --backend cpu --format csv");
    desk.ok("refit changed pions -o again --mass 2.8 --charge 2");
    let refitted = desk.sheet("again/tracks");
    for (name, values) in searched.0.iter().filter(|(name, _)| !name.contains("vertex")) {
        assert_eq!(&refitted[name.as_str()], values, "{name}");
    }

    // Back again, nothing is left of the detour.
    desk.ok("refit changed again -o back --particle pion --format csv");
    for table in ["tracks.csv", "vertices.csv"] {
        assert!(desk.read(&format!("back/{table}")) == desk.read(&format!("pions/{table}")), "{table}");
    }
}

#[test]
fn a_result_that_was_made_of_pixels_is_refitted_too() {
    let desk = Desk::simulating("--rofs 4 --operated");
    let searched = desk.tracks("frame/pixels.parquet --chips frame/chips.csv.gz --set fit_mass=0.9");
    desk.tracks("frame/pixels.parquet --chips frame/chips.csv.gz");
    desk.ok("refit frame/pixels.parquet out -o again --chips frame/chips.csv.gz --mass 0.9");
    let [expected, found] = [searched, desk.sheet("again/tracks")].map(|tracks| {
        let mut momenta = tracks["pt"].to_vec();
        momenta.sort_by(f64::total_cmp);
        momenta
    });
    assert!(found.len() > 20 && found == expected);
    assert!(desk.read("again/clusters.parquet") == desk.read("out/clusters.parquet"));
}

#[test]
fn the_library_refits_a_result_in_memory_as_it_does_a_stored_one() {
    let desk = Desk::with_frame();
    desk.tracks("frame");
    let clusters = Clusters::read(desk.path("frame"), &ReadOptions::default()).unwrap();
    let mut tracker = Tracker::new(Settings::default(), Backend::Cpu).unwrap();
    let pions = tracker.reconstruct(&tracker.load(&clusters).unwrap()).unwrap();
    let mass = Species::Kaon.mass();
    let kaons = pions.refit(&clusters, mass, 1).unwrap().track_table();
    let stored = itstrack::Reconstruction::refit_stored(desk.path("out"), &clusters, mass, 1).unwrap();
    assert!(kaons == stored.track_table() && kaons != pions.track_table());

    desk.ok("simulate -o other --rofs 6 --seed 2");
    let others = Clusters::read(desk.path("other"), &ReadOptions::default()).unwrap();
    assert!(pions.refit(&others, mass, 1).unwrap_err().to_string().contains("not the clusters"));
}

#[test]
fn a_refit_that_cannot_be_right_is_refused() {
    let desk = Desk::with_frame();
    let tracks = desk.tracks("frame");
    desk.ok("simulate -o other --rofs 6 --seed 2");
    desk.fails("refit other out -o again --particle kaon", 1, &["another input"]);
    desk.fails("refit frame out -o again --mass 938", 2, &["fit_mass"]);
    desk.fails("refit frame out -o again --mass 1 --charge 0", 2, &["fit_charge"]);
    desk.fails("refit frame out -o out --overwrite --particle kaon", 1, &["out"]);
    for column in ["pass", "vertex", "cluster3"] {
        let mut damaged = tracks.clone();
        damaged[column][2] = 1e9;
        damaged.write(&desk.path("out/tracks.parquet"));
        desk.fails("refit frame out -o again --particle kaon", 1, &["tracks.parquet"]);
    }
    std::fs::remove_file(desk.path("out/run.json")).unwrap();
    desk.fails("refit frame out -o again --particle kaon", 1, &["run.json", "missing"]);
}

#[test]
fn distances_from_a_vertex_have_honest_errors_even_with_few_tracks() {
    // With four tracks to a vertex, leaving the track in would narrow the pulls in z by a quarter.
    let desk =
        Desk::simulating("--rofs 400 --collisions 1 --multiplicity 4 --particle pion --pt 0.5,1 --noise 0");
    let tracks = desk.tracks("frame");
    let primaries = tracks.filter("vertex", |vertex| vertex >= 0.0);
    for name in ["vertex_dca_xy", "vertex_dca_z"] {
        let errors = &primaries[format!("sigma_{name}").as_str()];
        let mut pulls: Vec<f64> =
            primaries[name].iter().zip(errors).map(|(miss, error)| miss / error).collect();
        pulls.sort_by(f64::total_cmp);
        let quantile = |share: f64| pulls[(share * pulls.len() as f64) as usize];
        let width = 0.5 * (quantile(0.8413) - quantile(0.1587));
        assert!(quantile(0.5).abs() < 0.1 && (0.88..1.12).contains(&width), "{name}: {width}");
    }
    let rofs = &desk.sheet("out/vertices")["rof"];
    let unlinked = tracks.filter("vertex", |vertex| vertex < 0.0);
    assert!(unlinked["vertex_dca_xy"].iter().any(|miss| miss.abs() > 0.05));
    for (rof, miss) in unlinked["rof"].iter().zip(&unlinked["vertex_dca_z"]) {
        assert_eq!(miss.is_nan(), !rofs.contains(rof));
    }
}

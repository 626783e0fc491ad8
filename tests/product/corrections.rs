//! The table of efficiency and fake rate in bins of pT and η.

use crate::support::{Desk, number};

#[test]
fn the_bins_add_up_to_the_figures_and_show_where_tracks_are_lost() {
    let desk = Desk::with_frame();
    desk.tracks("frame --set min_pt=0.5");
    let bins = "--pt-bins 0.1,0.3,0.7,1000 --eta-bins -9,0,9";
    let figures = desk.ok(&format!("evaluate frame out --json -o bins.parquet {bins}")).json();
    let table = desk.sheet("bins");
    assert_eq!(table["pt_from"], [0.1, 0.1, 0.3, 0.3, 0.7, 0.7]);
    assert_eq!(table["eta_to"], [0.0, 9.0, 0.0, 9.0, 0.0, 9.0]);
    let long: f64 = table["long_primaries"].iter().sum();
    let found: f64 =
        table["long_primaries"].iter().zip(&table["efficiency"]).map(|(count, share)| count * share).sum();
    assert_eq!(long, number(&figures, "long_primaries"));
    assert!((found / long - number(&figures, "efficiency")).abs() < 1e-6);
    assert!(table["efficiency"][0] < 0.05 && table["efficiency"][5] > 0.9);
    assert!(table["efficiency_all"][5] < table["efficiency"][5]);

    desk.fails("evaluate frame out -o bins.parquet", 1, &["--overwrite"]);
    desk.fails("evaluate frame out -o more.csv --pt-bins 2,1", 2, &["rising"]);
    for _ in 0..2 {
        desk.ok("evaluate frame out -o bins.csv");
    }
}

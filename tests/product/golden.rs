//! The bits of each mode's results on stored inputs. The back ends are compared with one another elsewhere, which
//! cannot show a slip in the code that they share. A commit that changes a checksum says why.

use crate::sheet::Sheet;
use crate::support::Desk;
use std::path::Path;
use twox_hash::XxHash3_128;

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/product");

/// Of the columns that the first release wrote, so that a new column changes nothing.
fn checksum(desk: &Desk, table: &str) -> u64 {
    let first = Sheet::read(Path::new(&format!("{TESTS}/stored/1/result/{table}.parquet")));
    let is_label = |name: &str| ["particle", "collision", "pure"].contains(&name);
    let found = desk.sheet(&format!("out/{table}"));
    let columns = first.0.iter().filter(|(name, _)| !is_label(name)).map(|(name, _)| &found[name.as_str()]);
    XxHash3_128::oneshot(&columns.flatten().flat_map(|value| value.to_le_bytes()).collect::<Vec<u8>>()) as u64
}

/// Each line of `list` has the checksums of the tracks and of the vertices, and then the arguments of `reco`.
fn assert_unchanged(desk: &Desk, list: &str) {
    let stored = std::fs::read_to_string(format!("{TESTS}/golden/{list}")).unwrap();
    let run = |line: &str| {
        let arguments = line.splitn(3, ' ').last().unwrap();
        desk.ok(&format!("reco --backend cpu -o out --overwrite {arguments}"));
        format!("{:016x} {:016x} {arguments}\n", checksum(desk, "tracks"), checksum(desk, "vertices"))
    };
    let found: String = stored.lines().map(run).collect();
    assert!(found == stored, "if the results are meant to change, golden/{list} is to read:\n{found}");
}

#[test]
fn every_mode_keeps_its_bits() {
    let desk = Desk::new();
    std::os::unix::fs::symlink(format!("{TESTS}/golden"), desk.path("frame")).unwrap();
    assert_unchanged(&desk, "stored.txt");
}

#[test]
#[ignore = "needs the shared data"]
fn the_reference_sets_keep_their_bits() {
    assert_unchanged(&Desk::with_shared("data"), "reference.txt");
}

#[test]
fn no_zero_in_a_result_has_a_sign() {
    let desk = Desk::new();
    // Without a field, whole rows of each covariance are products with zero.
    desk.ok(&format!("reco --backend cpu -o out --bz 0 --artefacts {TESTS}/golden/pp"));
    for table in ["tracks", "vertices", "tracklets"] {
        for (name, values) in desk.sheet(&format!("out/{table}")).0 {
            assert!(!values.iter().any(|value| *value == 0.0 && value.is_sign_negative()), "{table}, {name}");
        }
    }
}

//! What is wrong gets one clear message, the right status and no result.

use crate::sheet::Sheet;
use crate::support::Desk;

#[test]
fn a_missing_or_unreadable_input_is_named() {
    let desk = Desk::with_frame();
    let parquet = desk.read("frame/clusters.parquet");
    desk.write("cut.parquet", &parquet[..parquet.len() / 2]);
    desk.write("cut.csv.gz", [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3, 1]);
    desk.write("empty.csv", "");
    desk.write("bare.csv", "0,0,2.3,0.1,1.5\n");
    desk.write("hits.root", b"root\0\0\xf4\x04");
    desk.write("hollow/notes.txt", "");
    for (input, problem) in [
        ("absent.parquet", "No such file"),
        ("cut.parquet", "damaged or cut off"),
        ("cut.csv.gz", "cut-off gzip"),
        ("empty.csv", "it is empty"),
        ("bare.csv", "no line names the columns"),
        ("hits.root", "a ROOT file"),
        ("hollow", "no clusters.parquet"),
    ] {
        desk.fails(&format!("reco {input} -o out"), 1, &[input, problem]);
    }
    assert!(!desk.path("out").exists());
}

#[test]
fn no_damaged_byte_of_a_parquet_file_makes_the_reader_panic() {
    let desk = Desk::simulating("--rofs 1 --collisions 0 --noise 5");
    desk.sheet("frame/clusters").without(&["rof", "layer", "alpha", "particle"]).write(&desk.path("sound"));
    let (sound, mut options) = (desk.read("sound"), itstrack::ReadOptions::default());
    options.detector = Some(itstrack::Detector::default());
    let is_refused = |&place: &usize| {
        let mut damaged = sound.clone();
        damaged[place] ^= 0x7f;
        desk.write("damaged", damaged);
        itstrack::Clusters::read(desk.path("damaged"), &options).is_err()
    };
    assert!(5 * (0..sound.len()).filter(is_refused).count() > sound.len());
}

#[test]
fn a_wrong_value_is_named_with_its_row_or_line() {
    let desk = Desk::with_frame();
    let clusters = desk.sheet("frame/clusters");
    let turned = clusters["alpha"][17] + 3.0;
    for (column, value, problem) in [
        ("x", f64::NAN, "x is NaN"),
        ("z", f64::INFINITY, "z is inf"),
        ("z", 1e30, "z is 1e30"),
        ("y", 1e30, "radius 1.0e30 is far from"),
        ("layer", 7.0, "layer 7 is out of range: its2 has layers 0 to 6"),
        ("layer", -1.0, "layer -1 is out of range"),
        ("layer", 258.0, "layer 258 is out of range"),
        ("layer", 1.5, "column layer: 1.5 is not a whole number"),
        ("rof", -3.0, "must not be negative"),
        ("alpha", turned, "in radians"),
    ] {
        let mut wrong = clusters.clone();
        wrong[column][17] = value;
        wrong.write(&desk.path("wrong.parquet"));
        desk.fails("reco wrong.parquet -o out", 1, &["wrong.parquet, row 17", problem]);
        desk.write(
            "wrong.csv",
            format!("A title\r\n\r\n{}", wrong.csv().replacen('\n', "\r\n# remark\r\n\r\n", 18)),
        );
        desk.fails("reco wrong.csv -o out", 1, &["wrong.csv, line 57", problem]);
    }
}

#[test]
fn a_missing_column_is_named_beside_those_that_are_there() {
    let desk = Desk::with_frame();
    let clusters = desk.sheet("frame/clusters").without(&["y"]);
    clusters.write(&desk.path("flat.parquet"));
    desk.write("flat.csv", clusters.csv());
    for input in ["flat.parquet", "flat.csv"] {
        desk.fails(
            &format!("reco {input} -o out"),
            1,
            &["no column y among rof, layer, x, z", "--columns y=NAME"],
        );
    }
    desk.fails("reco frame -o out --where det=0", 1, &["--where names `det`"]);
    desk.fails("reco frame -o out --columns px=x", 2, &["`px` is none of x, y, z"]);
}

#[test]
fn a_row_of_text_that_could_be_misread_is_refused() {
    let desk = Desk::new();
    for (row, problem) in [
        ("0,0,2.3,,1.5,", "column y: the value is missing"),
        ("0,0,2.3,n/a,1.5,", "column y: `n/a` is not a number"),
        ("0,0,2.3,\"0,1\",1.5,", "`0,1` is not a number"),
        ("#N/A,0,2.3,0.1,1.5,", "`#N/A` is not a number"),
        ("-,-,cm,cm,cm,", "if the line holds units or a remark, start it with #"),
        ("0,0,2,3,0,1,1,5,", "decimal commas"),
        ("0,0,2.3,0.1,1", "5 cells, but the header has 6"),
        ("0,0,2.3,0.1,1.5,\"open", "a quote opens here"),
        ("1.2345678e19,0,2.3,0.1,1.5,", "has lost digits"),
        ("0,0,0,0,0,", "radius 0.00 is far from that of layer 0"),
    ] {
        desk.write("hits.csv", format!("rof,layer,x,y,z,note\n0,0,2.3,0.1,1.5,\n{row}\n0,0,2.3,0.2,1.5,\n"));
        desk.fails("reco hits.csv -o out", 1, &["hits.csv, line 3", problem]);
    }
    desk.write("twice.csv", "x,y,z,X\n2.3,0,0,1\n");
    desk.fails("reco twice.csv -o out", 1, &["both `x` and `X` could be x"]);
}

#[test]
fn an_ambiguous_file_is_refused_with_the_flag_that_settles_it() {
    let desk = Desk::with_frame();
    let expected = desk.tracks("frame/clusters.parquet");
    let in_mm: fn(&mut Sheet) =
        |sheet| ["x", "y", "z"].iter().for_each(|axis| sheet.change(axis, |cm| 10.0 * cm));
    let from_one: fn(&mut Sheet) = |sheet| sheet.change("layer", |layer| layer + 1.0);
    let no_layer: fn(&mut Sheet) = |sheet| *sheet = sheet.without(&["layer"]);
    for (changes, flags) in [
        (vec![in_mm], "--units mm"),
        (vec![in_mm, no_layer], "--units mm"),
        (vec![from_one], "--first-layer 1"),
    ] {
        desk.change_clusters(|sheet| changes.iter().for_each(|change| change(sheet)));
        desk.fails("reco changed/clusters.parquet -o refused", 1, &[flags]);
        assert!(desk.tracks(&format!("changed/clusters.parquet {flags}")) == expected, "{flags}");
    }
}

#[test]
fn a_wrong_set_file_is_named_with_its_key() {
    let desk = Desk::with_frame();
    for (text, problem) in [
        ("{\"bz_tesla\": \"half\"}", "bz_tesla"),
        ("{\"bz_tesla\": 5000}", "the field is 5000"),
        ("{\"beam_x\": 0.1}", "both beam_x and beam_y"),
        ("{\"detector\": \"its9\"}", "neither a file nor a preset"),
        ("{", "EOF"),
    ] {
        desk.write("frame/set.json", text);
        desk.fails("reco frame -o out", 1, &["set.json", problem]);
    }
}

#[test]
fn wrong_usage_and_wrong_settings_exit_with_2() {
    let desk = Desk::with_frame();
    desk.write("typo.toml", "shared_cluster = 1\n");
    desk.write("newer.toml", "format_version = 99\nnovelty = 1\n");
    desk.write("deep.toml", "[[passes]]\nseedings = [{ layers = [6, 7, 8] }]\n");
    for (options, problem) in [
        ("--mode fast", "invalid value 'fast'"),
        ("--beam 1", "two numbers"),
        ("--beam 3,4", "is it in cm?"),
        ("--bz 5000", "bz is 5000"),
        ("--set min_pT=0.2", "did you mean `min_pt`?"),
        ("--set min_pt=-1", "must be from 0.01"),
        ("--set min_rof_clusters=9 --set max_rof_clusters=3", "is above max_rof_clusters"),
        ("--set systematic_error_z[7]=0.01", "its2 has 7 layers"),
        (
            "--config typo.toml",
            "typo.toml: there is no setting `shared_cluster`; did you mean `shared_clusters`?",
        ),
        ("--config newer.toml", "format_version 99 is newer"),
        ("--config deep.toml", "the detector has no layer 8"),
    ] {
        desk.fails(&format!("reco frame -o out {options}"), 2, &[problem]);
    }
    desk.fails("simulate -o huge --rofs 4000000000", 2, &["fewer --rofs"]);
    desk.fails("simulate -o odd --pt 5,1", 2, &["the most pT is 1"]);
}

#[test]
fn an_absent_back_end_or_device_is_named() {
    let desk = Desk::with_frame();
    let found = desk.ok("devices --json").json();
    for backend in ["hip", "cuda", "opencl", "cpu"] {
        let count = found.as_array().unwrap().iter().filter(|device| device["backend"] == backend).count();
        desk.fails(&format!("reco frame -o out --backend {backend} --device {count}"), 1, &[backend]);
    }
}

#[test]
fn no_clusters_give_empty_tables_with_all_their_columns() {
    let desk = Desk::with_frame();
    let full = desk.tracks("frame");
    let none = desk.sheet("frame/clusters").select([]);
    none.write(&desk.path("none.parquet"));
    desk.write("none.csv", none.csv());
    for input in ["none.parquet", "none.csv"] {
        assert_eq!(desk.tracks(input), full.select([]));
        assert_eq!(desk.sheet("out/vertices").rows(), 0);
    }
}

//! A machine that lacks memory fails only what needs it, and says so.

use crate::sheet::compressed;
use crate::support::Desk;

/// The exit status and the messages of `reco` under `ulimit -v`.
fn within(desk: &Desk, megabytes: u32, arguments: &str) -> (String, String) {
    let command = format!("\"$0\" reco {arguments} -o out --overwrite --backend cpu");
    let run = desk.shell(&format!("ulimit -c 0; ulimit -v {megabytes}000; {command}; echo $?"));
    (run.stdout.trim().into(), run.stderr)
}

#[test]
fn an_input_that_is_too_large_for_the_memory_fails_alone() {
    let desk = Desk::with_frame();
    desk.shell("cp -r frame last; truncate -s 300M large.parquet");
    // These fit as files, but not as rows or when unpacked.
    desk.write("rows.csv", "x,y,z\n".to_owned() + &"3,0,1\n".repeat(3_000_000));
    desk.write("packed.csv.zst", compressed("zst", &vec![b'\n'; 1 << 20]).repeat(63));
    let (status, said) = within(&desk, 200, "frame large.parquet rows.csv packed.csv.zst last --threads 1");
    assert!(status == "1" && said.matches("MB of memory or more").count() == 3, "{said}");
    assert_eq!(desk.listing("out"), ["frame", "last"]);
}

#[test]
fn no_limit_on_addresses_causes_a_panic_or_an_abort() {
    let desk = Desk::with_frame();
    desk.shell("cp -r frame last");
    let mut finished = 0;
    // Below some limit the system cannot even load the program.
    let loads = |&megabytes: &u32| {
        desk.shell(&format!("ulimit -v {megabytes}000; \"$0\" --version; true")).stderr.is_empty()
    };
    let least = (20..).step_by(2).find(loads).unwrap() + 2;
    for megabytes in (least..least + 80).step_by(4) {
        let (status, said) = within(&desk, megabytes, "frame last --threads 16");
        assert!(
            status == "0" || status == "1" && said.contains("error: "),
            "{megabytes} MB: {status}\n{said}"
        );
        assert!(!said.contains("panicked"), "{megabytes} MB: {said}");
        finished += usize::from(status == "0");
    }
    assert!((1..20).contains(&finished), "{finished}");
}

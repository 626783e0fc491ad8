//! Code outside the subset fails with its file, its line and the reason.
//! That code inside it means the same in both languages is tested in `parity/`.

use itstrack_codegen::{Error, Program};

const PRIMITIVES: (&str, &str) = ("primitives.rs", "pub fn min(a: f32, b: f32) -> f32 { a.min(b) }");
const OTHER_FILE: (&str, &str) = ("other.rs", "pub struct Private { pub x: f32 }");

fn translate(text: &str) -> Result<String, Error> {
    Program::parse(&[OTHER_FILE, ("shared.rs", text)], PRIMITIVES)?.header()
}

/// `text` must be refused on its second line.
fn assert_refused(text: &str, reason: &str) {
    let error = translate(text).expect_err(text).to_string();
    assert!(error.starts_with("shared.rs:2: ") && error.contains(reason), "{text}\ngave {error}");
}

#[test]
fn items_outside_the_subset_are_refused_where_they_stand() {
    for (text, reason) in [
        ("\nenum Side { Left }", "only constants, structs and free functions"),
        ("\nimpl Private {}", "only constants, structs and free functions"),
        ("\nstatic COUNT: u32 = 1;", "only constants, structs and free functions"),
        ("\nconst TABLE: [f32; 2] = [1.0, 2.0];", "a constant must be"),
        ("\nconst WIDE: f64 = 1.0;", "a constant must be"),
        ("const fn one() -> u32 { 1 }\nconst ONE: u32 = one();", "one expression"),
        ("#[repr(C)] struct S { a: u32,\nb: bool }", "cannot hold bool"),
        ("#[repr(C)] struct S { a: u32,\nb: Private }", "cannot hold bool, slices or other structs"),
        ("#[repr(C)] struct S { a: u32,\nb: [usize; 2] }", "cannot be usize"),
        ("#[repr(C)] struct S { a: u32,\nb: u16 }", "`u16` is not"),
        ("#[repr(C)] struct S { a: u32,\nb: u64 }", "padding before `b`"),
        ("\n#[repr(C)] struct S { a: u64, b: u32 }", "ends in padding"),
        ("\n#[repr(C, packed)] struct S { a: u32 }", "only representation"),
        ("\nstruct Pair(u32, u32);", "fields need names"),
        ("\nstruct Private { y: f32 }", "defined twice"),
        ("\nfn min(a: u32) -> u32 { a }", "defined twice"),
        ("\nfn f<T>(a: T) -> T { a }", "generics"),
        ("\nfn f(a: &mut [u32]) -> u32 { 0 }", "only reference"),
        ("\nfn f(a: &Private) -> u32 { 0 }", "only reference"),
        ("\nfn f(a: &[Private]) -> u32 { 0 }", "a slice must hold"),
        ("\nfn f(a: [u32; 2]) -> u32 { 0 }", "wrap it in a struct"),
        ("\nfn f(a: usize) -> u32 { 0 }", "usize cannot be passed"),
        ("\nfn f(a: u32) {}", "must return a value"),
        ("\nfn f(a: u32) -> u32 { g(a) }\nfn g(a: u32) -> u32 { f(a) }", "recursive"),
        ("\n#[cfg(feature = \"std\")] fn f() -> u32 { 0 }", "#[cfg]"),
        ("\nuse core::cmp::min;", "only core::f32::consts"),
        ("\nuse core::f64::consts::PI;", "only core::f32::consts"),
        ("\nuse crate::math::max as min;", "renamed"),
    ] {
        assert_refused(text, reason);
    }
}

#[test]
fn statements_outside_the_subset_are_refused_where_they_stand() {
    for (statement, reason) in [
        ("let y = x as i32;", "use to_i32"),
        ("let y = items[x as usize];", "use to_i32"),
        ("let y = x.sqrt();", "only integers have methods"),
        ("let y = items.len();", "only integers have methods"),
        ("let y = n.pow(2);", "`pow` of u32"),
        ("let y = x % 2.0;", "remainder of floats"),
        ("let y = 0.1 + 0.2 < 0.3;", "f64"),
        ("let y = n as u8;", "`u8` is not"),
        ("let y = 1u16;", "`u16` is not"),
        ("let y = libm::sinf(x);", "not a shared function"),
        ("let y = f32::min(x, x);", "not a shared function"),
        ("let y = core::cmp::min(n, n);", "not a shared function"),
        ("let y = core::f64::consts::PI;", "not a variable or a shared constant"),
        ("let y = (x, n);", "tuples"),
        ("let Private { x } = Private { x };", "one name"),
        ("let y;", "needs a value"),
        ("let y = &items[0];", "references"),
        ("let y = |a: u32| a;", "this kind of expression"),
        ("let y = [n; 2] == [n; 2];", "only on numbers"),
        ("let y = n + { n = 1; 2 };", "cannot assign to an outer variable"),
        ("match n { _ => {} }", "use `if`"),
        ("loop {}", "`loop`"),
        ("for i in 0..=n {}", "start..end"),
        ("for item in items {}", "start..end"),
        ("'outer: while n > 0 { break 'outer; }", "labels"),
        ("assert!(n > 0);", "macros"),
        ("#[cfg(feature = \"std\")] return 1;", "#[cfg]"),
        ("#[cfg(feature = \"std\")] { n = 1; }", "#[cfg]"),
    ] {
        assert_refused(
            &format!("fn f(x: f32, mut n: u32, items: &[u32]) -> u32 {{\n{statement}\nn }}"),
            reason,
        );
    }
}

#[test]
fn tests_imports_and_primitives_leave_no_trace() {
    let text = "use crate::math::min; mod inner; #[cfg(test)] mod tests { enum E {} } #[cfg(test)] fn t() {}";
    assert_eq!(translate(text), translate(""));
    assert!(!translate("").unwrap().contains("min"));
}

#[test]
fn kernels_see_the_documented_names() {
    let text = "const LAYERS: usize = 3 * 4; const HALF: f32 = 0.5;
        #[repr(C)] struct Hit { half: f32, z: [f32; LAYERS] }
        fn first(hits: &[Hit]) -> f32 { hits[0].half }";
    let header = translate(text).unwrap();
    for expected in [
        "#define ITS_LAYERS 12u",
        "#define ITS_HALF 0x1.000000p-1f",
        "f32 half_;",
        "f32 z[12];",
        "sizeof(its_Hit) == 52",
        "DEVICE f32 its_first(GLOBAL const its_Hit *",
    ] {
        assert!(header.contains(expected), "no `{expected}` in\n{header}");
    }
}

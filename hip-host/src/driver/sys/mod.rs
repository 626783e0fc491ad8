//! bindgen's output for ROCm 5.2's headers. Later releases keep these functions and their layouts.
//!
//! To renew it, run `cargo test -p itstrack-hip-host --features bindgen`: the test below names the new files.

#![allow(dead_code, non_camel_case_types, non_snake_case, non_upper_case_globals, clippy::all)]

pub mod runtime {
    include!("hip_runtime.rs");
}

pub mod rtc {
    include!("hiprtc.rs");
}

#[cfg(all(test, feature = "bindgen"))]
mod tests {
    #[test]
    fn committed_bindings_are_what_bindgen_makes_of_the_headers() {
        for (name, committed) in
            [("hip_runtime.rs", include_str!("hip_runtime.rs")), ("hiprtc.rs", include_str!("hiprtc.rs"))]
        {
            let path = format!("{}/{name}", env!("OUT_DIR"));
            let fresh = std::fs::read_to_string(&path).unwrap();
            assert!(fresh == committed, "hip-host/src/driver/sys/{name} differs from {path}");
        }
    }
}

//! A result's numbers, read in place.

use crate::Reconstruction;
use crate::boundary::{Status, borrowed, guarded, misuse, text};
use crate::growth::Growing;
use crate::results::copy_out;
use itstrack::ViewType;
use std::ffi::{c_char, c_void};

/// The `kind` of a view whose numbers are `float`.
pub const FLOAT32: u32 = 0;
/// They are `int32_t`.
pub const INT32: u32 = 1;
/// They are `int64_t`.
pub const INT64: u32 = 2;

/// One field of a result's records. Row n has `width` numbers side by side, from (const char *)data + n * stride on.
#[repr(C)]
pub struct View {
    /// It lives as long as the result. NULL if there is no row.
    pub data: *const c_void,
    pub rows: usize,
    /// In bytes. It may change from release to release.
    pub stride: usize,
    pub width: u32,
    /// ITSTRACK_FLOAT32, ITSTRACK_INT32 or ITSTRACK_INT64.
    pub kind: u32,
}

// SAFETY: numbers and pointers may be zero.
unsafe impl Growing for View {
    const NAME: &str = "itstrack_view";
    const RELEASED: &[usize] = &[];
}

/// Points `view` at the field of this name, such as "tracks.pt", and copies nothing. docs/libraries.md lists the
/// names, and so does the message for a wrong one. `size` is sizeof(itstrack_view).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_result_view(
    result: *const Reconstruction,
    name: *const c_char,
    view: *mut View,
    size: usize,
) -> Status {
    guarded(|| {
        // SAFETY: the crate's rules.
        let (result, name) = unsafe { (&borrowed(result, "result")?.result, text(name, "name")?) };
        let found = result.view(name).map_err(|error| misuse(error.to_string()))?;
        let found = View {
            data: if found.rows == 0 { std::ptr::null() } else { found.bytes.as_ptr().cast() },
            rows: found.rows,
            stride: found.stride,
            width: found.width as u32,
            kind: match found.kind {
                ViewType::Float32 => FLOAT32,
                ViewType::Int32 => INT32,
                ViewType::Int64 => INT64,
            },
        };
        // SAFETY: the crate's rules.
        unsafe { copy_out([found].into_iter(), view, 1, size, "view") }
    })
}

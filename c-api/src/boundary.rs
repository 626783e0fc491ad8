//! What crosses between C and Rust: pointers are checked on the way in, and failures become a status and a message.

use itstrack::Error;
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{self, NonNull};

/// How a call ended. Take any value that is not listed for a failure.
#[repr(i32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Ok = 0,
    /// A null pointer, a wrong size, or text that is not UTF-8.
    Argument = 1,
    /// An option or a setting is unknown, or its value is wrong.
    Settings = 2,
    /// The detector is unknown, or its description is wrong.
    Detector = 3,
    /// The clusters cannot be used.
    Input = 4,
    /// A file could not be read or written.
    File = 5,
    /// The back end is absent, or cannot do what is asked.
    Backend = 6,
    /// A call of the GPU's driver failed. The tracker is ready for the next frame.
    Device = 7,
    /// The device, or the limit that was set, has too little memory for this frame.
    Memory = 8,
    /// A fault in itstrack itself.
    Internal = 9,
}

pub struct Failure(pub Status, pub String);

pub type Result<T = ()> = std::result::Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        let status = match error {
            Error::Settings(_) => Status::Settings,
            Error::Detector(_) => Status::Detector,
            Error::Input(_) => Status::Input,
            Error::Io { .. } | Error::Output(_) => Status::File,
            Error::Memory { .. } | Error::Device { is_out_of_memory: true, .. } => Status::Memory,
            Error::Device { .. } => Status::Device,
            _ => Status::Backend,
        };
        Failure(status, error.to_string())
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// The version of the library, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn itstrack_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// The message of this thread's last failure, or "". It is valid until the thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn itstrack_last_error() -> *const c_char {
    // A destructor of the caller's may run when this thread's variables are gone.
    LAST_ERROR.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Runs the body of a function that C calls. No panic leaves it.
pub fn guarded(body: impl FnOnce() -> Result) -> Status {
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(Failure(Status::Internal, format!("a fault in itstrack: {}", message.unwrap_or("a panic"))))
    });
    let Err(Failure(status, message)) = outcome else { return Status::Ok };
    let _ = LAST_ERROR.try_with(|last| last.replace(c_text(&message)));
    status
}

pub fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

pub fn misuse(problem: String) -> Failure {
    Failure(Status::Argument, problem)
}

pub fn present<T>(pointer: *const T, name: &str) -> Result<NonNull<T>> {
    let pointer = NonNull::new(pointer.cast_mut()).ok_or_else(|| misuse(format!("`{name}` is NULL")))?;
    if pointer.is_aligned() { Ok(pointer) } else { Err(misuse(format!("`{name}` is not aligned"))) }
}

pub unsafe fn borrowed<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    // SAFETY: the caller's promise.
    present(pointer, name).map(|pointer| unsafe { pointer.as_ref() })
}

pub unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    // SAFETY: the caller's promise.
    let text = unsafe { CStr::from_ptr(present(pointer, name)?.as_ptr()) };
    text.to_str().map_err(|_| misuse(format!("`{name}` is not UTF-8")))
}

/// Makes a handle in `place`, which holds null if that fails.
pub unsafe fn create<T>(place: *mut *mut T, name: &str, make: impl FnOnce() -> Result<T>) -> Status {
    guarded(|| {
        let place = present(place, name)?;
        // SAFETY: the caller's promise.
        unsafe {
            place.write(ptr::null_mut());
            place.write(Box::into_raw(Box::new(make()?)));
        }
        Ok(())
    })
}

pub unsafe fn free<T>(handle: *mut T) {
    guarded(|| {
        // SAFETY: it came from `create`, and this is its last use.
        drop(NonNull::new(handle).map(|handle| unsafe { Box::from_raw(handle.as_ptr()) }));
        Ok(())
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_a_message_of_its_own_thread() {
        // SAFETY: no failure comes between.
        let last_error = || unsafe { CStr::from_ptr(itstrack_last_error()) }.to_owned();
        assert_eq!(guarded(|| panic!("index {}", 7)), Status::Internal);
        assert_eq!(&*last_error(), c"a fault in itstrack: index 7");
        assert!(std::thread::spawn(last_error).join().unwrap().is_empty());
    }
}

//! An open device, and frames on it.

use crate::boundary::{Failure, Result, Status, borrowed, create, free, guarded, text};
use crate::{Clusters, Options, Reconstruction};
use itstrack::{Columns, Detector};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::ffi::c_char;
use std::sync::{Mutex, MutexGuard};

/// That of a main thread, which is what the kernel compilers count on.
const STACK_BYTES: usize = 8 << 20;

/// An open device with its kernels and buffers. Keep it for many frames. Calls from several threads take turns.
pub struct Tracker {
    detector: Detector,
    /// All the work is done here, so that it keeps to the setting `threads` and needs little of the caller's stack.
    pool: ThreadPool,
    state: Mutex<State>,
}

struct State {
    tracker: itstrack::Tracker,
    warnings: Vec<String>,
}

impl Tracker {
    fn open(options: &Options) -> Result<Tracker> {
        let Options { backend, device, kernels, detector, settings, warnings } = options;
        let pool = ThreadPoolBuilder::new().num_threads(settings.threads).stack_size(STACK_BYTES).build();
        let pool = pool.map_err(|error| Failure(Status::Backend, format!("no thread starts: {error}")))?;
        let tracker =
            pool.install(|| itstrack::Tracker::with_kernels(settings.clone(), *backend, *device, kernels))?;
        Ok(Tracker {
            detector: detector.clone(),
            pool,
            state: State { tracker, warnings: warnings.clone() }.into(),
        })
    }

    fn state(&self) -> Result<MutexGuard<'_, State>> {
        let broken =
            |_| Failure(Status::Internal, "an earlier fault broke this tracker; make another".into());
        self.state.lock().map_err(broken)
    }

    fn set(&self, key: &str, value: &str) -> Result {
        let State { tracker, warnings } = &mut *self.state()?;
        let mut settings = tracker.settings().clone();
        let warning = settings.set(key, value)?;
        if settings.threads != tracker.settings().threads {
            return Err(Failure(
                Status::Settings,
                "a tracker keeps the threads that it was made with".into(),
            ));
        }
        tracker.set_settings(settings)?;
        warnings.extend(warning.filter(|warning| !warnings.contains(warning)));
        Ok(())
    }

    fn reconstruct(&self, columns: Columns) -> Result<Reconstruction> {
        let State { tracker, warnings } = &mut *self.state()?;
        let result = self.pool.install(|| {
            let frame = tracker.load(&itstrack::Clusters::new(&self.detector, columns)?)?;
            tracker.reconstruct(&frame)
        })?;
        Ok(Reconstruction::new(result, warnings))
    }
}

/// Opens the device, and gets the kernels onto it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_tracker_create(
    options: *const Options,
    tracker: *mut *mut Tracker,
) -> Status {
    // SAFETY: the crate's rules.
    unsafe { create(tracker, "tracker", || Tracker::open(borrowed(options, "options")?)) }
}

/// Changes a setting, such as "bz" or "beam", for the frames to come. A failure changes nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_tracker_set(
    tracker: *mut Tracker,
    key: *const c_char,
    value: *const c_char,
) -> Status {
    // SAFETY: the crate's rules.
    guarded(|| unsafe { borrowed(tracker, "tracker")?.set(text(key, "key")?, text(value, "value")?) })
}

/// Finds the vertices and tracks of a time frame. Nothing keeps a pointer to the clusters afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_reconstruct(
    tracker: *mut Tracker,
    clusters: *const Clusters,
    result: *mut *mut Reconstruction,
) -> Status {
    // SAFETY: the crate's rules.
    unsafe {
        create(result, "result", || borrowed(tracker, "tracker")?.reconstruct(Clusters::read(clusters)?))
    }
}

/// Frees a tracker, or does nothing with NULL. Its results live on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_tracker_free(tracker: *mut Tracker) {
    // SAFETY: the crate's rules.
    unsafe { free(tracker) }
}

//! An open device, and frames on it.

use crate::boundary::{Failure, Result, Status, borrowed, create, free, guarded, present, text};
use crate::{Clusters, Options, Pending, Readout, Reconstruction};
use itstrack::{ChipTables, Detector, FrameBuffer, FrameInput, FrameLayout};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::ffi::c_char;
use std::sync::{Mutex, MutexGuard};

/// That of a main thread, which is what the kernel compilers count on.
const STACK_BYTES: usize = 8 << 20;

/// An open device with its kernels and buffers. Keep it for many frames. Any number of threads may share it.
pub struct Tracker {
    detector: Detector,
    tables: Option<ChipTables>,
    /// The caller's arrays are checked here, which keeps to the setting `threads` and needs little of the caller's stack.
    pool: ThreadPool,
    state: Mutex<State>,
}

struct State {
    tracker: itstrack::Tracker,
    warnings: Vec<String>,
}

impl Tracker {
    fn open(options: &Options) -> Result<Tracker> {
        let Options { backend, device, kernels, detector, tables, settings, warnings } = options;
        let pool = ThreadPoolBuilder::new().num_threads(settings.threads).stack_size(STACK_BYTES).build();
        let pool = pool.map_err(|error| Failure(Status::Backend, format!("no thread starts: {error}")))?;
        let mut files = tables.clone();
        let mapped = files.field.take().map(|map| pool.install(|| detector.with_field(map))).transpose()?;
        let detector = mapped.as_ref().unwrap_or(detector);
        files.detector = Some(detector.clone());
        let has_tables = [&files.chips, &files.dead_chips, &files.hot_pixels, &files.dictionary]
            .iter()
            .any(|path| path.is_some());
        let tables = has_tables.then(|| pool.install(|| ChipTables::read(&files))).transpose()?;
        let tracker =
            pool.install(|| itstrack::Tracker::with_kernels(settings.clone(), *backend, *device, kernels))?;
        Ok(Tracker {
            detector: detector.clone(),
            tables,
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

    fn reconstruct(
        &self,
        input: impl FnOnce() -> itstrack::Result<itstrack::Clusters> + Send,
    ) -> Result<Reconstruction> {
        self.submit(self.pool.install(input)?)?.wait()
    }

    pub(crate) fn new_frame(&self, mut layout: FrameLayout) -> Result<FrameBuffer> {
        (layout.detector, layout.tables) = (Some(self.detector.clone()), self.tables.clone());
        Ok(self.state()?.tracker.new_frame(&layout)?)
    }

    pub(crate) fn submit(&self, input: impl Into<FrameInput>) -> Result<Pending> {
        let State { tracker, warnings } = &*self.state()?;
        Ok(Pending { outcome: tracker.submit(input), warnings: warnings.clone() })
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

/// Gives the `count` of frames that have to be in flight to keep the device busy. More wait for their turn.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_frames_in_flight(tracker: *const Tracker, count: *mut usize) -> Status {
    guarded(|| {
        // SAFETY: the crate's rules.
        unsafe {
            present(count, "count")?.write(borrowed(tracker, "tracker")?.state()?.tracker.frames_in_flight())
        };
        Ok(())
    })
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
        create(result, "result", || {
            let (tracker, columns) = (borrowed(tracker, "tracker")?, Clusters::read(clusters)?);
            tracker.reconstruct(|| {
                let clusters = itstrack::Clusters::new(&tracker.detector, columns)?;
                tracker.tables.iter().try_fold(clusters, itstrack::Clusters::with_chips)
            })
        })
    }
}

/// The same from pixels or from compact clusters, which need the option "chips".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_reconstruct_readout(
    tracker: *mut Tracker,
    readout: *const Readout,
    result: *mut *mut Reconstruction,
) -> Status {
    let no_chips =
        || Failure(Status::Settings, "a readout needs the places of its chips; set the option chips".into());
    // SAFETY: the crate's rules.
    unsafe {
        create(result, "result", || {
            let (tracker, input) = (borrowed(tracker, "tracker")?, Readout::read(readout)?);
            let tables = tracker.tables.as_ref().ok_or_else(no_chips)?;
            tracker.reconstruct(|| input(tables))
        })
    }
}

/// Frees a tracker, or does nothing with NULL. Its frames and results live on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_tracker_free(tracker: *mut Tracker) {
    // SAFETY: the crate's rules.
    unsafe { free(tracker) }
}

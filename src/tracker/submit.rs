//! Frames on their way in: filled or loaded, submitted, and waited for.

use super::Tracker;
use super::workers::Pending;
use crate::backend::Backend;
use crate::backend::frame::TimeFrame;
use crate::backend::frame_buffer::{FrameBuffer, FrameLayout, LoadedTables};
use crate::base::error::Result;
use crate::clusters::Clusters;
use crate::result::Reconstruction;
use std::sync::{Arc, PoisonError};

/// One frame is made ready, one is on the device, and one is finished.
pub const FEWEST_IN_FLIGHT: usize = 3;
/// A GPU has four to eight frames at a time, and the host takes about as long over each.
const IN_FLIGHT_ON_A_GPU: usize = 12;

/// What [`Tracker::submit`] takes. It is made with `into` of a `&FrameBuffer`, a `&TimeFrame`, `Clusters` or an `Arc` of those.
#[derive(Debug)]
pub struct FrameInput(Input);

#[derive(Debug)]
enum Input {
    Filled(Box<FrameBuffer>),
    Loaded(Box<TimeFrame>),
    Clusters(Arc<Clusters>),
}

impl From<&FrameBuffer> for FrameInput {
    fn from(frame: &FrameBuffer) -> FrameInput {
        FrameInput(Input::Filled(frame.clone().into()))
    }
}

impl From<&TimeFrame> for FrameInput {
    fn from(frame: &TimeFrame) -> FrameInput {
        FrameInput(Input::Loaded(frame.clone().into()))
    }
}

impl From<Arc<Clusters>> for FrameInput {
    fn from(clusters: Arc<Clusters>) -> FrameInput {
        FrameInput(Input::Clusters(clusters))
    }
}

impl From<Clusters> for FrameInput {
    fn from(clusters: Clusters) -> FrameInput {
        Arc::new(clusters).into()
    }
}

impl Tracker {
    /// Columns for one time frame, in the memory that this tracker's device reads fastest. That memory goes round, so
    /// a new frame for each time frame costs next to nothing. It has no field and no beam: give those as settings.
    ///
    /// ```
    /// use itstrack::{Backend, FrameLayout, Settings, Tracker};
    ///
    /// let tracker = Tracker::new(Settings::default(), Backend::Cpu)?;
    /// let mut frame = tracker.new_frame(&FrameLayout::new(7, 1))?;
    /// let columns = frame.columns().expect("it is not in flight");
    /// columns.layer.copy_from_slice(&[0, 1, 2, 3, 4, 5, 6]);
    /// columns.x.copy_from_slice(&[2.34, 3.15, 3.93, 19.6, 24.55, 34.39, 39.34]);
    /// columns.y.fill(0.0);
    /// columns.z.fill(0.5);
    ///
    /// let pending = tracker.submit(&frame);
    /// assert_eq!(pending.wait()?.tracks().len(), 1);
    /// # Ok::<(), itstrack::Error>(())
    /// ```
    pub fn new_frame(&self, layout: &FrameLayout) -> Result<FrameBuffer> {
        let (mut frame, fault) = self.in_host_memory(|memory| {
            let mut last = self.last_tables.lock().unwrap_or_else(PoisonError::into_inner);
            let tables = match last.clone().filter(|tables| tables.serve(layout)) {
                Some(tables) => tables,
                None => last.insert(LoadedTables::new(layout, memory)?.into()).clone(),
            };
            drop(last);
            FrameBuffer::new(layout, tables, memory)
        })?;
        frame.fault = fault;
        Ok(frame)
    }

    /// Groups clusters by readout frame, in the memory that this tracker's device reads fastest.
    pub fn load(&self, clusters: &Clusters) -> Result<TimeFrame> {
        let (mut frame, fault) = self.in_host_memory(|memory| TimeFrame::fill(clusters, memory))?;
        frame.fault = fault;
        Ok(frame)
    }

    /// The number of frames that have to be in flight to keep the device busy. More wait for their turn.
    pub fn frames_in_flight(&self) -> usize {
        if self.is_one_at_a_time() { FEWEST_IN_FLIGHT } else { IN_FLIGHT_ON_A_GPU }
    }

    /// Whether its device works on no more than one frame.
    pub(crate) fn is_one_at_a_time(&self) -> bool {
        self.device().backend == Backend::Cpu || self.settings.max_memory.is_some()
    }

    /// Starts on a frame, with the settings of this moment, and returns at once. The tracker's workers check it,
    /// reconstruct it and look for warnings, side by side with other frames. Any error comes from [`Pending::wait`].
    ///
    /// Once several frames have been in flight together on a GPU, most are replayed as a graph, and have no times by
    /// stage. A fault of the device touches only the frames that meet it.
    pub fn submit(&self, input: impl Into<FrameInput>) -> Pending<Reconstruction> {
        let input = input.into();
        self.spawn(|tracker, number| tracker.work_on(input, number))
    }

    /// The same, with work of the caller's before and after it. Both run on the tracker's threads, so that they overlap
    /// with other frames, and must not wait for this tracker. `read` gives the input, and whatever `finish` needs.
    pub fn submit_with<I: Into<FrameInput>, C: Send, T: Send + 'static>(
        &self,
        read: impl FnOnce() -> Result<(I, C)> + Send + 'static,
        finish: impl FnOnce(Reconstruction, C) -> T + Send + 'static,
    ) -> Pending<T> {
        self.spawn(|tracker, number| {
            let (input, context) =
                tracker.on_threads(|| read().map(|(input, context)| (input.into(), context)))?;
            let result = tracker.work_on(input, number)?;
            tracker.on_threads(|| Ok(finish(result, context)))
        })
    }

    /// Finds a frame's vertices and tracks: it is [`Tracker::submit`], and then the wait.
    ///
    /// If the GPU fails, the error is an [`Error::Device`](crate::Error::Device), and the tracker is ready for the next
    /// frame. With [`Backend::Auto`] the frame is instead redone on the CPU, with a warning, as is one that does not fit
    /// the GPU.
    pub fn reconstruct(&mut self, frame: &TimeFrame) -> Result<Reconstruction> {
        self.submit(frame).wait()
    }

    fn spawn<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Tracker, u64) -> Result<T> + Send + 'static,
    ) -> Pending<T> {
        let tracker = self.share();
        self.workers.spawn(self.frames_in_flight(), move |number| work(&tracker, number))
    }

    fn work_on(&self, FrameInput(input): FrameInput, number: u64) -> Result<Reconstruction> {
        let frame = match input {
            Input::Loaded(frame) => *frame,
            Input::Clusters(clusters) => self.on_threads(move || self.load(&clusters))?,
            Input::Filled(filled) => {
                let _pass = self.workers.checks.enter(number);
                let (mut frame, fault) =
                    self.on_threads(|| self.in_host_memory(|memory| filled.load(memory)))?;
                frame.fault = filled.fault.or(fault);
                frame
            }
        };
        self.reconstruct_anywhere(&frame)
    }
}

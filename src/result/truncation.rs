//! Readout frames that met the work limit, as users are told of them.

use crate::backend::frame::FrameInfo;
use crate::result::Reconstruction;
use crate::settings::Settings;
use itstrack_core::data::Truncation;
use itstrack_core::index::{BEAM_STEP, FIRST_PASS_STEP, LINES_STEP};
use serde::Serialize;

/// A warning names no more than these; `run.json` has them all.
const MOST_NAMED: usize = 5;

/// A readout frame that would have taken more than the setting `work_limit` allows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TruncatedRof {
    /// Its number.
    pub rof: u64,
    /// Where it met the limit: `beam`, `lines`, `passes` or `v0s`.
    pub stage: &'static str,
    /// How many passes it finished before. It has their tracks, and no others.
    pub finished_passes: usize,
}

/// The earlier name of [`TruncatedRof`].
pub use TruncatedRof as CutShort;

fn describe(settings: &Settings, info: &FrameInfo, truncation: Truncation) -> TruncatedRof {
    let finished_passes = truncation.step.saturating_sub(FIRST_PASS_STEP) as usize;
    let stage = match truncation.step {
        BEAM_STEP => "beam",
        LINES_STEP => "lines",
        _ if settings.passes.as_ref().is_some_and(|passes| passes.len() == finished_passes) => "v0s",
        _ => "passes",
    };
    TruncatedRof { rof: info.rof_numbers[truncation.rof as usize], stage, finished_passes }
}

impl Reconstruction {
    /// The readout frames that met the work limit, in order.
    pub fn truncated_rofs(&self) -> impl ExactSizeIterator<Item = TruncatedRof> {
        self.output.truncations.iter().map(|&truncation| describe(&self.settings, &self.info, truncation))
    }

    /// The earlier name of [`Reconstruction::truncated_rofs`].
    pub fn cut_short(&self) -> impl ExactSizeIterator<Item = TruncatedRof> {
        self.truncated_rofs()
    }
}

pub(crate) fn warning(settings: &Settings, info: &FrameInfo, truncations: &[Truncation]) -> Option<String> {
    let name = |&truncation: &Truncation| match describe(settings, info, truncation) {
        TruncatedRof { rof, stage: "v0s", .. } => format!("{rof} (no V0s)"),
        TruncatedRof { rof, finished_passes: 0, .. } => format!("{rof} (no tracks)"),
        TruncatedRof { rof, finished_passes, .. } => {
            format!("{rof} (no tracks from pass {finished_passes} on)")
        }
    };
    let mut names: Vec<String> = truncations.iter().take(MOST_NAMED).map(name).collect();
    names.extend(
        (truncations.len() > MOST_NAMED).then(|| format!("and {} more", truncations.len() - MOST_NAMED)),
    );
    let (frames, verb) = if truncations.len() == 1 { ("frame", "is") } else { ("frames", "are") };
    (!truncations.is_empty()).then(|| {
        format!(
            "readout {frames} {} {verb} cut short by the work limit; look for a hot chip, repeated clusters or a \
             burst of noise, or raise work_limit from {}",
            names.join(", "),
            settings.work_limit
        )
    })
}

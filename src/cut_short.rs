//! Readout frames that met the work limit, as users are told of them.

use crate::frame::Labels;
use crate::reconstruction::Reconstruction;
use crate::settings::Settings;
use itstrack_core::frame::Cut;
use itstrack_core::work::{BEAM_STEP, FIRST_PASS_STEP, LINES_STEP};
use serde::Serialize;

/// A warning names no more than these; `run.json` has them all.
const MOST_NAMED: usize = 5;

/// A readout frame that would have taken more than the setting `work_limit` allows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CutShort {
    /// Its number.
    pub rof: u64,
    /// Where it met the limit: `beam`, `lines` or `passes`.
    pub stage: &'static str,
    /// How many passes it finished before. It has their tracks, and no others.
    pub finished_passes: usize,
}

fn describe(labels: &Labels, cut: Cut) -> CutShort {
    let stage = match cut.step {
        BEAM_STEP => "beam",
        LINES_STEP => "lines",
        _ => "passes",
    };
    let finished_passes = cut.step.saturating_sub(FIRST_PASS_STEP) as usize;
    CutShort { rof: labels.rof_numbers[cut.rof as usize], stage, finished_passes }
}

impl Reconstruction {
    /// The readout frames that met the work limit, in order.
    pub fn cut_short(&self) -> impl ExactSizeIterator<Item = CutShort> {
        self.output.cuts.iter().map(|&cut| describe(&self.labels, cut))
    }
}

pub(crate) fn warning(settings: &Settings, labels: &Labels, cuts: &[Cut]) -> Option<String> {
    let name = |&cut: &Cut| match describe(labels, cut) {
        CutShort { rof, finished_passes: 0, .. } => format!("{rof} (no tracks)"),
        CutShort { rof, finished_passes, .. } => format!("{rof} (no tracks from pass {finished_passes} on)"),
    };
    let mut names: Vec<String> = cuts.iter().take(MOST_NAMED).map(name).collect();
    names.extend((cuts.len() > MOST_NAMED).then(|| format!("and {} more", cuts.len() - MOST_NAMED)));
    let (frames, verb) = if cuts.len() == 1 { ("frame", "is") } else { ("frames", "are") };
    (!cuts.is_empty()).then(|| {
        format!(
            "readout {frames} {} {verb} cut short by the work limit; look for a hot chip, repeated clusters or a \
             burst of noise, or raise work_limit from {}",
            names.join(", "),
            settings.work_limit
        )
    })
}

//! Reconstructing and fitting in turn, with ever narrower errors.

use super::AlignOptions;
use super::model::{Model, Modules};
use super::outcome::{AlignedDetector, AlignmentRound, WeakMode};
use crate::backend::frame::TimeFrame;
use crate::base::error::{Error, Result};
use crate::base::inputs::Inputs;
use crate::clusters::Clusters;
use crate::geometry::alignment::{Alignment, Sensors};
use crate::settings::{Mode, PerLayer, Settings};
use crate::tracker::Tracker;
use itstrack_align::{Records, Sample, Six, solve};
use itstrack_core::data::Frame;
use std::io;

/// The share of the survey's errors that is added to the clusters' in each stage.
const STAGES: [f64; 4] = [1.0, 0.25, 0.06, 0.0];

/// The first stage in which χ² is mostly that of scattering, and so says something of the momentum.
const FIRST_NARROW_STAGE: usize = 2;

/// A stage is repeated if its fit takes away more χ² than this for each degree of freedom, since the sensors were
/// then further off than its errors allowed for.
const MAX_GAIN: f64 = 1.0;

/// It has converged once the sensors move by less than this share of their statistical errors.
const SETTLED: f64 = 0.4;

/// A sensor's movements that tracks decide well: its two shifts within its plane, and one more.
const PARAMETERS_OF_SENSOR: f64 = 3.0;

/// Slower tracks scatter too much to be worth their time (GeV/c).
const MIN_PT: f64 = 0.3;

/// It takes this many tracks, and this many for each of the largest bodies.
const MIN_TRACKS: u64 = 100;
const MIN_TRACKS_OF_BODY: u64 = 5;

/// If narrow errors find less than this share of the tracks that wide ones did, the sensors are not in their places.
const MIN_TRACKS_KEPT: f64 = 0.6;

type Read<'a> = &'a mut dyn FnMut(usize) -> Result<Clusters>;

pub struct Job<'a> {
    tracker: &'a mut Tracker,
    /// The user's.
    settings: Settings,
    options: &'a AlignOptions,
    inputs: usize,
    read: Read<'a>,
    model: Model,
    /// If there is only one input, it is read and loaded once.
    only: Option<TimeFrame>,
    /// Unless it is pixels or compact clusters, which are loaded with each round's places of the chips.
    only_readout: Option<Clusters>,
    files: Inputs,
    warnings: Vec<String>,
}

impl<'a> Job<'a> {
    pub fn new(
        tracker: &'a mut Tracker,
        inputs: usize,
        read: Read<'a>,
        options: &'a AlignOptions,
    ) -> Result<Job<'a>> {
        let (first, mut warnings) = (read(0)?, Vec::new());
        first.detector().require_barrel("finding an alignment")?;
        if !first.detector().field().is_uniform() {
            return Err(Error::Settings("finding an alignment works only in a uniform field".into()));
        }
        let has_numbers = first.chip_data.is_some() || !first.columns().chip.is_empty();
        let model = match &first.calibration.chips {
            Some(chips) if has_numbers => Model::of_chips(&first, chips, &options.survey),
            chips => {
                warnings.extend(chips.as_ref().map(|_| {
                    "the clusters have no column chip, so only whole layers are aligned; name it with --columns chip=NAME".into()
                }));
                let mut modules = Modules::default();
                modules.add(&first);
                for nth in (1..inputs).filter(|_| has_numbers) {
                    modules.add(&read(nth)?);
                }
                Model::of_layers(&first, modules, &options.survey)
            }
        };
        let (settings, files) = (tracker.settings().clone(), first.origin.inputs.clone());
        let unmoved =
            model.alignment(&vec![Six::default(); model.bodies.all().len()]).map_err(Error::Input)?;
        let (only, only_readout) = match inputs {
            1 if first.chip_data.is_some() => (None, Some(first)),
            1 => (Some(tracker.load(&first.aligned(unmoved)?)?), None),
            _ => (None, None),
        };
        Ok(Job { tracker, settings, options, inputs, read, model, only, only_readout, files, warnings })
    }

    pub fn run(mut self, progress: &mut dyn FnMut(&AlignmentRound) -> Result<()>) -> Result<AlignedDetector> {
        let mut fitted = vec![Six::default(); self.model.bodies.all().len()];
        let mut alignment = self.model.alignment(&fitted).map_err(Error::Input)?;
        let (mut stage, mut rounds, mut before) = (0, Vec::<AlignmentRound>::new(), None);
        while rounds.len() < self.options.max_rounds {
            let (records, warnings) = self.reconstruct(&alignment, stage)?;
            self.check_tracks(records.tracks(), &rounds)?;
            let solution = solve(&self.model.bodies, &records, &fitted).map_err(scratch_error)?;
            let solution = solution.ok_or_else(|| diverged("its equations have no minimum"))?;
            alignment = self.model.alignment(&solution.movements).map_err(|problem| diverged(&problem))?;
            fitted.clone_from(&solution.movements);

            let round = AlignmentRound {
                number: rounds.len() + 1,
                widening: STAGES[stage],
                tracks: records.tracks(),
                vertices: records.vertices(),
                chi2_per_ndf: records.typical_chi2(),
                step: (solution.gain / (PARAMETERS_OF_SENSOR * solution.sensors_hit as f64)).sqrt(),
            };
            progress(&round)?;
            let has_converged = stage + 1 == STAGES.len() && round.step < SETTLED;
            rounds.push(round);
            let before = before.get_or_insert_with(|| records.residuals());
            if has_converged {
                self.warnings.extend(warnings);
                let mode = |mode: itstrack_align::WeakMode| WeakMode {
                    name: mode.name,
                    size: mode.size,
                    error: mode.error,
                    survey_error: mode.survey_error,
                    survey_share: mode.survey_share,
                };
                return Ok(AlignedDetector {
                    alignment,
                    rounds,
                    histograms: [std::mem::take(before), records.residuals()],
                    weak_modes: solution.weak_modes().map_err(scratch_error)?.into_iter().map(mode).collect(),
                    bodies: self.model.movements_by_level(&fitted),
                    files: self.files,
                    warnings: self.warnings,
                }
                .with_doubts());
            }
            if solution.gain < MAX_GAIN * records.degrees() as f64 {
                stage = (stage + 1).min(STAGES.len() - 1);
            }
        }
        Err(diverged(&format!("it has not settled in {} rounds, which --max-rounds allows", rounds.len())))
    }

    /// The tracks of all inputs with this alignment, and the warnings about them.
    fn reconstruct(&mut self, alignment: &Alignment, stage: usize) -> Result<(Records, Vec<String>)> {
        let settings = self.widened(STAGES[stage])?;
        self.tracker.set_settings(settings.clone())?;
        let uses_scattering = self.options.scattering_constraint && stage >= FIRST_NARROW_STAGE;
        let mut records =
            Records::new(self.model.detector.layer_count(), uses_scattering).map_err(scratch_error)?;
        let mut warnings = Vec::new();
        for nth in 0..self.inputs {
            self.only.iter_mut().for_each(|frame| frame.realign(alignment));
            let is_kept = self.only.is_some();
            let frame = self.only.take().map_or_else(|| self.load(nth, alignment), Ok)?;
            let result = self.tracker.reconstruct(&frame)?;
            let (_, plan) = settings.plan(&frame.info.detector, frame.conditions)?;
            let (_, own) = self.widened(0.0)?.plan(&frame.info.detector, frame.conditions)?;
            let (tracks, vertices) = (&result.output.tracks, &result.output.vertices);
            let (made, given) = (result.output.clusters.as_deref(), frame.view());
            let sources = made.iter().flat_map(|made| made.sources.iter().zip(made.layer.iter()));
            // They were made on the chips of the model, so each has a place.
            let sensors: Vec<u32> = sources
                .map(|(source, &layer)| {
                    self.model.sensors.place_of(layer, Some(source.chip)).unwrap_or(0) as u32
                })
                .collect();
            let view = made.map_or(given, |made| Frame { sensors: &sensors, ..made.frame(given) });
            let sample = Sample {
                plan: &plan,
                own_layers: &own.layers,
                frame: view,
                tracks,
                vertices,
                beam: result.beam(),
            };
            records.add(sample).map_err(scratch_error)?;
            for warning in result.warnings {
                if !warnings.contains(&warning) {
                    warnings.push(warning);
                }
            }
            self.only = is_kept.then_some(frame);
        }
        Ok((records, warnings))
    }

    fn load(&mut self, nth: usize, alignment: &Alignment) -> Result<TimeFrame> {
        let clusters = self.only_readout.clone().map_or_else(|| (self.read)(nth), Ok)?;
        let has_other_chips = match (&self.model.sensors, &clusters.calibration.chips) {
            (Sensors::Chips(ours), Some(theirs)) => ours != theirs,
            _ => false,
        };
        if has_other_chips || clusters.detector().description() != self.model.detector.description() {
            let name = clusters
                .origin
                .file
                .as_ref()
                .map_or(format!("input {nth}"), |file| file.display().to_string());
            let what = if has_other_chips { "table of chips" } else { "detector" };
            return Err(Error::Input(format!(
                "{name} has another {what} than the first input; one alignment needs one"
            )));
        }
        self.files = self.files.clone().with(&clusters.origin.inputs);
        self.tracker.load(&clusters.aligned(alignment.clone())?)
    }

    /// The user's settings for the faster primaries, with this share of the survey's errors added.
    fn widened(&self, share: f64) -> Result<Settings> {
        let mode = if self.settings.mode == Mode::Cosmics { Mode::Cosmics } else { Mode::Sync };
        let min_pt =
            self.settings.min_pt.or((mode == Mode::Sync && self.settings.passes.is_none()).then_some(MIN_PT));
        let settings = Settings { mode, min_pt, ..self.settings.clone() };
        let (own, survey) =
            (settings.expanded(&self.model.detector)?, self.model.survey_errors(&self.options.survey));
        let widened = |errors: &PerLayer| {
            let own = |layer: usize| match errors {
                PerLayer::All(error) => *error,
                PerLayer::Each(errors) => errors[layer],
            };
            let sum = |(layer, error): (usize, &f64)| {
                (own(layer) * own(layer) + share * share * error * error).sqrt().min(1.0)
            };
            PerLayer::Each(survey.iter().enumerate().map(sum).collect())
        };
        Ok(Settings {
            systematic_error_rphi: widened(&own.systematic_error_rphi),
            systematic_error_z: widened(&own.systematic_error_z),
            ..settings
        })
    }

    fn check_tracks(&self, tracks: u64, rounds: &[AlignmentRound]) -> Result<()> {
        let needed = MIN_TRACKS.max(MIN_TRACKS_OF_BODY * self.model.bodies.coarse().len() as u64);
        match rounds.first().map(|first| first.tracks) {
            None if tracks < needed => Err(Error::Input(format!(
                "too few tracks to align: {tracks} were found, and it takes {needed}; give more inputs, check the field \
                 and the detector, or, if the sensors are far from their places, widen --survey"
            ))),
            Some(first) if (tracks as f64) < MIN_TRACKS_KEPT * first as f64 => Err(diverged(&format!(
                "narrower errors find only {tracks} of the first round's {first} tracks"
            ))),
            _ => Ok(()),
        }
    }
}

fn diverged(problem: &str) -> Error {
    Error::Input(format!(
        "the alignment has not converged: {problem}; it may need more tracks, smaller bodies (a column chip, and \
         --chips), or a wider --survey"
    ))
}

fn scratch_error(cause: io::Error) -> Error {
    let advice = format!("{cause}; the tracks are kept there, unless TMPDIR names another folder");
    Error::io(&std::env::temp_dir())(io::Error::new(cause.kind(), advice))
}

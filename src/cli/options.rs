//! The options that several commands share.

use super::console;
use crate::base::error::{Error, Result};
use crate::base::numbers::two_numbers;
use crate::{Backend, Detector, Mode, ReadOptions, Settings, Tracker, Units};
use clap::Args;
use std::path::PathBuf;

fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

#[derive(Clone)]
enum Beam {
    Estimated,
    At([f64; 2]),
}

fn beam(text: &str) -> Result<Beam, &'static str> {
    if text == "auto" { Ok(Beam::Estimated) } else { two_numbers(text).map(Beam::At) }
}

#[derive(Args)]
#[command(next_help_heading = "Settings")]
pub struct SettingsOptions {
    /// The preset of passes and errors [default: async]
    #[arg(long, visible_alias = "tracking-mode", value_enum, ignore_case = true)]
    mode: Option<Mode>,
    /// The field along z, signed; 0 for straight tracks [default: set.json's, or the detector's]
    #[arg(long, value_name = "TESLA", allow_hyphen_values = true)]
    bz: Option<f64>,
    /// The beam's position in cm, or `auto` to estimate it [default: set.json's, or estimated]
    #[arg(long, value_name = "X,Y", allow_hyphen_values = true, value_parser = beam)]
    beam: Option<Beam>,
    /// Also find displaced tracks, and the decays and conversions (V0s) that they come from
    #[arg(long)]
    v0: bool,
    /// The CPU's threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// The most working memory, such as 128M or 4G; work is split to fit [default: what is free]
    #[arg(long, value_name = "SIZE", value_parser = crate::settings::parse_size)]
    max_memory: Option<u64>,
    /// A file of settings, such as `itstrack settings` prints
    #[arg(long, value_name = "FILE.toml")]
    config: Option<PathBuf>,
    /// O2's string of KEY=VALUE pieces, parted by `;`
    #[arg(long = "configKeyValues", value_name = "STRING")]
    config_key_values: Vec<String>,
    /// Change one setting, by its key or by O2's; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl SettingsOptions {
    /// The files that the options name.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.config.iter()
    }

    /// The settings that the options amount to, and the warnings, which have been shown.
    pub fn settings(&self) -> Result<(Settings, Vec<String>)> {
        let filed = self.config.as_ref().map_or_else(|| Ok(Settings::default()), Settings::load)?;
        let mut settings = filed.clone();
        let mut warnings = Vec::new();
        for assignments in self.config_key_values.iter().chain(&self.set) {
            warnings.extend(settings.set_all(assignments)?);
        }
        settings.mode = self.mode.unwrap_or(settings.mode);
        settings.v0 |= self.v0;
        settings.bz = self.bz.or(settings.bz);
        settings.threads = self.threads.unwrap_or(settings.threads);
        settings.max_memory = self.max_memory.or(settings.max_memory);
        match self.beam {
            Some(Beam::At(position)) => (settings.beam, settings.estimate_beam) = (Some(position), false),
            Some(Beam::Estimated) => settings.estimate_beam = true,
            None => {}
        }
        if settings.passes.is_some()
            && (settings.mode, settings.short_primaries) != (filed.mode, filed.short_primaries)
        {
            warnings.push("the passes are listed, so neither the mode nor short_primaries changes them; --set passes=default drops the list".into());
        }
        if settings.passes.is_some() && settings.v0 && !filed.v0 {
            warnings.push("the passes are listed, so --v0 adds none for displaced tracks; --set passes=default drops the list".into());
        }
        settings.validate()?;
        warnings.iter().for_each(console::warning);
        Ok((settings, warnings))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Devices {
    One(usize),
    All,
}

fn devices(text: &str) -> Result<Devices, &'static str> {
    let number = || text.parse().map(Devices::One).map_err(|_| "expected a device's number, or `all`");
    if text.eq_ignore_ascii_case("all") { Ok(Devices::All) } else { number() }
}

#[derive(Args)]
pub struct TrackerOptions {
    #[command(flatten)]
    settings: SettingsOptions,
    /// What to run on
    #[arg(long, value_enum, default_value = "auto", ignore_case = true, help_heading = "Device")]
    backend: Backend,
    /// Which of the back end's devices, as `itstrack devices` numbers them; `reco` also takes `all`
    #[arg(long, value_name = "N|all", default_value = "0", value_parser = devices, help_heading = "Device")]
    device: Devices,
    #[command(flatten)]
    kernels: super::kernels::RunOptions,
}

impl TrackerOptions {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.settings.files()
    }

    pub fn is_profiled(&self) -> bool {
        self.kernels.options().profile
    }

    /// Opens the device, and says which it is.
    pub fn open(&self) -> Result<Tracker> {
        if self.device == Devices::All {
            return Err(Error::Settings("only `reco` takes --device all; give one device's number".into()));
        }
        Ok(self.open_each(self.start()?)?.remove(0))
    }

    /// Starts the threads that read and write. Gives the settings, and the warnings about them.
    pub fn start(&self) -> Result<(Settings, Vec<String>)> {
        // A job that is given one core must not read and write on all of them.
        self.settings.settings().inspect(|(settings, _)| super::start_threads(settings.threads))
    }

    /// Opens each device that is asked for, with what [`TrackerOptions::start`] has given. There is at least one.
    pub fn open_each(&self, (settings, warnings): (Settings, Vec<String>)) -> Result<Vec<Tracker>> {
        let (backend, kernels) = (self.backend, &self.kernels.options());
        let mut trackers = match self.device {
            Devices::One(number) => vec![Tracker::with_kernels(settings, backend, number, kernels)?],
            Devices::All => Tracker::on_every_device(settings, backend, kernels)?,
        };
        trackers[0].warnings.iter().for_each(console::warning);
        for tracker in &mut trackers {
            tracker.warnings.extend_from_slice(&warnings);
            console::tell(format_args!("running on {}", tracker.device()));
        }
        Ok(trackers)
    }
}

#[derive(Args)]
pub struct DetectorOption {
    /// A preset's name or a detector file [default: the one that the input or the result names, else its2]
    #[arg(long, value_name = "NAME|FILE")]
    detector: Option<PathBuf>,
    /// A map of the field: a grid of r, z (cm), br and bz (T) [default: the detector's]
    #[arg(long, value_name = "FILE")]
    field: Option<PathBuf>,
}

impl DetectorOption {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.detector.iter().chain(&self.field)
    }

    fn named(&self) -> Result<Option<Detector>> {
        self.detector.as_ref().map(Detector::load).transpose()
    }

    /// The detector in its field, for a command that has no input.
    pub fn load(&self) -> Result<Detector> {
        self.field
            .iter()
            .try_fold(self.named()?.unwrap_or_default(), |detector, map| detector.with_field(map))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub struct InputOptions {
    #[command(flatten)]
    detector: DetectorOption,
    #[command(flatten)]
    table: TableOptions,
    /// The number that the file gives the innermost layer
    #[arg(long, value_name = "N", default_value_t = 0)]
    first_layer: u8,
    /// Seed tracks from the vertices of this table (rof, x, y, z), in place of the vertexer's
    #[arg(long, value_name = "FILE")]
    vertices: Option<PathBuf>,
    /// The chips' places (chip_id, layer, cx, cy, cz, r00 to r22), or `none` [default: the folder's chips.csv.gz]
    #[arg(long, value_name = "FILE", visible_alias = "matrices")]
    chips: Option<PathBuf>,
    /// The chips that give nothing (chip_id), or `none` [default: the folder's dead_chips.csv]
    #[arg(long, value_name = "FILE")]
    dead_chips: Option<PathBuf>,
    /// The pixels to mask (chip_id, row, col), or `none` [default: the folder's hot_pixels.csv]
    #[arg(long, value_name = "FILE")]
    hot_pixels: Option<PathBuf>,
    /// Where the chips really are, as `itstrack align` writes it; each cluster is moved there
    #[arg(long, value_name = "FILE")]
    alignment: Option<PathBuf>,
    /// The shapes that compact clusters name, or `none` [default: the folder's cluster_dictionary.csv]
    #[arg(long, value_name = "FILE")]
    dictionary: Option<PathBuf>,
    /// The bytes of their patterns (byte), or `none` [default: the folder's cluster_patterns.parquet]
    #[arg(long, value_name = "FILE")]
    patterns: Option<PathBuf>,
}

impl InputOptions {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        let tables = [
            &self.vertices,
            &self.chips,
            &self.dead_chips,
            &self.hot_pixels,
            &self.dictionary,
            &self.patterns,
            &self.alignment,
        ];
        self.detector.files().chain(tables.into_iter().flatten())
    }

    pub fn read_options(&self) -> Result<ReadOptions> {
        Ok(ReadOptions {
            detector: self.detector.named()?,
            field: self.detector.field.clone(),
            first_layer: self.first_layer,
            vertices: self.vertices.clone(),
            chips: self.chips.clone(),
            dead_chips: self.dead_chips.clone(),
            hot_pixels: self.hot_pixels.clone(),
            alignment: self.alignment.clone(),
            dictionary: self.dictionary.clone(),
            patterns: self.patterns.clone(),
            ..self.table.read_options()
        })
    }
}

#[derive(Args)]
pub struct TableOptions {
    /// The file's names for x, y, z, alpha, sigma_rphi, sigma_z, rof, layer, chip, volume, orbit, bc or size;
    /// `alpha=` ignores a column
    #[arg(long, value_name = "OURS=THEIRS,...", value_delimiter = ',', value_parser = name_and_value)]
    columns: Vec<(String, String)>,
    /// The unit of positions and errors whose names give none [default: cm, or mm for TrackML and ACTS]
    #[arg(long, value_enum, ignore_case = true)]
    units: Option<Units>,
    /// Keep only the rows with this value; may be repeated
    #[arg(long = "where", value_name = "COLUMN=VALUE", value_parser = name_and_value)]
    only_where: Vec<(String, String)>,
}

impl TableOptions {
    pub fn read_options(&self) -> ReadOptions {
        ReadOptions {
            columns: self.columns.clone(),
            units: self.units,
            only_where: self.only_where.clone(),
            ..ReadOptions::default()
        }
    }
}

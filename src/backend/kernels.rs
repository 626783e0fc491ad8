//! Where a GPU's kernels come from, and what is compiled into them.

use crate::base::error::{Error, Result};
use itstrack_core::plan::Plan;
use itstrack_hip_host::store::Cache;
use itstrack_hip_host::supply::{Notice, Supply, Variant};
use itstrack_hip_host::{Device, Need, Pipeline, Tuning};
use serde::Serialize;
use std::path::PathBuf;

/// Each architecture that the feature `aot` compiled for, with its code.
pub(crate) const EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

/// No GPU runs more threads in a block.
const LARGEST_BLOCK: u32 = 1024;

/// How a GPU back end gets its kernels. None of it changes a result, and the CPU back end ignores it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelOptions {
    /// A file from `itstrack kernels build`. With it, no compiler is needed or used.
    pub bundle: Option<PathBuf>,
    /// Whether compiled kernels are kept between runs, in `ITSTRACK_CACHE_DIR` or the user's cache folder.
    pub cache: bool,
    /// Whether the detector, the field and the cuts are compiled in. Each change to them then compiles anew.
    pub specialise: bool,
    /// Threads in a block, in place of the architecture's own number.
    pub block_size: Option<u32>,
    /// Whether `run.json` gets each kernel's time and each buffer's size.
    pub profile: bool,
    /// Whether frames in flight together replay their launches as graphs, where the driver can.
    pub graphs: bool,
    /// Hears of long compiles and of the cache. A library prints nothing by itself.
    pub(crate) listener: fn(Notice),
}

impl Default for KernelOptions {
    fn default() -> KernelOptions {
        let (bundle, block_size) = (None, None);
        KernelOptions {
            bundle,
            cache: true,
            specialise: false,
            block_size,
            profile: false,
            graphs: true,
            listener: drop,
        }
    }
}

impl KernelOptions {
    /// Whether they ask for something that only a GPU back end can give.
    pub(super) fn need_a_gpu(&self) -> bool {
        self.bundle.is_some() || self.specialise || self.block_size.is_some() || self.profile
    }

    pub(crate) fn supply(&self) -> Supply {
        Supply {
            bundle: self.bundle.clone(),
            embedded: EMBEDDED,
            cache: Cache::of_user().filter(|_| self.cache),
        }
    }

    /// What to compile for a device whose own tuning is `usual`; `None` if that needs the plan.
    pub(crate) fn variant(&self, usual: Tuning, plan: Option<&Plan>) -> Result<Option<Variant>> {
        let tuning = Tuning { block: self.block_size.unwrap_or(usual.block), ..usual };
        let Tuning { block, wave, .. } = tuning;
        if !(wave..=LARGEST_BLOCK).contains(&block) || !block.is_multiple_of(wave) {
            return Err(Error::Settings(format!(
                "a block of {block} threads does not suit this device; give a multiple of {wave}, \
                 from {wave} to {LARGEST_BLOCK}"
            )));
        }
        let specialised = || plan.map(|plan| Variant::specialised(tuning, plan));
        Ok(if self.specialise { specialised() } else { Some(Variant::generic(tuning)) })
    }
}

/// What `run.json` says of the kernels.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct KernelReport {
    pub origin: &'static str,
    pub specialised: bool,
    pub block_size: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
}

/// What one frame took of the device, the largest first.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Profile {
    pub kernels: Vec<KernelTime>,
    pub buffers: Vec<BufferSize>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct KernelTime {
    pub name: &'static str,
    pub launches: usize,
    pub milliseconds: f64,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct BufferSize {
    pub name: &'static str,
    pub stage: &'static str,
    /// The largest of the buffers that share its memory.
    pub home: &'static str,
    pub bytes: usize,
}

impl Profile {
    fn new(launches: &[(&'static str, f64)], pipeline: &Pipeline) -> Profile {
        let mut launches = launches.to_vec();
        launches.sort_by_key(|launch| launch.0);
        let total = |same: &[(&'static str, f64)]| KernelTime {
            name: same[0].0,
            launches: same.len(),
            milliseconds: same.iter().map(|launch| launch.1).sum(),
        };
        let mut kernels: Vec<_> = launches.chunk_by(|a, b| a.0 == b.0).map(total).collect();
        kernels.sort_by(|a, b| b.milliseconds.total_cmp(&a.milliseconds));
        let size = |need: &Need, home| BufferSize {
            name: need.name,
            stage: need.stage.name(),
            home,
            bytes: need.bytes,
        };
        let arenas = pipeline.arenas();
        let mut buffers: Vec<_> =
            arenas.flat_map(|arena| arena.iter().map(|need| size(need, arena[0].name))).collect();
        buffers.sort_by_key(|buffer| (std::cmp::Reverse(buffer.bytes), buffer.name));
        // The first pass and the later ones have lists of the same names.
        buffers.dedup_by_key(|buffer| buffer.name);
        Profile { kernels, buffers }
    }
}

/// A pipeline, with the kernels that the options ask for.
pub(super) struct Loaded {
    pub pipeline: Pipeline,
    pub variant: Variant,
    /// What holds for every frame.
    report: KernelReport,
    is_profiled: bool,
}

impl Loaded {
    /// Also checks the arithmetic of the kernels, wherever they came from.
    pub fn new(device: &Device, variant: Variant, options: &KernelOptions) -> Result<Loaded> {
        let load = || options.supply().load(device, &variant, &options.listener);
        let (module, origin) = device.in_stage("kernels", load)?;
        let (origin, block_size) = (origin.name(), module.tuning().block);
        let report = KernelReport { origin, specialised: options.specialise, block_size, profile: None };
        let mut pipeline = device.in_stage("opening", || Pipeline::checked(module))?;
        pipeline.time_kernels(options.profile);
        Ok(Loaded { pipeline, variant, report, is_profiled: options.profile })
    }

    /// The same kernels, in a clone of its pipeline.
    pub fn with_pipeline(&self, pipeline: Pipeline) -> Loaded {
        Loaded { pipeline, variant: self.variant.clone(), report: self.report.clone(), ..*self }
    }

    /// The report on a frame that made these launches.
    pub fn report(&self, launches: &[(&'static str, f64)]) -> KernelReport {
        let profile = self.is_profiled.then(|| Profile::new(launches, &self.pipeline));
        KernelReport { profile, ..self.report.clone() }
    }
}

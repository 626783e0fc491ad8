//! `itstrack kernels cache`.

use crate::base::error::{Error, Result};
use crate::cli::console::{self, grouped};
use itstrack_hip_host::store::{Bundle, Cache, CacheEntry};
use itstrack_hip_host::supply::source_digest;

#[derive(clap::Args)]
pub struct Inspect {
    /// Remove every entry
    #[arg(long)]
    clear: bool,
}

impl Inspect {
    pub fn run(self) -> Result<()> {
        let homeless = || Error::Input("there is no cache folder; set ITSTRACK_CACHE_DIR or HOME".into());
        let cache = Cache::of_user().ok_or_else(homeless)?;
        let entries = if self.clear { cache.clear()? } else { cache.entries()? };
        let (folder, count) = (cache.folder.display(), entries.len());
        let bytes = grouped(entries.iter().map(|entry| entry.bytes).sum::<u64>());
        if self.clear {
            return console::answer(format_args!("{folder}: files removed: {count}, of {bytes} bytes"));
        }
        console::answer(format_args!(
            "{folder}: entries: {count}, of {bytes} bytes; at most {}",
            grouped(cache.limit)
        ))?;
        if entries.is_empty() {
            return Ok(());
        }
        let mut rows = vec![["entry", "bytes", "hours unused", "state"].map(String::from).to_vec()];
        rows.extend(entries.iter().map(row));
        console::answer(console::table(&rows))
    }
}

fn row(entry: &CacheEntry) -> Vec<String> {
    let state = match Bundle::read(&entry.path) {
        Ok(bundle) if bundle.objects.iter().all(|object| object.recipe.source == source_digest()) => "whole",
        Ok(_) => "from other source",
        Err(_) => "damaged",
    };
    let name = entry.path.file_name().unwrap_or_default().display().to_string();
    let hours = entry.used.elapsed().unwrap_or_default().as_secs_f64() / 3600.0;
    vec![name, grouped(entry.bytes), format!("{hours:.1}"), state.to_owned()]
}

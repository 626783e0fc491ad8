//! The largest input that is taken. `docs/limits.md` states each limit beside real use.

/// The most clusters in a time frame, and rows in any table. With the grids of the most readout frames,
/// every position is far below 2³¹.
pub const MAX_ROWS: u64 = 100_000_000;
/// The most readout frames with clusters in a time frame.
pub const MAX_ROFS: u64 = 1_000_000;
/// The most vertices that may be given for a time frame.
pub const MAX_VERTICES: u64 = 1_000_000;
/// The most that may be given for one readout frame: each multiplies its search.
pub const MAX_ROF_VERTICES: u64 = 10_000;
pub const MAX_COLUMNS: u64 = 10_000;
pub const MAX_LINE_BYTES: usize = 1 << 20;
/// The largest table, on disk and unpacked.
pub const MAX_TABLE_BYTES: u64 = 8 << 30;
/// The most files and subfolders in a folder of parts, and how deep the subfolders go.
pub const MAX_FOLDER_ENTRIES: u64 = 100_000;
pub const MAX_PARTITION_LEVELS: u64 = 8;
/// What xz's decoder may keep of the past. `xz -9` takes half of it, and zstd has the same limit of its own.
pub const MAX_WINDOW_BYTES: u32 = 128 << 20;
/// The largest file of settings, detector file, `set.json` and `run.json`.
pub const MAX_DOCUMENT_BYTES: u64 = 64 << 20;

/// Any file may unpack to this much, however small it is.
const FREE_BYTES: u64 = 64 << 20;
/// Measured coordinates shrink to a tenth at the very best.
const MAX_RATIO: u64 = 100;
/// What a row is taken to unpack to. The rows of constant columns take no room at all in a file.
const ROW_BYTES: u64 = 32;

const _: () = assert!(MAX_ROWS + MAX_ROFS * itstrack_core::data::MAX_LAYERS as u64 <= 1 << 28);

/// Refuses a `count` of `things` above `limit`.
pub fn check(count: impl TryInto<u64>, limit: u64, things: &str) -> Result<(), String> {
    match count.try_into().unwrap_or(u64::MAX) {
        count if count > limit => Err(format!("there are {count} {things}, above the limit of {limit}")),
        _ => Ok(()),
    }
}

/// What a file may unpack to.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    packed: u64,
    free: u64,
}

impl Allowance {
    pub fn of(packed: usize) -> Allowance {
        Allowance { packed: packed as u64, free: FREE_BYTES }
    }

    /// For one of so many parts of a table, which share what any file may have.
    pub fn among(self, parts: usize) -> Allowance {
        Allowance { free: self.free / parts as u64, ..self }
    }

    /// For the start of the file.
    pub fn for_bytes(self, packed: usize) -> Allowance {
        Allowance { packed: packed as u64, ..self }
    }

    pub fn bytes(self) -> u64 {
        self.packed.saturating_mul(MAX_RATIO).saturating_add(self.free).min(MAX_TABLE_BYTES)
    }

    pub fn check_bytes(self, unpacked: u64) -> Result<(), String> {
        if unpacked <= self.bytes() {
            return Ok(());
        }
        Err(format!(
            "{} bytes of it unpack to {unpacked} or more, above the limit of {} MiB plus {MAX_RATIO} times their \
             size, and of {} GiB in all; if the file is sound, split it or store it uncompressed",
            self.packed,
            FREE_BYTES >> 20,
            MAX_TABLE_BYTES >> 30
        ))
    }

    pub fn check_rows(self, rows: u64) -> Result<(), String> {
        check(rows, MAX_ROWS, "rows")?;
        self.check_bytes(rows * ROW_BYTES).map_err(|problem| format!("with its {rows} rows, {problem}"))
    }
}

// A cluster's tag has only so many bits for its readout frame.
const _: () = assert!(MAX_ROFS <= itstrack_core::data::RESERVED as u64);

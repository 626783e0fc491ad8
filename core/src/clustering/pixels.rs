//! A pixel's key, its neighbours, and the mask.

// A chip has at most 4096 rows and columns. The spare bit keeps a pixel at an edge from touching the opposite edge.
const ROW_SHIFT: u32 = 13;
const CHIP_SHIFT: u32 = 26;
const ROF_SHIFT: u32 = 42;

/// From a pixel's key to that of the pixel in the next row.
pub const NEXT_ROW: u64 = 1 << ROW_SHIFT;
/// From a pixel's key to that of the same pixel in the next readout frame.
pub const NEXT_ROF: u64 = 1 << ROF_SHIFT;

/// A number that orders pixels by the index of their readout frame, and then by chip, row and column.
#[inline(always)]
pub fn pixel_key(rof: u32, chip: u32, row: u32, col: u32) -> u64 {
    (u64::from(rof) << ROF_SHIFT) | (u64::from(chip) << CHIP_SHIFT) | u64::from(mask_entry(row, col))
}

/// The index of a pixel's readout frame.
#[inline(always)]
pub fn pixel_rof(key: u64) -> u32 {
    (key >> ROF_SHIFT) as u32
}

/// A pixel's chip.
#[inline(always)]
pub fn pixel_chip(key: u64) -> u32 {
    (key >> CHIP_SHIFT) as u32 & 0xffff
}

/// A pixel's row.
#[inline(always)]
pub fn pixel_row(key: u64) -> u32 {
    (key >> ROW_SHIFT) as u32 & 0x1fff
}

/// A pixel's column.
#[inline(always)]
pub fn pixel_col(key: u64) -> u32 {
    key as u32 & 0x1fff
}

/// The least key that can touch this pixel. Of the pixels before it, only the first three from there on and
/// the very last can.
#[inline(always)]
pub fn first_neighbour(key: u64) -> u64 {
    key.saturating_sub(NEXT_ROW + 1)
}

/// Whether two pixels of one readout frame touch at a side or a corner.
#[inline(always)]
pub fn pixels_touch(earlier: u64, later: u64) -> bool {
    let distance = later.wrapping_sub(earlier);
    distance == 1 || distance.wrapping_sub(NEXT_ROW - 1) <= 2
}

/// A pixel within its chip, as a mask lists it.
#[inline(always)]
pub fn mask_entry(row: u32, col: u32) -> u32 {
    (row << ROW_SHIFT) | col
}

/// Whether a pixel is masked. A chip's entries are `mask[mask[chip]..mask[chip + 1]]`, rising.
#[inline(always)]
pub fn is_hot(mask: &[u32], chip: u32, row: u32, col: u32) -> bool {
    let wanted = mask_entry(row, col);
    let mut low = mask[chip as usize];
    let mut high = mask[chip as usize + 1];
    while low < high {
        let middle = low + (high - low) / 2;
        let entry = mask[middle as usize];
        if entry == wanted {
            return true;
        }
        if entry < wanted {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    false
}

//! What is known of a detector's chips while it takes data.

use super::alignment::Alignment;
use super::chips::Chips;
use super::dictionary::Dictionary;
use std::sync::Arc;

/// A pixel that fires by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct HotPixel {
    pub chip: u16,
    pub row: u16,
    pub col: u16,
}

/// The chips' places and faults. Without places there are no faults, and with them each fault is on a known chip.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Calibration {
    pub chips: Option<Chips>,
    /// Where the sensors really are, if not in their ideal places.
    pub alignment: Option<Alignment>,
    /// The ids of the chips that give nothing, rising; none if there is no such map.
    pub dead_chips: Option<Vec<u16>>,
    /// Rising.
    pub hot_pixels: Vec<HotPixel>,
    /// The shapes that compact clusters name.
    pub dictionary: Option<Arc<Dictionary>>,
}

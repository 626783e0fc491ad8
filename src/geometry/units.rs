//! The units in which files give lengths.

/// A unit of length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Units {
    /// Centimetres, as in ALICE.
    Cm,
    /// Millimetres, as in TrackML and ACTS.
    Mm,
    /// Metres.
    M,
}

impl Units {
    pub(crate) fn per_cm(self) -> f64 {
        match self {
            Units::Cm => 1.0,
            Units::Mm => 10.0,
            Units::M => 0.01,
        }
    }
}

//! The charged particles that live long enough to cross a tracker.

/// A kind of particle, of either sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Species {
    Electron,
    Muon,
    Pion,
    Kaon,
    Proton,
    Deuteron,
    Triton,
    Helium3,
    Helium4,
}

impl Species {
    /// Its mass (GeV/c²).
    pub fn mass(self) -> f64 {
        [0.000511, 0.10566, 0.13957, 0.49368, 0.93827, 1.87561, 2.80892, 2.80839, 3.72738][self as usize]
    }

    /// The PDG code of the positive one.
    pub(crate) fn pdg(self) -> i32 {
        [-11, -13, 211, 321, 2212, 1_000_010_020, 1_000_010_030, 1_000_020_030, 1_000_020_040][self as usize]
    }

    /// The size of its charge.
    pub fn charge(self) -> u32 {
        if matches!(self, Species::Helium3 | Species::Helium4) { 2 } else { 1 }
    }
}

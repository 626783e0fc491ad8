//! Everything on which a piece of machine code depends.

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use std::fmt;

/// A SHA-256 hash. In text it is 64 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Digest(#[serde(with = "hex")] pub [u8; 32]);

impl Digest {
    /// The hash of `bytes`.
    pub fn of(bytes: impl AsRef<[u8]>) -> Digest {
        Digest(Sha256::digest(bytes).into())
    }

    /// The first digits, which tell hashes apart in a message.
    pub fn short(&self) -> String {
        hex::encode(&self.0[..6])
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

/// What a code object was made from, for what, and by what.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    /// `gfx906`, `sm_90`, or `opencl:` and the name of a device.
    pub architecture: String,
    /// The hash of the kernels with their headers.
    pub source: Digest,
    /// The hash of what is compiled in: the tuning, and the detector and cuts if they are specialised.
    pub settings: Digest,
    /// The hash of the compiler's options.
    pub options: Digest,
    /// The compiler's version and the identity of its library.
    pub compiler: String,
    /// The driver's version; empty if the code was compiled without one.
    pub driver: String,
}

impl Recipe {
    /// The names of the parts in which `other` differs.
    pub fn differences(&self, other: &Recipe) -> Vec<&'static str> {
        let Recipe { architecture, source, settings, options, compiler, driver } = self;
        let parts = [
            ("architecture", *architecture == other.architecture),
            ("source", *source == other.source),
            ("settings", *settings == other.settings),
            ("options", *options == other.options),
            ("compiler", *compiler == other.compiler),
            ("driver", *driver == other.driver),
        ];
        parts.into_iter().filter(|(_, is_same)| !is_same).map(|(name, _)| name).collect()
    }

    /// The architecture, cut down to what is safe in a file name.
    pub(super) fn file_stem(&self) -> String {
        let safe = |c: char| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' };
        self.architecture.chars().take(40).map(safe).collect()
    }
}

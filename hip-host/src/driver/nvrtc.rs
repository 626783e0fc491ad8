//! Which of the installed NVRTCs suits a card and its driver.
//!
//! Machine code, `sm_86`, runs on the later cards of its generation, under any driver of its CUDA's major version or
//! a later one. PTX, `compute_86`, runs on every later card, but a driver reads only that of a CUDA up to its own.

use super::Version;

/// What one NVRTC can compile for.
pub(super) struct Offer {
    pub version: Version,
    /// Compute capabilities, such as 86.
    pub capabilities: Vec<u32>,
}

/// The place of the best offer and what to ask it for, or else why none will do. Of equals it takes the first.
/// With no `driver` the code is for a bundle, which holds only machine code.
pub(super) fn choose(
    offers: &[&Offer],
    architecture: &str,
    driver: Option<Version>,
) -> Result<(usize, String), String> {
    let Some(card) = architecture.strip_prefix("sm_").and_then(|number| number.parse::<u32>().ok()) else {
        // One with a letter, such as sm_90a, is in no list, so the compiler judges it.
        return Ok((0, architecture.to_owned()));
    };
    let ways = offers.iter().enumerate().flat_map(|(place, offer)| {
        let loads_code = driver.is_none_or(|driver| offer.version.0 <= driver.0);
        let reads_ptx = driver.is_some_and(|driver| offer.version <= driver);
        offer.capabilities.iter().filter(move |&&built| built <= card).filter_map(move |&built| {
            let is_code = loads_code && built / 10 == card / 10;
            (is_code || reads_ptx).then_some((!is_code, card - built, place))
        })
    });
    let (is_ptx, behind, place) = ways.min().ok_or_else(|| refusal(offers, architecture, driver))?;
    Ok((place, format!("{}_{}", if is_ptx { "compute" } else { "sm" }, card - behind)))
}

fn refusal(offers: &[&Offer], architecture: &str, driver: Option<Version>) -> String {
    let describe = |&&Offer { version: (major, minor), ref capabilities }: &&Offer| {
        let [first, last] = [capabilities.first(), capabilities.last()].map(|end| end.copied().unwrap_or(0));
        format!("{major}.{minor} knows sm_{first} to sm_{last}")
    };
    let found = offers.iter().map(describe).collect::<Vec<_>>().join(", and ");
    let (under, limit) = driver.map_or_else(Default::default, |(major, minor)| {
        (format!(" under a driver for CUDA {major}.{minor}"), format!(" and is of CUDA {major} or earlier"))
    });
    format!(
        "no NVRTC here compiles for {architecture}{under}: {found}; install one that knows this card{limit}, \
         or name it in ITSTRACK_NVRTC"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_compiler_suits_the_card_and_the_driver() {
        let new = &Offer { version: (13, 0), capabilities: vec![75, 80, 86, 89, 90, 100, 120] };
        let middle = &Offer { version: (12, 4), capabilities: vec![50, 70, 75, 80, 86, 89, 90] };
        let old = &Offer { version: (11, 4), capabilities: vec![35, 70, 75, 80, 86] };
        for (offers, card, driver, expected) in [
            (&[new, middle][..], "sm_90", Some((13, 0)), Some((0, "sm_90"))),
            (&[new, middle], "sm_90", Some((12, 2)), Some((1, "sm_90"))),
            (&[new, middle], "sm_70", Some((13, 0)), Some((1, "sm_70"))),
            (&[middle, new], "sm_120", Some((13, 0)), Some((1, "sm_120"))),
            (&[old, middle], "sm_120", Some((12, 8)), Some((1, "compute_90"))),
            (&[old, middle], "sm_120", Some((12, 2)), Some((0, "compute_86"))),
            (&[old, new], "sm_89", Some((12, 2)), Some((0, "sm_86"))),
            (&[old, new], "sm_89", None, Some((1, "sm_89"))),
            (&[new], "sm_90a", None, Some((0, "sm_90a"))),
            (&[new], "sm_70", Some((13, 0)), None),
            (&[new], "sm_90", Some((12, 8)), None),
            (&[middle], "sm_120", None, None),
        ] {
            let found = choose(offers, card, driver).ok();
            assert_eq!(
                found,
                expected.map(|(place, target)| (place, target.to_owned())),
                "{card} {driver:?}"
            );
        }
        let refusal = choose(&[new], "sm_70", Some((12, 8))).unwrap_err();
        assert!(
            refusal.contains("sm_70 under a driver for CUDA 12.8: 13.0 knows sm_75 to sm_120"),
            "{refusal}"
        );
    }
}

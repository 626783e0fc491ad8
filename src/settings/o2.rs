//! What the keys in O2's job scripts mean here.

use super::as_number;
use crate::base::error::nearest;
use toml::Value;

/// How one of O2's values becomes ours.
#[derive(Clone, Copy)]
enum Conversion {
    Same,
    /// Zero or less asks for the default.
    Positive,
    /// `true`, or a number above zero. One below zero asks for the default.
    Switch,
    /// As a switch, but its bits are for following both ways, outward and inward. Ours always follows inward.
    Directions,
    /// A variance, of which we keep the root. Zero or less leaves the mode's.
    Variance,
    /// Bytes. Zero or less asks for the default, and so does O2's own default, the largest 64-bit number.
    Size,
}
use Conversion::*;

const TRANSLATED: &[(&str, &str, Conversion)] = &[
    ("ITSCATrackerParam.deltaRof", "delta_rof", Positive),
    ("ITSCATrackerParam.sysErrY2", "systematic_error_rphi", Variance),
    ("ITSCATrackerParam.sysErrZ2", "systematic_error_z", Variance),
    ("ITSCATrackerParam.minPt", "min_pt_factor", Positive),
    ("ITSCATrackerParam.nSigmaCut", "window_factor", Positive),
    ("ITSCATrackerParam.useTrackFollower", "follower", Directions),
    ("ITSCATrackerParam.useDiamond", "diamond", Switch),
    ("ITSCATrackerParam.diamondPos", "diamond_position", Same),
    ("ITSCATrackerParam.findShortTracks", "short_primaries", Switch),
    ("ITSCATrackerParam.maxMemory", "max_memory", Size),
    ("ITSCATrackerParam.nThreads", "threads", Positive),
    ("ITSVertexerParam.maxZPositionAllowed", "luminous_half_length", Positive),
    ("fastMultConfig.cutMultClusLow", "min_rof_multiplicity", Same),
    ("fastMultConfig.cutMultClusHigh", "max_rof_multiplicity", Same),
    ("fastMultConfig.accCorr", "multiplicity_acceptance", Same),
    ("fastMultConfig.cutMultVtxLow", "min_vertex_multiplicity", Same),
    ("fastMultConfig.cutMultVtxHigh", "max_vertex_multiplicity", Same),
];

/// Keys that steer something that itstrack does not have, with the reason.
const IGNORED: &[(&str, &[&str])] = &[
    (
        "windows and cuts follow from the detector, the field and the occupancy",
        &[
            "deltaTanLres",
            "pvRes",
            "maxChi2ClusterAttachment",
            "maxChi2NDF",
            "phiCut",
            "tanLambdaCut",
            "zCut",
            "pairCut",
            "histPairCut",
            "clusterCut",
            "clusterContributorsCut",
        ],
    ),
    ("the passes follow from the mode, or from the setting `passes`", &["nIterations"]),
    ("the setting `diamond_width` gives the diamond's size", &["diamondCov"]),
    ("grids are sized by the occupancy", &["LUTbinsPhi", "LUTbinsZ"]),
    (
        "work is split to fit `max_memory`, and only `work_limit` cuts a readout frame short",
        &["trackletsPerClusterLimit", "cellsPerClusterLimit", "maxTrackletsPerCluster", "nROFsPerIterations"],
    ),
    ("the setting `threads` holds for every stage", &["nThreads"]),
    ("no readout frame is skipped at random", &["cutRandomFraction", "randomSeed"]),
];

pub(super) enum Meaning {
    /// Our key, and its value; `None` for the default.
    Ours(&'static str, Option<Value>),
    /// A warning that the key does nothing.
    Nothing(String),
    NotO2,
}

fn short(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

/// The keys that have a meaning here, without their sections.
pub(super) fn short_names<'a>() -> impl Iterator<Item = &'a str> {
    TRANSLATED.iter().map(|(name, ..)| short(name))
}

/// What O2's key `name`, with or without its section, amounts to.
pub(super) fn translate(name: &str, value: Option<Value>) -> Result<Meaning, String> {
    if let Some(&(_, ours, how)) = TRANSLATED.iter().find(|(key, ..)| *key == name || short(key) == name) {
        return Ok(Meaning::Ours(ours, value.and_then(|value| convert(value, how))));
    }
    let ignored =
        |reason: &str| Ok(Meaning::Nothing(format!("{name} has no meaning here and is ignored: {reason}")));
    let known = IGNORED.iter().find(|(_, keys)| keys.contains(&short(name)));
    if let Some(meant) = nearest(name, TRANSLATED.iter().map(|(key, ..)| *key), 2).filter(|_| known.is_none())
    {
        return Err(format!("there is no such key; did you mean `{meant}`?"));
    }
    let section = name.split_once('.').map(|(section, _)| section);
    let of_tracker = section
        .is_none_or(|section| TRANSLATED.iter().any(|(key, ..)| key.split('.').next() == Some(section)));
    match known {
        _ if !of_tracker => ignored("its section is another program's"),
        Some((reason, _)) => ignored(reason),
        None if section.is_some() => ignored("it is not among the keys of O2 that itstrack knows"),
        None => Ok(Meaning::NotO2),
    }
}

fn convert(value: Value, how: Conversion) -> Option<Value> {
    match (how, as_number(&value), value) {
        (Variance, _, Value::Array(list)) => {
            list.into_iter().map(|each| convert(each, how)).collect::<Option<_>>().map(Value::Array)
        }
        (Variance, Some(variance), _) => {
            Some(Value::Float(if variance <= 0.0 { -1.0 } else { variance.sqrt() }))
        }
        (Positive | Size, Some(number), _) if number <= 0.0 => None,
        (Size, Some(bytes), _) if bytes >= i64::MAX as f64 => None,
        (Switch, Some(number), _) => (number >= 0.0).then_some(Value::Boolean(number > 0.0)),
        (Directions, Some(bits), _) => (bits >= 0.0).then_some(Value::Boolean(bits as u64 & 0b11 != 0)),
        (_, _, value) => Some(value),
    }
}

#[cfg(test)]
mod tests {
    use super::super::{PerLayer, Settings};
    use super::*;

    #[test]
    fn a_job_scripts_string_sets_what_it_can_and_warns_of_the_rest() {
        let mut settings = Settings::default();
        let warnings = settings
            .set_all(
                ";;ITSClustererParam.maxBCDiffToMaskBias=-10;ITSCATrackerParam.sysErrY2[1]=100e-8; \
                 ITSCATrackerParam.useDiamond=true;ITSVertexerParam.phiCut=0.5;ITSCATrackerParam.minPt=-1;\
                 ITSCATrackerParam.sysErrZ2=[25e-4,0];ITSVertexerParam.deltaRof=1;findShortTracks=1;\
                 fastMultConfig.cutMultClusHigh=2000.;ITSVertexerParam.nThreads=3;fastMultConfig.accCorr[1]=2.46;\
                 ITSCATrackerParam.useTrackFollower=4;ITSCATrackerParam.diamondCov[5]=9;",
            )
            .unwrap();
        let expected = Settings {
            systematic_error_rphi: PerLayer::Each(vec![-1.0, 0.001]),
            systematic_error_z: PerLayer::Each(vec![0.05, -1.0]),
            diamond: true,
            short_primaries: true,
            follower: false,
            max_rof_multiplicity: Some(2000.0),
            multiplicity_acceptance: Some(PerLayer::Each(vec![-1.0, 2.46])),
            ..Settings::default()
        };
        assert_eq!(settings, expected);
        let keys: Vec<&str> = warnings.iter().map(|text| short(text.split(' ').next().unwrap())).collect();
        assert_eq!(keys, ["maxBCDiffToMaskBias", "phiCut", "deltaRof", "nThreads", "diamondCov"]);
    }

    #[test]
    fn the_manual_gives_every_key_of_o2() {
        let manual = include_str!("../../docs/settings.md");
        for key in short_names().chain(IGNORED.iter().flat_map(|(_, keys)| keys.iter().copied())) {
            assert!(manual.contains(&format!("{key}`")), "docs/settings.md lacks {key}");
        }
    }
}

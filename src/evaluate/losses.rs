//! The stage at which a particle was lost: the one after the last that made something purely of its clusters.

use super::columns::{cluster_rows, open, wholes};
use super::fates::{Class, Fate};
use super::truth::Truth;
use super::vertices::{Point, pair_up};
use super::{Figures, Study, figures};
use crate::base::error::Result;
use serde_json::Value;
use std::collections::HashSet;

/// The stages that can lose a particle, in the order of the chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loss {
    Vertices,
    Tracklets,
    Cells,
    Neighbours,
    Roads,
    Following,
    Selection,
}

impl Loss {
    pub const NAMES: [&str; 7] =
        ["vertices", "tracklets", "cells", "neighbours", "roads", "following", "selection"];

    pub fn name(self) -> &'static str {
        Loss::NAMES[self as usize]
    }
}

/// For every particle, the stage that lost it if it has no track; nothing without artefacts.
pub fn trace(study: &Study, truth: &Truth) -> Result<Option<Vec<Loss>>> {
    let Some(seeds) = study.artefact("seed_vertices") else { return Ok(None) };
    let collisions = truth.collisions.as_deref().unwrap_or_default();
    let mut unseeded: HashSet<i64> = collisions.iter().map(|collision| collision.number).collect();
    for place in pair_up(collisions, &Point::read_all(&open(&seeds)?, "contributors")?).into_iter().flatten()
    {
        unseeded.remove(&collisions[place].number);
    }
    let has_vertexer = study.record["counts"]["lines"].as_u64() > Some(0);
    let starts = truth.particles.iter().map(|particle| {
        let lacks_vertex = has_vertexer && particle.primary && unseeded.contains(&particle.collision);
        if lacks_vertex { Loss::Vertices } else { Loss::Tracklets }
    });
    let mut losses: Vec<Loss> = starts.collect();

    for (stem, next) in [
        ("tracklets", Loss::Cells),
        ("cells", Loss::Neighbours),
        ("roads", Loss::Following),
        ("candidates", Loss::Selection),
    ] {
        let Some(path) = study.artefact(stem) else { return Ok(None) };
        let table = open(&path)?;
        let rows = cluster_rows(&table)?;
        let owner =
            |row: usize| truth.sole_owner(rows.iter().filter_map(|all| usize::try_from(all[row]).ok()));
        let pure = (0..rows.first().map_or(0, Vec::len)).filter_map(|row| Some((row, owner(row)?)));
        let mut reach = |particle: usize, stage: Loss| losses[particle] = stage.max(losses[particle]);
        if stem != "cells" {
            pure.for_each(|(_, particle)| reach(particle, next));
            continue;
        }
        // Cells come level by level. One counts only if the particle has a pure cell on the level before.
        let [pass, seeding, level, ends_road] = wholes(&table, ["pass", "seeding", "level", "ends_road"])?;
        let mut chains = HashSet::new();
        for (row, particle) in pure {
            let key = |level: i64| (particle, pass[row], seeding[row], level);
            if level[row] <= 1 || chains.contains(&key(level[row] - 1)) {
                chains.insert(key(level[row]));
                reach(particle, if ends_road[row] != 0 { Loss::Roads } else { next });
            }
        }
    }
    Ok(Some(losses))
}

/// How many of each class each stage lost, if that is known.
pub fn counts(study: &Study) -> Option<[[usize; 4]; 7]> {
    study.truth.as_ref().and(study.artefact("candidates"))?;
    let mut counts = [[0; 4]; 7];
    for (loss, class) in study.fates.iter().filter_map(|fate| Some((fate.loss?, fate.class))) {
        counts[loss as usize][class as usize] += 1;
    }
    Some(counts)
}

pub fn summary(study: &Study) -> Figures {
    let row = |(stage, counts): (&str, [usize; 4])| {
        let mut row = figures([("stage", stage.into())]);
        row.extend(Class::ALL.map(|class| (class.name().to_owned(), counts[class as usize].into())));
        row
    };
    let table = counts(study).map(|counts| Loss::NAMES.into_iter().zip(counts).map(row).collect());
    table.map(|table| figures([("lost_by_stage", table)])).unwrap_or_default()
}

/// A record for each lost particle, if the stages are known.
pub fn list(study: &Study) -> Option<Value> {
    let truth = counts(study).and(study.truth.as_ref())?;
    let record = |fate: &Fate| {
        let particle = &truth.particles[fate.particle];
        Some(figures([
            ("particle", particle.number.into()),
            ("stage", fate.loss?.name().into()),
            ("class", fate.class.name().into()),
            ("rof", particle.rof.into()),
            ("pdg", particle.pdg.into()),
            ("pt", particle.pt.into()),
            ("eta", particle.eta().into()),
        ]))
    };
    Some(study.fates.iter().filter_map(record).collect())
}

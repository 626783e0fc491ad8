//! The files and columns that an operated frame has beyond a plain one's.

use super::layout::Chip;
use super::{Effect, Operation};
use crate::base::error::Result;
use crate::base::folder::Folder;
use crate::output::tables::Builder;
use crate::simulate::Simulation;
use crate::table::Format;
use clap::ValueEnum;
use flate2::Compression;
use flate2::write::GzEncoder;
use std::io::{self, BufWriter, Write};

pub const FILES: [&str; 4] = ["pixels.parquet", "chips.csv.gz", "dead_chips.csv", "hot_pixels.csv"];

impl Simulation {
    /// As `set.json` lists them.
    pub(in crate::simulate) fn effects(&self) -> Vec<Effect> {
        Effect::value_variants().iter().copied().filter(|&effect| self.has(effect)).collect()
    }
}

impl Operation {
    pub fn add_files(&self, folder: &mut Folder, simulation: &Simulation) -> Result<()> {
        let chip = |place: u16| &self.layout.chips[usize::from(place)];
        let mut table = Builder::new(&self.pixels);
        table.column("rof", |pixel| pixel.rof);
        table.column("chip", |pixel| chip(pixel.address[0]).id);
        table.column("row", |pixel| pixel.address[1]);
        table.column("col", |pixel| pixel.address[2]);
        table.column("particle", |pixel| pixel.particle);
        folder.add_table("pixels", table.finish(|_| false), Format::Parquet)?;
        folder.add("chips.csv.gz".as_ref(), |file| write_chips(&self.layout.chips, file))?;
        if simulation.has(Effect::Dead) {
            folder.add("dead_chips.csv".as_ref(), |file| {
                writeln!(file, "chip_id,layer,part")?;
                self.faults.dead.iter().try_for_each(|(&place, part)| {
                    writeln!(file, "{},{},{}", chip(place).id, chip(place).layer, part.name())
                })
            })?;
        }
        if simulation.has(Effect::Hot) {
            folder.add("hot_pixels.csv".as_ref(), |file| {
                writeln!(file, "chip_id,row,col")?;
                let mut hot = self.faults.hot.iter();
                hot.try_for_each(|&[place, row, col]| writeln!(file, "{},{row},{col}", chip(place).id))
            })?;
        }
        Ok(())
    }

    /// The table's records are the clusters' rows.
    pub fn add_cluster_columns<'a>(&'a self, table: &mut Builder<'a, usize>) {
        let clusters = &self.clusters;
        table.column("second_particle", |&row| clusters[row].particles[1]);
        table.column("chip", |&row| self.layout.chips[clusters[row].chip].id);
        table.column("row", |&row| clusters[row].centre()[0] as f32);
        table.column("col", |&row| clusters[row].centre()[1] as f32);
        table.column("size", |&row| u16::try_from(clusters[row].size).unwrap_or(u16::MAX));
        table.column("row_span", |&row| clusters[row].span(0));
        table.column("col_span", |&row| clusters[row].span(1));
    }

    /// The table's records are the collisions' rows.
    pub fn add_collision_columns<'a>(&'a self, table: &mut Builder<'a, usize>) {
        table.column("time_ns", |&row| self.timings[row].time_ns);
        table.column("first_rof", |&row| self.timings[row].rofs[0]);
        table.column("last_rof", |&row| self.timings[row].rofs[1]);
    }
}

fn write_chips(chips: &[Chip], file: &mut impl Write) -> io::Result<()> {
    let mut text = BufWriter::new(GzEncoder::new(file, Compression::fast()));
    let bodies = "half_barrel,stave,half_stave,module,chip";
    writeln!(text, "chip_id,layer,{bodies},cx,cy,cz,r00,r01,r02,r10,r11,r12,r20,r21,r22")?;
    for chip in chips {
        write!(text, "{},{}", chip.id, chip.layer)?;
        chip.bodies.iter().try_for_each(|body| write!(text, ",{body}"))?;
        chip.centre
            .iter()
            .chain(chip.rotation().as_flattened())
            .try_for_each(|value| write!(text, ",{value:.9}"))?;
        writeln!(text)?;
    }
    text.into_inner()?.finish().map(drop)
}

//! The detector as operated: chips that send pixels, late and more than once, or not at all.

mod clusters;
mod faults;
mod files;
mod layout;
mod response;

pub use faults::MOST_HOT_PIXELS;
pub use files::FILES;

use super::transport::Sensors;
use super::{Collision, Particle, Random, SimulatedFrame, Simulation, generate, poisson};
use crate::base::error::{Error, Result};
use crate::geometry::detector::Detector;
use clusters::PixelCluster;
use faults::Faults;
use layout::Layout;
use rand::{RngExt, SeedableRng};
use response::{Pixel, Readout};

/// What a running detector does to its data. Each effect brings `Pixels` with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Effect {
    /// Particles fire the pixels of chips, and clusters are made of those.
    Pixels,
    /// A pixel comes on late, and stays on for several readout frames.
    Time,
    /// Some chips, lanes, modules and staves never fire.
    Dead,
    /// Some pixels fire in every readout frame.
    Hot,
}

/// About how many pixels a crossing fires, over all of its readout frames.
pub const PIXELS_PER_CROSSING: f64 = 15.0;

/// What an operated frame has beyond a plain one.
#[derive(Clone, Debug)]
pub struct Operation {
    layout: Layout,
    faults: Faults,
    pixels: Vec<Pixel>,
    clusters: Vec<PixelCluster>,
    /// For each collision.
    timings: Vec<Timing>,
}

#[derive(Clone, Copy, Debug)]
struct Timing {
    /// From the start of readout frame 0.
    time_ns: f64,
    /// The first and the last with any of its clusters.
    rofs: [u32; 2],
}

impl Simulation {
    fn has(&self, effect: Effect) -> bool {
        effect == Effect::Pixels || self.operated.contains(&effect)
    }
}

/// The particles, the chips' response and their faults draw their own random numbers, so that an effect changes
/// nothing but itself.
fn stream(seed: u64, number: u64) -> Random {
    Random::seed_from_u64(seed ^ number << 56)
}

pub fn run(simulation: &Simulation, detector: &Detector, bz: f64) -> Result<SimulatedFrame> {
    detector.require_barrel("--operated")?;
    if !detector.field().is_uniform() {
        return Err(Error::Settings("--operated works only in a uniform field".into()));
    }
    let layout = Layout::new(detector).map_err(Error::Settings)?;
    let fault_seed = simulation.fault_seed.unwrap_or(simulation.seed);
    let faults = Faults::draw(simulation, &layout, [2, 3].map(|number| stream(fault_seed, number)));
    let barrel = Sensors::new(detector, bz, simulation.efficiency);
    let mut readout = Readout::new(simulation, &layout, stream(simulation.seed, 1));
    let random = &mut stream(simulation.seed, 0);
    let (mut particles, mut collisions, mut timings) = (Vec::new(), Vec::new(), Vec::new());
    for rof in 0..simulation.rof_count() {
        let count = poisson(simulation.collisions_per_rof(), random);
        let mut phases: Vec<f64> = (0..count).map(|_| random.random()).collect();
        phases.sort_by(f64::total_cmp);
        for phase in phases {
            let time_ns = (f64::from(rof) + phase) * simulation.rof_length_ns();
            let (collision, made) = generate::collision(simulation, detector, rof, random);
            for particle in made {
                for crossing in layout.cross(&barrel, &particle, random) {
                    readout.add_crossing(&crossing, particles.len() as i32, rof, time_ns);
                }
                particles.push((collisions.len() as i32, particle));
            }
            collisions.push(collision);
            timings.push(Timing { time_ns, rofs: [rof; 2] });
        }
        readout.add_noise(rof, &faults.hot);
    }
    let rare = &mut super::rare_stream(simulation.seed);
    for (number, (collision, timing)) in collisions.iter().zip(&timings).enumerate() {
        for particle in generate::rare_secondaries(simulation, detector, collision, rare) {
            for crossing in layout.cross(&barrel, &particle, rare) {
                readout.add_crossing(&crossing, particles.len() as i32, collision.rof, timing.time_ns);
            }
            particles.push((number as i32, particle));
        }
    }
    let mut pixels = readout.finish(|chip| !faults.dead.contains_key(&chip));
    keep_seen(&mut particles, &mut pixels);
    let clusters = clusters::of(&pixels);
    place_in_time(&mut collisions, &mut timings, &particles, &clusters);
    let owners = clusters.iter().map(|cluster| cluster.particles[0]).collect();
    let columns = clusters::columns(&clusters, &layout);
    Ok(SimulatedFrame {
        simulation: simulation.clone(),
        clusters: simulation.clusters(detector, columns, bz)?,
        owners,
        particles,
        collisions,
        operation: Some(Operation { layout, faults, pixels, clusters, timings }),
    })
}

/// Drops the particles that have no pixel, and numbers the others anew.
fn keep_seen(particles: &mut Vec<(i32, Particle)>, pixels: &mut [Pixel]) {
    let mut numbers = vec![-1; particles.len()];
    pixels.iter().filter(|pixel| pixel.particle >= 0).for_each(|pixel| numbers[pixel.particle as usize] = 0);
    let mut seen = Vec::new();
    for (number, &particle) in numbers.iter_mut().zip(&*particles).filter(|(number, _)| **number == 0) {
        *number = seen.len() as i32;
        seen.push(particle);
    }
    for pixel in pixels.iter_mut().filter(|pixel| pixel.particle >= 0) {
        pixel.particle = numbers[pixel.particle as usize];
    }
    *particles = seen;
}

/// A collision belongs to the first readout frame that has at least half as many of its clusters as its fullest.
fn place_in_time(
    collisions: &mut [Collision],
    timings: &mut [Timing],
    particles: &[(i32, Particle)],
    clusters: &[PixelCluster],
) {
    let mut rofs = vec![Vec::new(); collisions.len()];
    for cluster in clusters.iter().filter(|cluster| cluster.particles[0] >= 0) {
        rofs[particles[cluster.particles[0] as usize].0 as usize].push(cluster.rof);
    }
    for ((collision, timing), rofs) in collisions.iter_mut().zip(timings).zip(rofs) {
        let frames = || rofs.chunk_by(|a, b| a == b);
        let fullest = frames().map(<[u32]>::len).max().unwrap_or(0);
        if let Some(frame) = frames().find(|frame| 2 * frame.len() >= fullest) {
            (collision.rof, timing.rofs) = (frame[0], [rofs[0], rofs[rofs.len() - 1]]);
        }
    }
}

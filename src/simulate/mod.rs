//! A quick simulation with truth, for trying and testing. It is no substitute for Geant4.

mod end_caps;
mod files;
mod generate;
mod operated;
mod transport;

pub use operated::Effect;

use crate::base::error::{Error, Result};
use crate::base::stored::check_range;
use crate::clusters::{Clusters, Columns, Conditions};
use crate::geometry::detector::Detector;
use crate::geometry::species::Species;
use operated::Operation;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_distr::{Distribution, Poisson, StandardNormal};
use transport::Hit;

type Random = rand_pcg::Pcg64Mcg;

/// The most clusters, or pixels, that a simulation may be expected to make.
const MAX_CLUSTERS: f64 = crate::base::limits::MAX_ROWS as f64;

/// Few particles cross more layers than this.
const MOST_CROSSINGS: usize = 12;

/// What collides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum System {
    /// Protons at 500 kHz, in 576 readout frames.
    Pp,
    /// Lead ions at 50 kHz, in 192 readout frames.
    Pbpb,
}

/// What to simulate. The same values give the same frame.
#[derive(Clone, Debug, clap::Args)]
#[non_exhaustive]
pub struct Simulation {
    /// What collides
    #[arg(long, value_enum, default_value = "pp", ignore_case = true)]
    pub system: System,
    /// The number of readout frames [default: a whole time frame]
    #[arg(long, value_name = "N")]
    pub rofs: Option<u32>,
    /// The seed of the random numbers
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// The field along z, signed [default: the detector's]
    #[arg(long, value_name = "TESLA", allow_hyphen_values = true)]
    pub bz: Option<f64>,
    /// The beam's position, in cm
    #[arg(long, value_name = "X,Y", default_value = "0.03,-0.02", allow_hyphen_values = true, value_parser = crate::base::numbers::two_numbers)]
    pub beam: [f64; 2],
    /// The mean number of collisions in a readout frame [default: the system's]
    #[arg(long, value_name = "MEAN")]
    pub collisions: Option<f64>,
    /// The number of charged primaries in every collision [default: the system's distribution]
    #[arg(long, value_name = "N")]
    pub multiplicity: Option<u32>,
    /// Draw pT evenly in its logarithm between these, in GeV/c [default: a thermal spectrum]
    #[arg(long, value_name = "LEAST,MOST", value_parser = crate::base::numbers::two_numbers)]
    pub pt: Option<[f64; 2]>,
    /// Make every primary one of these [default: pions, kaons and protons]
    #[arg(long, value_enum, ignore_case = true)]
    pub particle: Option<Species>,
    /// The mean number of noise clusters in a readout frame
    #[arg(long, value_name = "MEAN", default_value_t = 126.0)]
    pub noise: f64,
    /// The probability that a crossing leaves a cluster [default: each layer's]
    #[arg(long, value_name = "SHARE")]
    pub efficiency: Option<f64>,
    /// Simulate the detector as operated, with chips and pixels, and with these effects or else with all
    #[arg(long, value_enum, value_name = "EFFECT,...", num_args = 0..=1, value_delimiter = ',', ignore_case = true, default_missing_value = "pixels,time,dead,hot")]
    pub operated: Vec<Effect>,
    /// The seed that chooses the dead chips and the hot pixels, so that frames can share them [default: --seed]
    #[arg(long, value_name = "N", requires = "operated")]
    pub fault_seed: Option<u64>,
}

impl Default for Simulation {
    fn default() -> Simulation {
        use clap::{Args, FromArgMatches};
        let matches = Simulation::augment_args(clap::Command::new("")).get_matches_from([""]);
        Simulation::from_arg_matches(&matches).expect("every option has a default")
    }
}

/// A simulated time frame, with its truth.
#[derive(Clone, Debug)]
pub struct SimulatedFrame {
    simulation: Simulation,
    clusters: Clusters,
    /// Each cluster's particle, or -1 for noise.
    owners: Vec<i32>,
    /// Those that left a cluster, with their collisions.
    particles: Vec<(i32, Particle)>,
    collisions: Vec<Collision>,
    operation: Option<Operation>,
}

/// A charged particle, where it is made.
#[derive(Clone, Copy, Debug)]
struct Particle {
    pdg: i32,
    charge: i8,
    mass: f64,
    position: [f64; 3],
    momentum: [f64; 3],
    primary: bool,
}

#[derive(Clone, Copy, Debug)]
struct Collision {
    rof: u32,
    position: [f64; 3],
    /// Charged primaries with |η| < 1.
    charged: u32,
    /// All of them.
    primaries: u32,
}

impl Simulation {
    /// Makes the frame.
    pub fn run(&self, detector: &Detector) -> Result<SimulatedFrame> {
        self.validate(detector).map_err(Error::Settings)?;
        let bz = self.bz.unwrap_or(detector.description().nominal_bz);
        if !self.operated.is_empty() {
            return operated::run(self, detector, bz);
        }
        let sensors = transport::Sensors::new(detector, bz, self.efficiency);
        let random = &mut Random::seed_from_u64(self.seed);
        let rare = &mut rare_stream(self.seed);
        let (mut columns, mut owners) = (Columns::default(), Vec::new());
        let (mut particles, mut collisions) = (Vec::new(), Vec::new());
        for rof in 0..self.rof_count() {
            let (mut hits, first_collision) = (Vec::<(Hit, i32)>::new(), collisions.len());
            for _ in 0..poisson(self.collisions_per_rof(), random) {
                let (collision, made) = generate::collision(self, detector, rof, random);
                for particle in made {
                    let left = sensors.cross(&particle, random);
                    hits.extend(left.iter().map(|&hit| (hit, particles.len() as i32)));
                    particles.extend((!left.is_empty()).then_some((collisions.len() as i32, particle)));
                }
                collisions.push(collision);
            }
            hits.extend((0..poisson(self.noise, random)).map(|_| (sensors.noise(random), -1)));
            hits.shuffle(random);
            for (number, collision) in collisions.iter().enumerate().skip(first_collision) {
                for particle in generate::rare_secondaries(self, detector, collision, rare) {
                    let left = sensors.cross(&particle, rare);
                    hits.extend(left.iter().map(|&hit| (hit, particles.len() as i32)));
                    particles.extend((!left.is_empty()).then_some((number as i32, particle)));
                }
            }
            hits.shuffle(rare);
            for (Hit { layer, position: [x, y, z], alpha }, owner) in hits {
                columns.rof.push(rof.into());
                columns.layer.push(layer);
                columns.x.push(x);
                columns.y.push(y);
                columns.z.push(z);
                columns.alpha.push(alpha);
                owners.push(owner);
            }
        }
        let clusters = self.clusters(detector, columns, bz)?;
        Ok(SimulatedFrame {
            simulation: self.clone(),
            clusters,
            owners,
            particles,
            collisions,
            operation: None,
        })
    }

    fn clusters(&self, detector: &Detector, columns: Columns, bz: f64) -> Result<Clusters> {
        let [beam_x, beam_y] = self.beam;
        Ok(Clusters::new(detector, columns)?.with_bz(bz)?.with_beam(beam_x, beam_y))
    }

    fn rof_count(&self) -> u32 {
        self.rofs.unwrap_or(if self.system == System::Pp { 576 } else { 192 })
    }

    fn rof_length_ns(&self) -> f64 {
        if self.system == System::Pp { 4940.3 } else { 14820.9 }
    }

    fn collisions_per_rof(&self) -> f64 {
        let rate_hz = if self.system == System::Pp { 500e3 } else { 50e3 };
        self.collisions.unwrap_or(rate_hz * 1e-9 * self.rof_length_ns())
    }

    fn validate(&self, detector: &Detector) -> Result<(), String> {
        self.bz.map_or(Ok(()), Conditions::check_field)?;
        if self.bz.is_some() && detector.description().field_map.is_some() {
            return Err("--bz does not go with a field map, which says how strong the field is".into());
        }
        let offset = self.beam[0].hypot(self.beam[1]);
        check_range(
            "the beam's distance from the axis",
            offset,
            &(0.0..=0.5 * detector.layers()[0].radius),
            "cm",
        )?;
        check_range("collisions", self.collisions_per_rof(), &(0.0..=1e4), "")?;
        check_range("multiplicity", self.multiplicity.unwrap_or(0).into(), &(0.0..=1e6), "")?;
        check_range("noise", self.noise, &(0.0..=1e7), "")?;
        check_range("efficiency", self.efficiency.unwrap_or(1.0), &(0.0..=1.0), "")?;
        if let Some([least, most]) = self.pt {
            check_range("the least pT", least, &(0.01..=1e4), "GeV/c")?;
            check_range("the most pT", most, &(least..=1e4), "GeV/c")?;
        }
        let (things, of_crossing, of_rof) = match self.operated.is_empty() {
            true => ("clusters", 1.0, 1.0),
            false => ("pixels", operated::PIXELS_PER_CROSSING, operated::MOST_HOT_PIXELS),
        };
        let crossings =
            generate::mean_multiplicity(self, detector) * detector.layer_count().min(MOST_CROSSINGS) as f64;
        let of_collisions = self.collisions_per_rof() * (1.0 + crossings * of_crossing);
        let expected = f64::from(self.rof_count()) * (of_rof + self.noise + of_collisions);
        if expected > MAX_CLUSTERS {
            return Err(format!(
                "this would make about {expected:.1e} {things}, and the limit is {MAX_CLUSTERS:e}; ask for fewer --rofs"
            ));
        }
        Ok(())
    }
}

impl SimulatedFrame {
    /// Its clusters, which know the field and the beam position.
    pub fn clusters(&self) -> &Clusters {
        &self.clusters
    }
}

/// Λ and photons have random numbers of their own, so that a seed gives the same other particles as in version 0.1.
fn rare_stream(seed: u64) -> Random {
    Random::seed_from_u64(!seed)
}

fn poisson(mean: f64, random: &mut Random) -> u32 {
    Poisson::new(mean).map_or(0, |distribution| distribution.sample(random) as u32)
}

fn gaussian(width: f64, random: &mut Random) -> f64 {
    width * Distribution::<f64>::sample(&StandardNormal, random)
}

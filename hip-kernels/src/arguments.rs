//! The types of a kernel's arguments, and the macro that declares kernels.

use bytemuck::Pod;
use itstrack_core::config::{SeedConfig, Setup};
use itstrack_core::data::{Cluster, RofRange, Vertex};
use itstrack_core::detector::{FieldPoint, Layer};
use itstrack_core::index::Grid;
use itstrack_core::vertexing::Beam;

/// An array in a device's memory.
pub trait DeviceArray<T> {
    /// What the driver knows it by: an address on HIP and CUDA, a memory object on OpenCL.
    fn handle(&self) -> usize;
    /// How many elements it holds.
    fn capacity(&self) -> usize;
}

/// An array that the kernel only reads.
pub type In<'a, T> = &'a dyn DeviceArray<T>;
/// An array that the kernel writes, and perhaps reads.
pub type Out<'a, T> = &'a dyn DeviceArray<T>;

/// Stands in for an optional array. The kernel sees a null pointer.
pub struct Absent;

impl<T> DeviceArray<T> for Absent {
    fn handle(&self) -> usize {
        0
    }

    fn capacity(&self) -> usize {
        0
    }
}

/// A number of items, below 2³¹. A kernel reads it with `COUNT(name)`.
#[derive(Clone, Copy)]
pub enum Count<'a> {
    /// Known when the kernel is launched.
    Host(u32),
    /// `counts[slot]` when the kernel runs, but no more than `limit`.
    Device {
        /// The array that holds the count.
        counts: In<'a, u32>,
        /// Its place there.
        slot: u32,
        /// The capacity of what is counted.
        limit: u32,
    },
}

impl Count<'_> {
    /// The most that it can be.
    pub fn limit(&self) -> u32 {
        let (Count::Host(limit) | Count::Device { limit, .. }) = *self;
        limit
    }

    /// Its three parameters in C.
    pub fn arguments(&self) -> [Argument<'_>; 3] {
        let (handle, slot, limit) = match self {
            Count::Host(limit) => (0, &0, limit),
            Count::Device { counts, slot, limit } => (counts.handle(), slot, limit),
        };
        [Argument::Array(handle), Argument::value(slot), Argument::value(limit)]
    }
}

/// A count on the device that a kernel adds to, with `TALLY(name, amount)`.
#[derive(Clone, Copy)]
pub struct Tally<'a> {
    /// A frame's counts. The first is its overflow flag: see `primitives/lists.h`.
    pub counts: Out<'a, u32>,
    /// Its place there.
    pub slot: u32,
}

impl Tally<'_> {
    /// Its two parameters in C.
    pub fn arguments(&self) -> [Argument<'_>; 2] {
        [Argument::Array(self.counts.handle()), Argument::value(&self.slot)]
    }
}

/// What each readout frame has taken of its work limit. A kernel adds to it with `WORK_COUNTER(name, rof)`.
#[derive(Clone, Copy)]
pub struct Work<'a> {
    /// The sums.
    pub spent: Out<'a, u64>,
    /// The most that each may be.
    pub limit: u64,
}

impl Work<'_> {
    /// Its two parameters in C.
    pub fn arguments(&self) -> [Argument<'_>; 2] {
        [Argument::Array(self.spent.handle()), Argument::value(&self.limit)]
    }
}

/// An array whose length lives on the device. A kernel reads that with `COUNT(name)`.
#[derive(Clone, Copy)]
pub struct List<'a, T> {
    /// The items, in no set order.
    pub items: Out<'a, T>,
    /// How many were offered, whether they fitted or not.
    pub length: Tally<'a>,
    /// How many fit.
    pub limit: u32,
}

/// A list that the kernel adds to, with `append(CAPACITY(name))`.
pub type OutList<'a, T> = List<'a, T>;

impl<'a, T> List<'a, T> {
    /// The number of items that it holds.
    pub fn count(&self) -> Count<'a> {
        Count::Device { counts: self.length.counts, slot: self.length.slot, limit: self.limit }
    }

    /// Its four parameters in C.
    pub fn arguments(&self) -> [Argument<'_>; 4] {
        let [counts, slot] = self.length.arguments();
        [Argument::Array(self.items.handle()), counts, slot, Argument::value(&self.limit)]
    }
}

/// What `core`'s `EventView` is made of. A kernel puts that together with `VIEW(name)`.
#[derive(Clone, Copy)]
pub struct EventView<'a> {
    /// What holds for every pass.
    pub setup: Setup,
    /// The beam position, in its first element.
    pub beam: In<'a, Beam>,
    /// The detector.
    pub layers: In<'a, Layer>,
    /// The seedings of every pass.
    pub configs: In<'a, SeedConfig>,
    /// One grid for each layer of each readout frame.
    pub grids: In<'a, Grid>,
    /// Where each bin starts among the clusters.
    pub bins: In<'a, u32>,
    /// The clusters, in order of their bins.
    pub clusters: In<'a, Cluster>,
    /// For each readout frame, those that may share a track with it.
    pub reach: In<'a, RofRange>,
    /// Each cluster's last readout frame, if the frame is timed.
    pub last_rofs: In<'a, u32>,
    /// The map of dead areas, if there are any.
    pub dead_areas: In<'a, u32>,
    /// The map of the field, if it varies.
    pub field: In<'a, FieldPoint>,
    /// The vertices that tracks may point to.
    pub vertices: In<'a, Vertex>,
}

impl EventView<'_> {
    const PARTS: &'static [(&'static str, Parameter)] = &[
        ("_setup", Parameter::Value("Setup")),
        ("_beam", Parameter::In("Beam")),
        ("_layers", Parameter::In("Layer")),
        ("_configs", Parameter::In("SeedConfig")),
        ("_grids", Parameter::In("Grid")),
        ("_bins", Parameter::In("u32")),
        ("_clusters", Parameter::In("Cluster")),
        ("_reach", Parameter::In("RofRange")),
        ("_last_rofs", Parameter::In("u32")),
        ("_dead_areas", Parameter::In("u32")),
        ("_field", Parameter::In("FieldPoint")),
        ("_vertices", Parameter::In("Vertex")),
    ];

    /// Its parameters in C, in the order of its parts.
    pub fn arguments(&self) -> impl Iterator<Item = Argument<'_>> {
        let arrays = [
            self.beam.handle(),
            self.layers.handle(),
            self.configs.handle(),
            self.grids.handle(),
            self.bins.handle(),
            self.clusters.handle(),
            self.reach.handle(),
            self.last_rofs.handle(),
            self.dead_areas.handle(),
            self.field.handle(),
            self.vertices.handle(),
        ];
        [Argument::value(&self.setup)].into_iter().chain(arrays.map(Argument::Array))
    }
}

/// One parameter of a kernel, as drivers take it.
#[derive(Clone, Copy, Debug)]
pub enum Argument<'a> {
    /// The handle of a [`DeviceArray`].
    Array(usize),
    /// The bytes of a scalar, or of a struct without pointers.
    Value(&'a [u8]),
}

impl<'a> Argument<'a> {
    /// Passes `value` by value.
    pub fn value<T: Pod>(value: &'a T) -> Self {
        Argument::Value(bytemuck::bytes_of(value))
    }
}

/// How a field of an argument struct reaches the kernel. Types are named as in Rust.
#[derive(Clone, Copy, Debug)]
pub enum Parameter {
    /// A pointer to constant elements of this type.
    In(&'static str),
    /// A pointer to elements of this type.
    Out(&'static str),
    /// A value of this type.
    Value(&'static str),
    /// A [`Count`].
    Count,
    /// A [`Tally`].
    Tally,
    /// A [`Work`].
    Work,
    /// A [`List`] of this type, to be read.
    List(&'static str),
    /// A [`List`] of this type, to be added to.
    OutList(&'static str),
    /// An [`EventView`].
    EventView,
}

/// An entry of the kernel list.
#[derive(Clone, Copy, Debug)]
pub struct KernelSource {
    /// The kernel's name, in C and in timing tables.
    pub name: &'static str,
    /// Its file, from the folder `kernels`.
    pub path: &'static str,
    /// That file's text.
    pub text: &'static str,
    /// Its parameters, by name.
    pub parameters: &'static [(&'static str, Parameter)],
}

impl KernelSource {
    /// Its parameters, with a view taken apart.
    pub(crate) fn flat_parameters(&self) -> impl Iterator<Item = (String, Parameter)> {
        self.parameters.iter().flat_map(|&(name, parameter)| match parameter {
            Parameter::EventView => {
                EventView::PARTS.iter().map(|&(part, kind)| (format!("{name}{part}"), kind)).collect()
            }
            _ => vec![(name.to_owned(), parameter)],
        })
    }
}

/// The arguments of one kernel of the list.
pub trait Kernel {
    /// The kernel's name.
    const NAME: &'static str;

    /// The arguments, in the order of the C signature.
    fn arguments(&self) -> Vec<Argument<'_>>;
}

/// Declares kernels. An entry `Name = "folder/" name { field: Kind<type>, ... }` makes the argument struct
/// `Name`, and a member of `KERNELS` from which the C signature for `kernels/folder/name.hip` is written.
/// The kinds are those of [`Parameter`].
macro_rules! kernels {
    ($(
        $(#[$doc:meta])*
        $Name:ident = $folder:literal $name:ident {
            $($(#[$field_doc:meta])* $field:ident: $kind:ident $(<$T:ident>)?,)*
        }
    )*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy)]
            pub struct $Name<'a> {
                $($(#[$field_doc])* pub $field: kernels!(@type 'a $kind $($T)?),)*
            }

            impl $crate::Kernel for $Name<'_> {
                const NAME: &'static str = stringify!($name);

                fn arguments(&self) -> Vec<$crate::Argument<'_>> {
                    let mut arguments = Vec::new();
                    $(arguments.extend(kernels!(@arguments $kind self.$field));)*
                    arguments
                }
            }
        )*

        pub(crate) const KERNELS: &[$crate::KernelSource] = &[$($crate::KernelSource {
            name: stringify!($name),
            path: concat!($folder, stringify!($name), ".hip"),
            text: include_str!(concat!(
                env!("CARGO_MANIFEST_DIR"), "/kernels/", $folder, stringify!($name), ".hip"
            )),
            parameters: &[$((stringify!($field), $crate::Parameter::$kind $((stringify!($T)))?)),*],
        }),*];
    };
    (@type $a:lifetime Value $T:ident) => { $T };
    (@type $a:lifetime $kind:ident $($T:ident)?) => { $crate::$kind<$a $(, $T)?> };
    (@arguments Value $value:expr) => { [$crate::Argument::value(&$value)] };
    (@arguments In $array:expr) => { [$crate::Argument::Array($array.handle())] };
    (@arguments Out $array:expr) => { [$crate::Argument::Array($array.handle())] };
    (@arguments $kind:ident $compound:expr) => { $compound.arguments() };
}

pub(crate) use kernels;

//! A frame's clusters on their sensors' real places.

use itstrack_core::data::{Frame, SensorPoint};
use rayon::prelude::*;

/// x, y, z and alpha.
pub struct MovedColumns([Vec<f32>; 4]);

impl MovedColumns {
    /// The memory that they take.
    pub fn bytes(frame: Frame) -> u64 {
        (frame.x.len() * size_of::<SensorPoint>()) as u64
    }

    pub fn of(frame: Frame) -> MovedColumns {
        let [mut x, mut y, mut z, mut alpha] = [(); 4].map(|()| vec![0.0; frame.x.len()]);
        (&mut x, &mut y, &mut z, &mut alpha).into_par_iter().enumerate().for_each(
            |(row, (x, y, z, alpha))| {
                SensorPoint { x: *x, y: *y, z: *z, alpha: *alpha } = frame.point(row);
            },
        );
        alpha.truncate(frame.alpha.len());
        MovedColumns([x, y, z, alpha])
    }

    /// `frame` with these columns, and nothing left to move.
    pub fn in_place_of<'a>(&'a self, frame: Frame<'a>) -> Frame<'a> {
        let [x, y, z, alpha] = &self.0;
        Frame { x, y, z, alpha, movements: &[], ..frame }
    }
}

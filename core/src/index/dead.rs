//! Looking tracks up in the map of dead areas.

use crate::detector::{any_is_dead, dead_phi_bin, dead_z_bin};
use crate::index::{EventView, Patch, azimuth_steps};
use crate::propagation::Path;

/// Whether layer `index` is dead where `path` stands on it.
#[inline(always)]
pub fn is_dead_at(view: EventView, index: u32, path: Path) -> bool {
    if view.setup.dead_layers == 0 || (view.setup.dead_layers >> index) & 1 == 0 {
        return false;
    }
    let phi = dead_phi_bin(azimuth_steps(path.x + view.beam_x, path.y + view.beam_y));
    any_is_dead(view.dead_areas, index, dead_z_bin(view.layers[index as usize], path.z), phi, 1)
}

/// Whether layer `index` is dead anywhere in a patch.
#[inline(always)]
pub fn is_dead_within(view: EventView, index: u32, patch: Patch) -> bool {
    let layer = view.layers[index as usize];
    let count = dead_phi_bin(patch.phi_to.wrapping_sub(patch.phi_from)) + 2;
    for z_bin in dead_z_bin(layer, patch.z_from)..dead_z_bin(layer, patch.z_to) + 1 {
        if any_is_dead(view.dead_areas, index, z_bin, dead_phi_bin(patch.phi_from), count) {
            return true;
        }
    }
    false
}

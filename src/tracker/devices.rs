//! A tracker for every GPU of a machine.

use super::Tracker;
use super::fallback::Fallback;
use crate::backend::{Backend, kernels::KernelOptions};
use crate::base::error::{Error, Result};
use crate::settings::Settings;

impl Tracker {
    /// One for each GPU of `backend` that opens, and at least one; the others are warned of. `Auto` keeps to the
    /// first back end that has any, since a card may show under several.
    pub(crate) fn on_every_device(
        settings: Settings,
        backend: Backend,
        kernels: &KernelOptions,
    ) -> Result<Vec<Tracker>> {
        let is_auto = backend == Backend::Auto;
        let fallback = is_auto.then(Fallback::default);
        for real in Backend::REAL.into_iter().filter(|&real| is_auto || real == backend) {
            let (mut trackers, mut warnings) = (Vec::new(), Vec::new());
            for number in real.device_numbers(!is_auto) {
                match Tracker::with_kernels(settings.clone(), real, number, kernels) {
                    Ok(tracker) => trackers.push(Tracker { fallback: fallback.clone(), ..tracker }),
                    Err(error @ Error::Settings(_)) => return Err(error),
                    Err(error) => warnings.push(format!("{real} {number} is passed over: {error}")),
                }
            }
            if !trackers.is_empty() {
                trackers.iter_mut().for_each(|tracker| tracker.warnings.extend_from_slice(&warnings));
                return Ok(trackers);
            }
        }
        // This gives the CPU, or says why there is no device.
        Ok(vec![Tracker::with_kernels(settings, backend, 0, kernels)?])
    }
}

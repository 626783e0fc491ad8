//! Which compiled code a device can run.

use super::target::{Variant, architecture_of, source_digest};
use crate::store::{Bundle, CodeObject, Recipe};
use crate::{Api, DeviceInfo};

/// The code object that suits `device` best, or why none does.
pub(super) fn choose<'a>(
    bundle: &'a Bundle,
    device: &DeviceInfo,
    variant: &Variant,
) -> Result<&'a CodeObject, String> {
    let wanted = architecture_of(device);
    let (source, settings) = (source_digest(), variant.digest());
    let objection = |recipe: &Recipe| {
        let Recipe { architecture, driver, .. } = recipe;
        if recipe.source != source {
            let (theirs, ours) = (recipe.source.short(), source.short());
            Some(format!("its {architecture} is from other source ({theirs}) than this program's ({ours})"))
        } else if recipe.settings != settings {
            Some(format!(
                "its {architecture} was built with other --specialise settings or another block size"
            ))
        } else if device.api == Api::OpenCl && *driver != device.driver_version {
            Some(format!("its {architecture} is for driver {driver}, not {}", device.driver_version))
        } else {
            None
        }
    };
    let fitting = bundle.objects.iter().filter(|object| runs_on(&object.recipe.architecture, &wanted));
    let judged = fitting.map(|object| (objection(&object.recipe), object));
    match judged.min_by_key(|(objection, object)| (objection.is_some(), object.recipe.architecture != wanted))
    {
        Some((None, object)) => object.flaw().map_or(Ok(object), Err),
        Some((Some(objection), _)) => {
            Err(format!("{objection}; make it again with `itstrack kernels build`"))
        }
        None => {
            let held: Vec<_> =
                bundle.objects.iter().map(|object| object.recipe.architecture.as_str()).collect();
            Err(format!("it has no code for {wanted}, only for [{}]", held.join(", ")))
        }
    }
}

/// Whether code for the architecture `built` runs on a device of the architecture `found`.
pub(super) fn runs_on(built: &str, found: &str) -> bool {
    let capability = |name: &str| name.strip_prefix("sm_")?.parse::<u32>().ok();
    match (capability(built), capability(found)) {
        // NVIDIA's code runs on the later chips of its generation.
        (Some(built), Some(found)) => built / 10 == found / 10 && built <= found,
        // AMD's runs whatever the state of a feature, such as `xnack`, that it does not name.
        _ if built.starts_with("gfx") => built.split(':').all(|part| found.split(':').any(|has| has == part)),
        _ => built == found,
    }
}

#[cfg(test)]
mod tests {
    use super::runs_on;

    #[test]
    fn code_runs_where_its_vendor_says_that_it_does() {
        assert!(runs_on("gfx90a", "gfx90a:sramecc+:xnack-"));
        assert!(runs_on("gfx90a:xnack-", "gfx90a:sramecc+:xnack-"));
        assert!(!runs_on("gfx90a:xnack+", "gfx90a:sramecc+:xnack-"));
        assert!(!runs_on("gfx906", "gfx908:sramecc+:xnack-"));
        assert!(runs_on("sm_80", "sm_86"));
        assert!(!runs_on("sm_86", "sm_80"));
        assert!(!runs_on("sm_86", "sm_90"));
        assert!(!runs_on("opencl:one", "opencl:another"));
    }
}

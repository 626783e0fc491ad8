//! One suite for every back end.

mod faults;
mod limits;
mod pipeline;
mod primitives;
mod streams;
mod toy;

use itstrack_hip_host::store::Cache;
use itstrack_hip_host::supply::{Supply, Variant};
use itstrack_hip_host::{Api, Device, Module, Queue};
use itstrack_hip_kernels::Tuning;
use std::sync::{Arc, OnceLock};

/// A queue on the first device of `api`. The kernels are loaded once, into `module`, and share the command's cache.
fn queue(module: &OnceLock<Arc<Module>>, api: Api, retune: fn(Tuning) -> Tuning) -> Queue {
    let module = module.get_or_init(|| {
        let device = Device::open(api, 0).unwrap_or_else(|error| panic!("{error}"));
        let supply = Supply { cache: Cache::of_user(), ..Supply::default() };
        let loaded = supply.load(&device, &Variant::generic(retune(device.info().tuning)), &drop);
        Arc::new(loaded.unwrap_or_else(|error| panic!("{error}")).0)
    });
    Queue::new(module.clone()).unwrap()
}

/// Makes a module of tests, each of which calls the function of its name with a queue.
macro_rules! suite {
    ($name:ident, $needs:literal, $api:expr, $retune:expr, [$($file:ident::$test:ident),*]) => {
        mod $name {
            use super::*;

            static MODULE: OnceLock<Arc<Module>> = OnceLock::new();
            $(
                #[test]
                #[ignore = $needs]
                fn $test() {
                    $file::$test(queue(&MODULE, $api, $retune)).unwrap();
                }
            )*
        }
    };
    ($name:ident, $needs:literal, $api:expr, $retune:expr) => {
        suite!($name, $needs, $api, $retune, [
            pipeline::every_mode_and_detector_gives_the_cpus_bits,
            pipeline::every_setting_off_its_default_gives_the_cpus_bits,
            pipeline::dense_readout_frames_are_parted_as_on_the_cpu,
            pipeline::lists_that_start_at_one_element_grow_and_are_kept,
            pipeline::an_observer_sees_a_frame_once_however_often_it_is_redone,
            pipeline::the_finishing_loop_selects_what_the_rounds_would,
            pipeline::frames_of_any_size_may_follow_one_another,
            pipeline::counts_around_a_wavefront_give_the_cpus_bits,
            pipeline::cloned_streams_run_side_by_side_and_time_their_stages,
            pipeline::frames_that_take_turns_keep_their_bits_while_their_common_memory_grows,
            pipeline::a_stream_of_small_frames_is_outgrown_by_a_large_one,
            pipeline::one_graph_serves_frames_of_about_one_size,
            limits::a_frame_that_is_split_gives_the_cpus_bits,
            limits::a_search_far_larger_than_its_readout_frame_is_done_in_slices,
            limits::lists_of_one_element_grow_within_the_limit_as_the_driver_sees_it,
            limits::the_work_limit_truncates_where_the_cpus_does_to_the_unit,
            primitives::fill_sets_just_the_counted_words,
            primitives::scan_equals_running_sums,
            primitives::reduce_equals_the_sum,
            primitives::select_keeps_present_values_in_order,
            primitives::select_counts_what_does_not_fit,
            primitives::histogram_equals_plain_counting,
            primitives::segmented_sort_equals_sorting_each_segment,
            streams::arithmetic_is_the_hosts,
            streams::roots_one_place_off_are_corrected,
            streams::pinned_data_crosses_two_streams,
            streams::graphs_replay_where_they_exist,
            streams::each_launch_is_timed_on_request,
            streams::an_allocation_too_large_is_a_typed_error,
            streams::a_failed_compile_shows_its_log
        ]);
    };
}

suite!(opencl, "needs PoCL", Api::OpenCl, |tuning| tuning);
suite!(cuda_on_gpu, "needs an NVIDIA GPU", Api::Cuda, |tuning| tuning);
suite!(cuda_with_small_blocks_on_gpu, "needs an NVIDIA GPU", Api::Cuda, |tuning| Tuning {
    block: 96,
    look_back: false,
    ..tuning
});
suite!(
    cuda_with_least_blocks_on_gpu,
    "needs an NVIDIA GPU",
    Api::Cuda,
    |tuning| Tuning { block: 32, ..tuning },
    [pipeline::every_mode_and_detector_gives_the_cpus_bits]
);
suite!(
    cuda_with_largest_blocks_on_gpu,
    "needs an NVIDIA GPU",
    Api::Cuda,
    |tuning| Tuning { block: 1024, ..tuning },
    [pipeline::every_mode_and_detector_gives_the_cpus_bits]
);
suite!(hip_on_gpu, "needs an AMD GPU, or tools/amd-emulator", Api::Hip, |tuning| tuning);

// PoCL's blocks are threads of the operating system, so it can try the look-back that GPUs use.
suite!(
    opencl_looking_back,
    "needs PoCL",
    Api::OpenCl,
    |tuning| Tuning { block: 24, look_back: true, ..tuning },
    [
        primitives::scan_equals_running_sums,
        primitives::select_keeps_present_values_in_order,
        pipeline::every_mode_and_detector_gives_the_cpus_bits
    ]
);

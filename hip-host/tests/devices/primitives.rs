//! Each primitive against a plain version, with its count on the host and on the device.

use fastrand::Rng;
use itstrack_core::data::NONE;
use itstrack_core::index::SortItem;
use itstrack_hip_host::{Buffer, Queue, Result, primitives::*};
use itstrack_hip_kernels::Count;

/// Around a wavefront, and around a tile of each tuning.
const SIZES: [usize; 13] = [0, 1, 31, 33, 63, 65, 767, 768, 2047, 2048, 3072, 8191, 8192];
/// Every array is this much longer than its count, and holds `UNTOUCHED` there.
const SLACK: usize = 70;
const UNTOUCHED: u32 = 0xdead_beef;

fn for_each_count(queue: &Queue, mut check: impl FnMut(usize, Count, &mut Rng) -> Result<()>) -> Result<()> {
    let mut sizes = Rng::with_seed(3);
    let random_sizes = (7..17).map(|bits| sizes.usize(1 << bits..2 << bits));
    // More than one grid takes at once. The emulator's grids are small, and it is slow.
    let large = if queue.device().info().name.starts_with("Emulated") { 150_017 } else { 3_000_017 };
    for size in SIZES.into_iter().chain([large]).chain(random_sizes) {
        let rng = &mut Rng::with_seed(size as u64);
        let counts = &queue.stream().buffer_from(&[size as u32 + 9, size as u32])?;
        check(size, Count::Host(size as u32), rng)?;
        check(size, Count::Device { counts, slot: 1, limit: (size + SLACK - 1) as u32 }, rng)?;
        if size < 100 {
            check(size, Count::Device { counts, slot: 0, limit: size as u32 }, rng)?;
        }
    }
    Ok(())
}

fn random<T>(size: usize, draw: impl FnMut() -> T) -> Vec<T> {
    std::iter::repeat_with(draw).take(size).collect()
}

fn with_slack(values: &[u32]) -> Vec<u32> {
    [values, &[UNTOUCHED; SLACK]].concat()
}

fn upload(queue: &Queue, values: &[u32]) -> Result<Buffer<u32>> {
    queue.stream().buffer_from(&with_slack(values))
}

fn untouched(queue: &Queue, size: usize) -> Result<Buffer<u32>> {
    upload(queue, &vec![UNTOUCHED; size])
}

#[track_caller]
fn assert_holds(queue: &Queue, buffer: &Buffer<u32>, expected: &[u32]) {
    let (size, expected) = (expected.len(), with_slack(expected));
    let found = queue.stream().read(buffer, expected.len()).unwrap();
    if let Some(i) = (0..found.len()).find(|&i| found[i] != expected[i]) {
        panic!("element {i} of {size} is {}, not {}", found[i], expected[i]);
    }
}

/// Filled with rubbish, as an earlier use would leave it.
fn scratch(queue: &Queue, len: usize) -> Result<Buffer<u64>> {
    queue.stream().buffer_from(&vec![0x2_0000_0007; len])
}

pub fn fill_sets_just_the_counted_words(queue: Queue) -> Result<()> {
    for_each_count(&queue, |size, count, _| {
        let target = untouched(&queue, size)?;
        fill(&queue, &target, count, 7)?;
        assert_holds(&queue, &target, &vec![7; size]);
        Ok(())
    })
}

pub fn scan_equals_running_sums(queue: Queue) -> Result<()> {
    for_each_count(&queue, |size, count, rng| {
        let values = random(size, || rng.u32(..));
        let mut expected = vec![0u32];
        for (i, &value) in values.iter().enumerate() {
            expected.push(expected[i].wrapping_add(value));
        }
        let scratch = scratch(&queue, scan_scratch_len(queue.tuning(), count.limit()))?;
        let input = upload(&queue, &[&values[..], &[UNTOUCHED]].concat())?;
        for output in [&untouched(&queue, size + 1)?, &input] {
            exclusive_scan(&queue, &scratch, &input, count, output)?;
            assert_holds(&queue, output, &expected);
        }
        Ok(())
    })
}

pub fn reduce_equals_the_sum(queue: Queue) -> Result<()> {
    for_each_count(&queue, |size, count, rng| {
        let values = random(size, || rng.u32(..));
        let (input, total) = (upload(&queue, &values)?, scratch(&queue, 1)?);
        reduce(&queue, &input, count, &total)?;
        assert_eq!(
            queue.stream().read(&total, 1)?,
            [values.iter().map(|&value| u64::from(value)).sum::<u64>()]
        );
        Ok(())
    })
}

pub fn select_keeps_present_values_in_order(queue: Queue) -> Result<()> {
    for_each_count(&queue, |size, count, rng| {
        let values = random(size, || if rng.bool() { NONE } else { rng.u32(..NONE) });
        let expected: Vec<_> = values.iter().copied().filter(|&value| value != NONE).collect();
        let scratch = scratch(&queue, scan_scratch_len(queue.tuning(), count.limit()))?;
        let (input, output) = (upload(&queue, &values)?, untouched(&queue, expected.len())?);
        let counts = untouched(&queue, 2)?;
        select(&queue, &scratch, &input, count, Selected { values: &output, counts: &counts, slot: 1 })?;
        assert_holds(&queue, &output, &expected);
        assert_holds(&queue, &counts, &[UNTOUCHED, expected.len() as u32]);
        Ok(())
    })
}

pub fn select_counts_what_does_not_fit(queue: Queue) -> Result<()> {
    let values: Vec<u32> = (0..100_000).collect();
    let scratch = scratch(&queue, scan_scratch_len(queue.tuning(), 100_000))?;
    let (input, counts) = (upload(&queue, &values)?, untouched(&queue, 1)?);
    let output = Buffer::new(queue.device(), 3)?;
    let kept = Selected { values: &output, counts: &counts, slot: 0 };
    select(&queue, &scratch, &input, Count::Host(100_000), kept)?;
    assert_eq!(queue.stream().read(&output, 3)?, [0, 1, 2]);
    assert_holds(&queue, &counts, &[100_000]);
    Ok(())
}

pub fn histogram_equals_plain_counting(queue: Queue) -> Result<()> {
    for_each_count(&queue, |size, count, rng| {
        let bin_count = size as u32 / 2 + 1;
        // One crowded bin, and keys that are just and far beyond the last.
        let keys = random(size, || [0, NONE, rng.u32(..=bin_count)][rng.usize(..20).min(2)]);
        let mut expected = vec![0; bin_count as usize];
        keys.iter().filter(|&&key| key < bin_count).for_each(|&key| expected[key as usize] += 1);

        let (input, arrivals) = (upload(&queue, &keys)?, untouched(&queue, size)?);
        let sizes = untouched(&queue, bin_count as usize)?;
        let bins = Bins { count: Count::Host(bin_count), sizes: &sizes, arrivals: None };
        for bins in [bins, Bins { arrivals: Some(&arrivals), ..bins }] {
            histogram(&queue, &input, count, bins)?;
            assert_holds(&queue, &sizes, &expected);
        }

        let mut taken: Vec<_> = expected.iter().map(|&size| vec![false; size as usize]).collect();
        for (&key, arrival) in keys.iter().zip(queue.stream().read(&arrivals, size)?) {
            match taken.get_mut(key as usize) {
                Some(bin) => assert!(!std::mem::replace(&mut bin[arrival as usize], true)),
                None => assert_eq!(arrival, UNTOUCHED),
            }
        }
        Ok(())
    })
}

pub fn segmented_sort_equals_sorting_each_segment(queue: Queue) -> Result<()> {
    // As many segments as the count says: mostly tiny, with one of each length where the method changes.
    const LONG: [u32; 13] = [16, 17, 31, 33, 63, 64, 65, 128, 129, 256, 257, 1025, 100_000];
    for_each_count(&queue, |segments, count, rng| {
        let mut starts = vec![0];
        for i in 0..segments {
            let long = LONG.get(i).filter(|&&length| length < 100_000 || segments > 100_000);
            starts.push(starts[i] + long.copied().unwrap_or([0, 0, 0, 1, 1, 2, 4][rng.usize(..7)]));
        }
        let size = starts[segments] as usize;
        // Few distinct keys, second keys and values, so that each has ties to break.
        let item =
            |_| SortItem { key: rng.u64(..3) << 62 | rng.u64(..3), tie: rng.u32(..3), value: rng.u32(..500) };
        let mut expected: Vec<_> = (0..size).map(item).collect();
        let items = queue.stream().buffer_from(&expected)?;
        starts.windows(2).for_each(|ends| expected[ends[0] as usize..ends[1] as usize].sort_unstable());

        let untouched = SortItem { key: 0, tie: UNTOUCHED, value: UNTOUCHED };
        expected.extend([untouched; SLACK]);
        let sorted = queue.stream().buffer_from(&vec![untouched; expected.len()])?;
        let segments = Segments { count, starts: &upload(&queue, &starts)? };
        segmented_sort(&queue, &scratch(&queue, sort_scratch_len(size))?, segments, &items, &sorted)?;
        assert!(queue.stream().read(&sorted, expected.len())? == expected);
        Ok(())
    })
}

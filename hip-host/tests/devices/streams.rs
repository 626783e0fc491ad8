//! Streams, events, graphs, memory and arithmetic.

use itstrack_hip_host::{
    Api, Buffer, Device, Error, Event, HostBuffer, Module, Queue, Result, Stream, devices, primitives,
    probe_arithmetic,
};
use itstrack_hip_kernels::{Argument, Count, DeviceArray, prelude};

fn compile(queue: &Queue, name: &str, text: &str) -> Result<Module> {
    Module::compile(queue.device(), queue.tuning(), &(prelude(queue.tuning()) + text), [name])
}

pub fn arithmetic_is_the_hosts(queue: Queue) -> Result<()> {
    probe_arithmetic(&queue)
}

/// The correction that AMD's square root needs, tried wherever there is a device.
pub fn roots_one_place_off_are_corrected(queue: Queue) -> Result<()> {
    const KERNEL: &str = "ENTRY correct(GLOBAL const f32* squares, GLOBAL f32* roots, u32 count) {
        FOR_EACH_THREAD(i, count) roots[i] = nearest_root(squares[i], roots[i]);
    }";
    let mut squares: Vec<_> = (0x0f80_0000..0x7f80_0000).step_by(2999).map(f32::from_bits).collect();
    squares.extend([1.0, 4.0f32].iter().flat_map(|&x| [x.next_down(), x, x.next_up()]).flat_map(|x| [x; 3]));
    let off = |(i, x): (usize, &f32)| [x.sqrt().next_down(), x.sqrt(), x.sqrt().next_up()][i % 3];
    let mut guesses: Vec<_> = squares.iter().enumerate().map(off).collect();
    squares.extend([0.0, f32::INFINITY]);
    guesses.extend([0.0, f32::INFINITY]);

    let (stream, count) = (queue.stream(), squares.len() as u32);
    let (input, roots) = (stream.buffer_from(&squares)?, stream.buffer_from(&guesses)?);
    let arguments =
        [Argument::Array(input.handle()), Argument::Array(roots.handle()), Argument::value(&count)];
    let module = compile(&queue, "correct", KERNEL)?;
    module.launch(stream, "correct", 8, &arguments)?;
    for (square, root) in squares.iter().zip(stream.read(&roots, squares.len())?) {
        assert_eq!(root, square.sqrt(), "of {square}");
    }
    Ok(())
}

pub fn pinned_data_crosses_two_streams(queue: Queue) -> Result<()> {
    const LEN: usize = 1_000_000;
    let (device, first) = (queue.device(), queue.stream());
    let (mut sent, mut received) = (HostBuffer::pinned(device, LEN)?, HostBuffer::pinned(device, LEN)?);
    assert!(sent.is_pinned() && sent.iter().all(|&value| value == 0u32));
    sent.iter_mut().zip(0..).for_each(|(value, i)| *value = i);

    let (here, there) = (Buffer::new(device, LEN)?, Buffer::new(device, LEN)?);
    let (second, started, uploaded) = (Stream::new(device)?, Event::new(device)?, Event::new(device)?);
    first.with_copies(|copies| {
        first.record(&started)?;
        copies.upload(&sent, &here)?;
        first.record(&uploaded)?;
        second.wait_for(&uploaded)?;
        second.copy(&here, &there, LEN)?;
        second.with_copies(|copies| copies.download(&there, &mut received))
    })?;
    assert!(received == sent);
    uploaded.synchronise()?;
    assert!(uploaded.milliseconds_since(&started)? > 0.0);
    Ok(())
}

pub fn graphs_replay_where_they_exist(queue: Queue) -> Result<()> {
    let stream = queue.stream();
    let values = stream.buffer_from(&[1, 1, 1, 1, 0])?;
    let scratch = Buffer::new(queue.device(), primitives::scan_scratch_len(queue.tuning(), 4))?;
    let graph =
        stream.capture(|| primitives::exclusive_scan(&queue, &scratch, &values, Count::Host(4), &values));
    assert_eq!(stream.read(&values, 5)?, [1, 1, 1, 1, 0]);
    if !queue.device().has_graphs() {
        assert!(matches!(graph, Err(Error::Unsupported(_))));
        return Ok(());
    }
    let graph = graph?;
    stream.replay(&graph)?;
    stream.replay(&graph)?;
    assert_eq!(stream.read(&values, 5)?, [0, 0, 1, 3, 6]);
    Ok(())
}

pub fn each_launch_is_timed_on_request(mut queue: Queue) -> Result<()> {
    let (values, total) = (queue.stream().buffer_from(&[1; 100_000])?, Buffer::new(queue.device(), 1)?);
    for (on, expected) in [(true, &["fill", "reduce"][..]), (false, &[])] {
        queue.time_kernels(on);
        primitives::reduce(&queue, &values, Count::Host(100_000), &total)?;
        queue.stream().synchronise()?;
        let (names, times): (Vec<_>, Vec<_>) = queue.take_kernel_times()?.into_iter().unzip();
        assert_eq!(names, expected);
        assert!(times.iter().all(|&milliseconds| milliseconds > 0.0));
    }
    Ok(())
}

pub fn an_allocation_too_large_is_a_typed_error(queue: Queue) -> Result<()> {
    let refused = Buffer::<u64>::new(queue.device(), 1 << 42).err();
    assert!(matches!(refused, Some(Error::OutOfMemory { bytes, .. }) if bytes == 1 << 45), "{refused:?}");
    probe_arithmetic(&queue)
}

pub fn a_failed_compile_shows_its_log(queue: Queue) -> Result<()> {
    let failure = compile(&queue, "broken", "ENTRY broken() { no_such_name = 1; }").err();
    assert!(
        matches!(&failure, Some(Error::Compilation { log, .. }) if log.contains("no_such_name")),
        "{failure:?}"
    );
    Ok(())
}

#[test]
fn a_device_that_is_not_there_is_refused_with_a_reason() {
    for api in Api::ALL {
        let refusal = Device::open(api, 999).err().expect("no machine has so many").to_string();
        assert!(refusal.starts_with(&format!("{api} is not available: ")), "{refusal}");
        match devices(api) {
            Ok(_) => assert!(refusal.contains("there is no device 999"), "{refusal}"),
            Err(absence) => assert_eq!(refusal, absence.to_string()),
        }
    }
}

#[test]
#[ignore = "needs PoCL and Debian's hiprtc"]
fn hiprtc_is_refused_once_it_would_abort_the_process() {
    devices(Api::OpenCl).unwrap();
    let refusal = itstrack_hip_host::Compiler::get(Api::Hip).unwrap().compile("", "gfx906").unwrap_err();
    assert!(refusal.to_string().contains("cannot share a process"), "{refusal}");
}

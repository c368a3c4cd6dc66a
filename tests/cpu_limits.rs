//! What the CPU back end takes of the process: stacks, mappings and the thread pool.

use std::hint::black_box;
use std::process::{Command, Output};
use std::{env, thread};

use rayon::prelude::*;
use warpvec::{Code, Device, DevicePacked, DeviceVec, Kernels, Result, Shape, over};
use warpvec_gpu::prelude::*;

#[kernel]
fn fill_a_large_list(block: Block, lens: Stage<usize>) {
    let mut list = InlineVec::<u64, 25_000>::new();
    while black_box(&mut list).push(1).is_ok() {}
    lens.push(block.reduce(list.len(), usize::max));
}

type Large = [u64; 8192];

#[kernel]
fn keep_large_items(input: Items<Large>, output: Tiles<Large>) {
    output.filter(&input, |item| item[0] == 1);
}

#[test]
fn large_values_fit_the_stack() -> Result<()> {
    for device in [Device::cpu(), Device::cpu_seeded(1)] {
        let kernels = Kernels::load_in(Code::CPU_ONLY, &device)?;
        let mut lens = DeviceVec::with_capacity_in(4, &device)?;
        kernels.launch(fill_a_large_list, Shape::new(2, 2), (&mut lens,))?;
        assert_eq!(lens.to_vec()?, [25_000; 4]);

        let input = DeviceVec::from_slice_in(&Vec::from_iter((0..3).map(|n| [n; 8192])), &device)?;
        let mut output = DeviceVec::with_capacity_in(3, &device)?;
        kernels.launch(keep_large_items, over(&input), (&input, &mut output))?;
        assert!(output.to_vec()?[..] == [[1; 8192]]);
    }
    Ok(())
}

/// Takes that many mebibytes of stack.
#[inline(never)]
fn descend(mebibytes: u32) -> u32 {
    let mut frame = [1_u8; 1 << 20];
    black_box(&mut frame);
    if mebibytes > 1 { descend(mebibytes - 1) + u32::from(black_box(&frame)[0]) } else { 1 }
}

#[kernel]
fn descend_alone(depths: Stage<u32>) {
    depths.push(descend(100));
}

#[kernel]
fn descend_in_a_block(block: Block, depths: Stage<u32>) {
    depths.push(block.reduce(descend(100), u32::max));
}

/// Runs the current test in a child, which launches that kernel with stacks of that size.
fn child(kernel: &str, mebibytes: &str) -> Output {
    Command::new(env::current_exe().unwrap())
        .args([thread::current().name().unwrap(), "--exact", "--nocapture"])
        .envs([("KERNEL", kernel), ("WARPVEC_STACK_MIB", mebibytes)])
        .output()
        .unwrap()
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux names the stack")]
fn a_stack_that_overflows_says_how_to_enlarge_it() -> Result<()> {
    if let Ok(kernel) = env::var("KERNEL") {
        let kernels = Kernels::load_in(Code::CPU_ONLY, &Device::cpu())?;
        let (shape, mut depths) =
            (Shape::new(1, 2), DeviceVec::with_capacity_in(2, &Device::cpu())?);
        match &*kernel {
            "alone" => kernels.launch(descend_alone, shape, (&mut depths,))?,
            _ => kernels.launch(descend_in_a_block, shape, (&mut depths,))?,
        }
        assert_eq!(depths.to_vec()?, [100; 2]);
        return Ok(());
    }
    for kernel in ["alone", "block"] {
        for (mebibytes, words) in
            [("8", "overflowed its stack. Set WARPVEC_STACK_MIB"), ("8M", "must be a number")]
        {
            let Output { status, stderr, .. } = child(kernel, mebibytes);
            let stderr = String::from_utf8_lossy(&stderr);
            assert!(!status.success() && stderr.contains(words), "{kernel}: {status}, {stderr}");
        }
        let output = child(kernel, "400");
        assert!(String::from_utf8_lossy(&output.stdout).contains(" 1 passed"), "{output:?}");
    }
    Ok(())
}

warpvec_gpu::row_kernels!(NumberRows: u32);

fn group(kernels: &Kernels, pairs: u32) -> Result<()> {
    let device = kernels.device();
    let input =
        DeviceVec::from_slice_in(&Vec::from_iter((0..pairs).rev().map(|n| (n % 3, n))), &device)?;
    let mut rows = DevicePacked::with_rows_in(3, &device)?;
    kernels.group_sorted(NumberRows, &input, &mut rows)?;
    assert_eq!(rows.read_row(1)?, Vec::from_iter((1..pairs).step_by(3)));
    Ok(())
}

#[kernel]
fn meet(block: Block, count: Atomics<u32>) {
    block.sync();
    count[0].fetch_add(1);
}

#[test]
fn many_host_threads_share_the_stacks_and_give_them_back() -> Result<()> {
    let work = |seed| {
        let kernels = Kernels::load_in(Code::CPU_ONLY, &Device::cpu_seeded(seed))?;
        let mut count = DeviceVec::from_slice_in(&[0], &kernels.device())?;
        // These alone would take 98,304 stacks.
        kernels.launch(meet, Shape::new(3, 1024), (&mut count,))?;
        assert_eq!(count.to_vec()?, [3072]);
        group(&kernels, 300)
    };
    thread::scope(|scope| {
        let threads = Vec::from_iter((0..32).map(|seed| scope.spawn(move || work(seed))));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })?;
    if let Ok(mappings) = std::fs::read_to_string("/proc/self/maps") {
        assert!(mappings.lines().count() < 25_000);
    }
    Ok(())
}

#[test]
fn scratch_can_be_released_inside_a_thread_pool() -> Result<()> {
    let kernels = Kernels::load_in(Code::CPU_ONLY, &Device::cpu())?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(8).build().unwrap();
    pool.install(|| {
        (0..64).into_par_iter().with_max_len(1).try_for_each(|job| {
            group(&kernels, if job % 8 == 0 { 40_000 } else { 10 })?;
            kernels.stream().release_scratch();
            Ok(())
        })
    })
}

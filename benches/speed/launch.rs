//! The cost of a small launch, beside a bare memset and `cust::launch!`.

use std::sync::Arc;

use anyhow::{Result, ensure};
use bench_kernels::timed::push_indices;
use cust::prelude::*;
use warpvec::{DeviceVec, Kernels, over};

use crate::bench::Bench;

const ITEMS: u32 = 1000;
const ROUNDS: usize = 10_000;
const RECORDED_ROUNDS: usize = 100;

/// `if (i < count) items[atomicAdd(len, 1)] = i`, with no check of the capacity.
const BARE_PUSH: &str = "
    .version 6.3
    .target sm_75
    .address_size 64
    .visible .entry push(.param .u32 count, .param .u64 len, .param .u64 items) {
        .reg .pred past;
        .reg .b32 i, block, width, limit, slot;
        .reg .b64 counter, at;
        mov.u32 i, %tid.x;
        mov.u32 block, %ctaid.x;
        mov.u32 width, %ntid.x;
        mad.lo.u32 i, block, width, i;
        ld.param.u32 limit, [count];
        setp.ge.u32 past, i, limit;
        @past ret;
        ld.param.u64 counter, [len];
        ld.param.u64 at, [items];
        atom.global.add.u32 slot, [counter], 1;
        mad.wide.u32 at, slot, 4, at;
        st.global.u32 [at], i;
        ret;
    }";

fn holds_each_index(mut items: Vec<u32>) -> bool {
    items.sort_unstable();
    items.into_iter().eq(0..ITEMS)
}

fn rounds(kernels: &Kernels, output: &mut DeviceVec<u32>, count: usize) -> warpvec::Result<()> {
    (0..count).try_for_each(|_| {
        output.clear()?;
        kernels.launch(push_indices, over(ITEMS as usize), (ITEMS as usize, &mut *output))
    })
}

pub fn run(bench: &Bench) -> Result<()> {
    let device = bench.kernels.device();
    let Some(ordinal) =
        device.to_string().strip_prefix("cuda:").map(str::parse).filter(|_| bench.wants("launch"))
    else {
        return Ok(());
    };

    let safe = || -> Result<_> {
        let mut output = DeviceVec::with_capacity(ITEMS as usize)?;
        let time = bench.time(|| rounds(&bench.kernels, &mut output, ROUNDS))?;
        ensure!(holds_each_index(output.to_vec()?), "launch, safe: the items are wrong");
        Ok(time)
    };
    for (name, recorded) in [("replay", RECORDED_ROUNDS), ("replay-each", 1)] {
        let mut output = DeviceVec::with_capacity(ITEMS as usize)?;
        let recording = bench.kernels.record(|kernels, output| rounds(kernels, output, recorded));
        let time = bench
            .time(|| (0..ROUNDS / recorded).try_for_each(|_| recording.replay(&mut output)))?;
        ensure!(holds_each_index(output.to_vec()?), "launch, {name}: the items are wrong");
        bench.report("launch", name, time);
    }

    // warpvec makes its context current for each call, unless it already is, as it must be for `cust`.
    bench.report("launch", "safe", safe()?);
    let _context = Context::new(Device::get_device(ordinal?)?)?;
    bench.report("launch", "safe-in-context", safe()?);

    let (module, stream) = (
        Module::from_ptx(BARE_PUSH, &[])?,
        Arc::new(Stream::new(StreamFlags::NON_BLOCKING, None)?),
    );
    let push = module.get_function("push")?;
    let (mut len, items) =
        (DeviceBuffer::<u32>::zeroed(1)?, DeviceBuffer::<u32>::zeroed(ITEMS as usize)?);
    let (timer, stream) = (warpvec::Stream::from_cust(stream.clone(), &device)?, &*stream);
    let bare = crate::bench::median(|| {
        let mut result = Ok(());
        let time = timer.time(|| {
            // SAFETY: the arguments are the kernel's, there is room for each item, and the timer
            // waits for the stream.
            result = (0..ROUNDS).try_for_each(|_| unsafe {
                len.set_8_async(0, stream)?;
                launch!(push<<<ITEMS.div_ceil(256), 256, 0, stream>>>(ITEMS, len.as_device_ptr(), items.as_device_ptr()))
            });
            Ok(())
        })?;
        Ok(result.map(|()| time)?)
    })?;
    ensure!(holds_each_index(items.as_host_vec()?), "launch, cust: the items are wrong");

    bench.report("launch", "cust", bare);
    Ok(())
}

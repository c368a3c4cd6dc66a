//! Many threads changing the same numbers.

use warpvec_gpu::Number;
use warpvec_gpu::prelude::*;

/// Applies each operation to a number of its own: add, min, max, swap and compare-exchange.
#[kernel(instances(<u32>, <i32>, <f32>, <u64>, <i64>, <f64>, <usize>))]
pub fn contend<T: Number>(
    values: ItemsMut<T>,
    expected: T,
    numbers: Atomics<T>,
    exchanged: Pusher<T>,
) {
    for (_, value) in values {
        numbers[0].fetch_add(*value);
        numbers[1].fetch_min(*value);
        numbers[2].fetch_max(*value);
        if numbers[4].compare_exchange(expected, *value).is_ok() {
            let _ = exchanged.push(*value);
        }
        *value = numbers[3].swap(*value);
    }
}

#[kernel]
pub fn take_tickets(tickets: ItemsMut<u32>, counter: Atomics<u32>) {
    for (_, ticket) in tickets {
        *ticket = counter[0].fetch_add(1);
    }
}

#[kernel]
pub fn take_tickets_by_exchange(tickets: ItemsMut<u32>, counter: Atomics<u32>) {
    for (_, ticket) in tickets {
        *ticket = counter[0].load();
        while let Err(seen) = counter[0].compare_exchange(*ticket, *ticket + 1) {
            *ticket = seen;
        }
    }
}

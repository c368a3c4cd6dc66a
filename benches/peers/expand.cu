// Push a varying number of outputs for each input.

#include <cub/agent/single_pass_scan_operators.cuh>
#include <cub/block/block_scan.cuh>

#include "append.cuh"
#include "cases.cuh"
#include "timing.cuh"

namespace {

// Half of the items push nothing, and the rest 0 to 3.
struct LightFanOut {
    static constexpr u32 MOST = 3;
    __host__ __device__ u32 operator()(u32 item) const { return (item & 4) ? (item & 3) : 0; }
};

struct HeavyFanOut {
    static constexpr u32 MOST = 15;
    __host__ __device__ u32 operator()(u32 item) const { return item & 15; }
};

template <class FanOut>
__global__ void expand_atomic(const u32* __restrict__ input, u32 size, Appender out) {
    const u32 i = thread_index();
    if (i >= size) return;
    const u32 item = input[i];
    const u32 pushes = FanOut{}(item);
    for (u32 k = 0; k < pushes; ++k) out.push(item + k);
}

// The inputs of one block, and the room for their outputs in shared memory. That room is a little
// over the mean: enough for the worst case would leave fewer blocks resident.
template <class FanOut>
struct Tile;

template <>
struct Tile<LightFanOut> {
    static constexpr u32 PER_THREAD = 16;
    static constexpr u32 STAGE = 4096;
};

template <>
struct Tile<HeavyFanOut> {
    static constexpr u32 PER_THREAD = 4;
    static constexpr u32 STAGE = 8192;
};

template <class FanOut>
constexpr u32 TILE_INPUTS = Tile<FanOut>::PER_THREAD * BLOCK_THREADS;

constexpr u32 WARP_THREADS = 32;

// The two ways for a tile to take `total` slots of the output. All of a block's first warp calls
// `reserve`, and thread 0 is given the first slot.

struct InAnyOrder {
    __device__ u32 reserve(u32 total, u32* count) const {
        return threadIdx.x == 0 ? atomicAdd(count, total) : 0;
    }
};

// Decoupled look-back: a tile publishes its total, and adds up those of the tiles before it.
struct InInputOrder {
    using States = cub::ScanTileState<u32>;
    using LookBack = cub::TilePrefixCallbackOp<u32, cuda::std::plus<u32>, States>;

    States states;

    __device__ u32 reserve(u32 total, u32* count) {
        __shared__ LookBack::TempStorage storage;
        u32 first_slot = 0;
        if (blockIdx.x > 0) {
            first_slot = LookBack(states, storage, cuda::std::plus<u32>{})(total);
        } else if (threadIdx.x == 0) {
            states.SetInclusive(0, total);
        }
        if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) *count = first_slot + total;
        return first_slot;
    }
};

__global__ void reset_states(InInputOrder::States states, int tiles) {
    states.InitializeStatus(tiles);
}

// A thread's items are neighbours, so that the order of the threads is that of the input.
template <u32 SIZE>
__device__ void load_items(const u32* input, u32 (&items)[SIZE]) {
    static_assert(SIZE % 4 == 0, "the items are read four at a time");
    const auto* quads = reinterpret_cast<const uint4*>(input + std::size_t{thread_index()} * SIZE);
#pragma unroll
    for (u32 i = 0; i < SIZE; i += 4) {
        const uint4 quad = __ldg(quads + i / 4);
        items[i] = quad.x;
        items[i + 1] = quad.y;
        items[i + 2] = quad.z;
        items[i + 3] = quad.w;
    }
}

template <class FanOut, u32 SIZE>
__device__ void write_outputs(const u32 (&items)[SIZE], u32* slots) {
#pragma unroll
    for (u32 i = 0; i < SIZE; ++i) {
        const u32 pushes = FanOut{}(items[i]);
        // A fixed bound turns the loop into predicated stores, so the lanes stay together.
#pragma unroll
        for (u32 k = 0; k < FanOut::MOST; ++k) {
            if (k < pushes) slots[k] = items[i] + k;
        }
        slots += pushes;
    }
}

// A scan of the counts gives each thread its place in the stage, so no push needs an atomic. The
// rare tile that outgrows the stage writes straight to its slots of the output.
template <class FanOut, class Order>
__global__ void __launch_bounds__(BLOCK_THREADS)
    expand_tile(const u32* __restrict__ input, Order order, Appender out) {
    using Scan = cub::BlockScan<u32, BLOCK_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ Scan::TempStorage scan_storage;
    __shared__ u32 stage[Tile<FanOut>::STAGE], first_slot;

    u32 items[Tile<FanOut>::PER_THREAD];
    load_items(input, items);
    u32 pushes = 0, pushes_before, total;
    for (const u32 item : items) pushes += FanOut{}(item);
    Scan(scan_storage).ExclusiveSum(pushes, pushes_before, total);

    // The other warps fill the stage while the first waits for the tile's slots.
    if (threadIdx.x < WARP_THREADS) {
        const u32 reserved = order.reserve(total, out.count);
        if (threadIdx.x == 0) first_slot = reserved;
    }
    const bool fits = total <= Tile<FanOut>::STAGE;
    if (fits) write_outputs<FanOut>(items, stage + pushes_before);
    __syncthreads();

    if (first_slot + total > out.capacity) return;
    u32* const slots = out.items + first_slot;
    if (!fits) return write_outputs<FanOut>(items, slots + pushes_before);
    // Starting early by `skew` aligns each warp's store with a cache line.
    const u32 skew = first_slot % WARP_THREADS;
    for (u32 i = threadIdx.x; i < skew + total; i += BLOCK_THREADS) {
        if (i >= skew) slots[i - skew] = stage[i - skew];
    }
}

// Pushes as a `Stage` does, with no count known beforehand: an atomic in shared memory gives each push
// its place. One that finds the stage full goes straight to the output.
template <class FanOut>
__global__ void __launch_bounds__(BLOCK_THREADS)
    expand_staged(const u32* __restrict__ input, Appender out) {
    __shared__ u32 stage[Tile<FanOut>::STAGE], pushed, first_slot;
    if (threadIdx.x == 0) pushed = 0;
    u32 items[Tile<FanOut>::PER_THREAD];
    load_items(input, items);
    __syncthreads();

    for (const u32 item : items) {
        for (u32 k = 0, pushes = FanOut{}(item); k < pushes; ++k) {
            const u32 place = atomicAdd(&pushed, 1);
            if (place < Tile<FanOut>::STAGE) {
                stage[place] = item + k;
            } else {
                out.push(item + k);
            }
        }
    }
    __syncthreads();
    const u32 total = min(pushed, Tile<FanOut>::STAGE);
    if (threadIdx.x == 0) first_slot = atomicAdd(out.count, total);
    __syncthreads();
    if (first_slot + total > out.capacity) return;
    for (u32 i = threadIdx.x; i < total; i += BLOCK_THREADS) out.items[first_slot + i] = stage[i];
}

template <class FanOut>
struct Expanded {
    const u32* input;
    u32 size;

    __host__ __device__ u32 count(u64 i) const { return FanOut{}(input[i]); }
    __host__ __device__ u32 item(u64 i, u32 k) const { return input[i] + k; }
};

template <class FanOut>
void run_atomic(const char* name, Expanded<FanOut> source) {
    Output<u32> out(expected_digest(source));
    const u32 blocks = blocks_for(source.size);
    const float ms = median_ms([&] {
        const Appender appender = out.restart();
        expand_atomic<FanOut><<<blocks, BLOCK_THREADS>>>(source.input, source.size, appender);
    });
    out.check("cuda-atomic");
    report(name, "cuda-atomic", ms);
}

template <class FanOut>
void run_staged(const char* name, Expanded<FanOut> source) {
    Output<u32> out(expected_digest(source));
    const u32 tiles = source.size / TILE_INPUTS<FanOut>;
    const float ms = median_ms([&] {
        const Appender appender = out.restart();
        expand_staged<FanOut><<<tiles, BLOCK_THREADS>>>(source.input, appender);
    });
    out.check("cuda-staged");
    report(name, "cuda-staged", ms);
}

template <class FanOut>
void run_tile(const char* name, Expanded<FanOut> source) {
    Output<u32> out(expected_digest(source));
    const u32 tiles = source.size / TILE_INPUTS<FanOut>;
    const float ms = median_ms([&] {
        const Appender appender = out.restart();
        expand_tile<FanOut><<<tiles, BLOCK_THREADS>>>(source.input, InAnyOrder{}, appender);
    });
    out.check("cuda-tile");
    report(name, "cuda-tile", ms);
}

template <class FanOut>
void run_scan(const char* name, Expanded<FanOut> source) {
    Output<u32> out(expected_digest(source));
    const u32 tiles = source.size / TILE_INPUTS<FanOut>;
    std::size_t bytes = 0;
    CUDA_CHECK(InInputOrder::States::AllocationSize(tiles, bytes));
    DeviceVector<char> scratch(bytes);
    InInputOrder order;
    CUDA_CHECK(order.states.Init(tiles, raw(scratch), bytes));

    const float ms = median_ms([&] {
        const Appender appender = out.restart();
        reset_states<<<blocks_for(tiles), BLOCK_THREADS>>>(order.states, tiles);
        expand_tile<FanOut><<<tiles, BLOCK_THREADS>>>(source.input, order, appender);
    });
    out.check("cuda-scan");
    out.check_order("cuda-scan", source);
    report(name, "cuda-scan", ms);
}

template <class FanOut, u32 SIZE>
void run_random(const char* name) {
    static_assert(SIZE % TILE_INPUTS<FanOut> == 0, "the kernels read whole tiles");
    const auto input = generate(SIZE, Random{});
    const Expanded<FanOut> source{raw(input), SIZE};
    run_atomic(name, source);
    run_staged(name, source);
    run_tile(name, source);
    run_scan(name, source);
}

}  // namespace

std::vector<Case> expand_cases() {
    return {
        {"expand", run_random<LightFanOut, 1u << 28>},
        {"expand-heavy", run_random<HeavyFanOut, 1u << 26>},
    };
}

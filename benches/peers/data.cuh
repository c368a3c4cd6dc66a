// Benchmark inputs. Each item is a function of its index alone, so the Rust benchmark makes the
// same inputs without sharing a file or a generator's state.
#pragma once

#include <thrust/tabulate.h>

#include "device.cuh"

constexpr u64 GOLDEN = 0x9E3779B97F4A7C15;

// The output function of SplitMix64.
__host__ __device__ constexpr u64 scramble(u64 z) {
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
}

// Output `i` of SplitMix64 with seed 0.
__host__ __device__ constexpr u64 mix(u64 i) { return scramble((i + 1) * GOLDEN); }
static_assert(mix(0) == 0xE220A8397B1DCDAF);

// Number `i` of a stream, as the examples make them.
__host__ __device__ constexpr u64 draw(u64 stream, u64 i) {
    return scramble((stream << 40) + i + GOLDEN);
}

__host__ __device__ constexpr u32 hi(u64 i) { return static_cast<u32>(mix(i) >> 32); }
__host__ __device__ constexpr u32 lo(u64 i) { return static_cast<u32>(mix(i)); }

// Random values, in runs of 2^`run_bits` equal ones.
struct Random {
    u32 run_bits = 0;
    __host__ __device__ u32 operator()(u64 i) const { return hi(i >> run_bits); }
};

// Random values, among a power of two of distinct ones.
struct DrawnFrom {
    u32 distinct;
    __host__ __device__ u32 operator()(u64 i) const { return hi(lo(i) & (distinct - 1)); }
};

struct AllEqual {
    __host__ __device__ u32 operator()(u64) const { return 7; }
};

struct Index {
    __host__ __device__ u32 operator()(u64 i) const { return static_cast<u32>(i); }
};

// `item(0)` to `item(size - 1)`, computed on the device.
template <class Generator>
auto generate(std::size_t size, Generator item) {
    DeviceVector<decltype(item(u64{}))> items(size);
    thrust::tabulate(items.begin(), items.end(), item);
    return items;
}

// Push a varying number of outputs for each input.

#include "append.cuh"
#include "cases.cuh"
#include "timing.cuh"

namespace {

// Half of the items push nothing, and the rest 0 to 3.
struct LightFanOut {
    __host__ __device__ u32 operator()(u32 item) const { return (item & 4) ? (item & 3) : 0; }
};

struct HeavyFanOut {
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

template <class FanOut>
struct ExpandedDigest {
    const u32* input;
    __host__ __device__ Digest operator()(u64 i) const {
        Digest sum;
        for (u32 k = 0; k < FanOut{}(input[i]); ++k) sum = sum + Digest::of(input[i] + k);
        return sum;
    }
};

template <class FanOut>
void run_atomic(const char* name, u32 size) {
    const auto input = generate(size, Random{});
    Output<u32> out(sum_over(size, ExpandedDigest<FanOut>{raw(input)}));
    const float ms = median_ms([&] {
        const Appender appender = out.restart();
        expand_atomic<FanOut><<<blocks_for(size), BLOCK_THREADS>>>(raw(input), size, appender);
    });
    out.check("cuda-atomic");
    report(name, "cuda-atomic", ms);
}

}  // namespace

std::vector<Case> expand_cases() {
    return {
        {"expand", [](const char* name) { run_atomic<LightFanOut>(name, 1u << 28); }},
        {"expand-heavy", [](const char* name) { run_atomic<HeavyFanOut>(name, 1u << 26); }},
    };
}

// Count items by their low byte, with a copy of the bins in each block's shared memory.

#include "cases.cuh"
#include "check.cuh"
#include "timing.cuh"

namespace {

constexpr u32 ITEMS = 1u << 28;
constexpr u32 BINS = 256;
static_assert(BINS == BLOCK_THREADS, "each thread clears and adds up one bin");
static_assert(ITEMS % 4 == 0, "the items are read four at a time");

// As many as are resident at once: each further block would only add its bins once more.
constexpr int BLOCKS_PER_MULTIPROCESSOR = 8;

__global__ void histogram_shared(const uint4* __restrict__ quads, u32 size, u32* bins) {
    __shared__ u32 block_bins[BINS];
    block_bins[threadIdx.x] = 0;
    __syncthreads();
    for (u32 i = thread_index(); i < size; i += gridDim.x * blockDim.x) {
        const uint4 quad = quads[i];
        atomicAdd(block_bins + quad.x % BINS, 1u);
        atomicAdd(block_bins + quad.y % BINS, 1u);
        atomicAdd(block_bins + quad.z % BINS, 1u);
        atomicAdd(block_bins + quad.w % BINS, 1u);
    }
    __syncthreads();
    atomicAdd(bins + threadIdx.x, block_bins[threadIdx.x]);
}

struct LowByteDigest {
    const u32* input;
    __host__ __device__ Digest operator()(u64 i) const { return Digest::of(input[i] & 255); }
};

struct BinDigest {
    const u32* bins;
    __host__ __device__ Digest operator()(u64 bin) const { return Digest::of(bin, bins[bin]); }
};

template <class Generator>
void run_shared(const char* name) {
    const auto input = generate(ITEMS, Generator{});
    const auto* quads = reinterpret_cast<const uint4*>(raw(input));
    DeviceVector<u32> bins(BINS);
    int multiprocessors = 0;
    CUDA_CHECK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    const int blocks = multiprocessors * BLOCKS_PER_MULTIPROCESSOR;
    const float ms = median_ms([&] {
        zero(bins);
        histogram_shared<<<blocks, BLOCK_THREADS>>>(quads, ITEMS / 4, raw(bins));
    });
    expect_equal("cuda-shared", sum_over(BINS, BinDigest{raw(bins)}),
                 sum_over(ITEMS, LowByteDigest{raw(input)}));
    report(name, "cuda-shared", ms);
}

}  // namespace

std::vector<Case> histogram_cases() {
    return {
        {"histogram", run_shared<Random>},
        {"histogram-equal", run_shared<AllEqual>},
    };
}

// Transpose a square matrix through tiles in shared memory.

#include "cases.cuh"
#include "check.cuh"
#include "timing.cuh"

namespace {

constexpr int SIDE = 8192;
constexpr u32 ITEMS = SIDE * SIDE;
constexpr int TILE = 32;
constexpr int ROWS_AT_ONCE = BLOCK_THREADS / TILE;
static_assert(SIDE % TILE == 0);

// 24 bits, which a `float` holds exactly.
struct RandomFloat {
    __host__ __device__ float operator()(u64 i) const { return static_cast<float>(hi(i) >> 8); }
};

// A warp reads along a row and writes along a row, so both are coalesced.
__global__ void transpose_shared(const float* __restrict__ input, float* __restrict__ output) {
    // The spare column puts the items of a column in different banks.
    __shared__ float tile[TILE][TILE + 1];
    const int x = threadIdx.x, y = threadIdx.y;
    const int left = TILE * blockIdx.x, top = TILE * blockIdx.y;
    for (int row = 0; row < TILE; row += ROWS_AT_ONCE) {
        tile[y + row][x] = input[(top + y + row) * SIDE + left + x];
    }
    __syncthreads();
    for (int row = 0; row < TILE; row += ROWS_AT_ONCE) {
        output[(left + y + row) * SIDE + top + x] = tile[x][y + row];
    }
}

struct OneIfNotTransposed {
    const float* output;
    __host__ __device__ u64 operator()(u64 i) const {
        return output[i] != RandomFloat{}(i % SIDE * SIDE + i / SIDE);
    }
};

void run_shared(const char* name) {
    const auto input = generate(ITEMS, RandomFloat{});
    DeviceVector<float> output(ITEMS);
    const dim3 blocks(SIDE / TILE, SIDE / TILE), threads(TILE, ROWS_AT_ONCE);
    const float ms =
        median_ms([&] { transpose_shared<<<blocks, threads>>>(raw(input), raw(output)); });
    expect_equal("cuda-shared", "the number of wrong items",
                 sum_over(ITEMS, OneIfNotTransposed{raw(output)}), 0);
    report(name, "cuda-shared", ms);
}

}  // namespace

std::vector<Case> transpose_cases() { return {{"transpose", run_shared}}; }

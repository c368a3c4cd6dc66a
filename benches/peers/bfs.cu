// Breadth-first search from vertex 0. Each graph gets the method that suits it.

#include <cooperative_groups.h>
#include <thrust/binary_search.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include "cases.cuh"
#include "check.cuh"
#include "timing.cuh"

namespace {

constexpr u32 BITS = 22, VERTICES = 1u << BITS, UNSEEN = ~0u, MOST_LEVELS = 8192;
constexpr u32 SIDE = 2048;

__host__ __device__ u64 arc(u64 from, u64 to, bool is_reversed) {
    return is_reversed ? to << BITS | from : from << BITS | to;
}

struct RmatArc {
    static constexpr u32 COUNT = 32 * VERTICES;

    __host__ __device__ u64 operator()(u64 i) const {
        u32 u = 0, v = 0;
        for (u32 bit = 0; bit < BITS; ++bit) {
            const u32 r = static_cast<u32>(draw(1, i / 2 * 32 + bit) >> 32) % 100;
            u = 2 * u + (r >= 76);
            v = 2 * v + ((r >= 57 && r < 76) || r >= 95);
        }
        return arc(u * 0x9E3779B1u % VERTICES, v * 0x9E3779B1u % VERTICES, i % 2);
    }
};

struct GridArc {
    static constexpr u32 ALONG_AXIS = (SIDE - 1) * SIDE, COUNT = 4 * ALONG_AXIS;

    __host__ __device__ u64 operator()(u64 i) const {
        const u64 edge = i / 2;
        if (edge >= ALONG_AXIS) return arc(edge - ALONG_AXIS, edge - ALONG_AXIS + SIDE, i % 2);
        const u64 left = edge / (SIDE - 1) * SIDE + edge % (SIDE - 1);
        return arc(left, left + 1, i % 2);
    }
};

struct FirstArcOf {
    __host__ __device__ u64 operator()(u64 vertex) const { return vertex << BITS; }
};

struct TargetOf {
    __host__ __device__ u32 operator()(u64 arc) const { return arc % VERTICES; }
};

// The levels take turns with the two halves of `queues`, and each has counters of its own.
struct Search {
    const u32* __restrict__ offsets;
    const u32* __restrict__ targets;
    u32* distances;
    u32* queues;
    u32* lens;
    u32* chunk_lens;
    uint2* chunks;

    __device__ u32* queue(u32 level) const { return queues + level % 2 * VERTICES; }

    // nvcc makes one `atomicAdd` of a warp's.
    __device__ void visit(u32 vertex, u32 level) const {
        if (distances[vertex] == UNSEEN && atomicCAS(distances + vertex, UNSEEN, level) == UNSEEN) {
            queue(level)[atomicAdd(lens + level, 1)] = vertex;
        }
    }
};

__device__ u32 thread_count() { return gridDim.x * blockDim.x; }

__global__ void start(Search search) {
    const u32 i = thread_index();
    search.distances[i] = i == 0 ? 0 : UNSEEN;
    if (i < MOST_LEVELS) {
        search.lens[i] = i == 0;
        search.chunk_lens[i] = 0;
    }
    if (i == 0) search.queues[0] = 0;
}

// For many narrow levels: a thread for each vertex, and a barrier of the grid after each level.
__global__ void search_in_one_kernel(Search search) {
    for (u32 level = 1, len; (len = __ldcg(search.lens + level - 1)) != 0; ++level) {
        for (u32 i = thread_index(); i < len; i += thread_count()) {
            const u32 vertex = search.queue(level - 1)[i], end = search.offsets[vertex + 1];
            for (u32 k = search.offsets[vertex]; k < end; ++k) {
                search.visit(search.targets[k], level);
            }
        }
        cooperative_groups::this_grid().sync();
    }
}

// For unequal degrees: one kernel cuts the rows into chunks, and the next gives each a few lanes.
constexpr u32 CHUNK = 128, CHUNK_LANES = 8;

__global__ void cut_rows(Search search, u32 level) {
    for (u32 i = thread_index(), len = search.lens[level - 1]; i < len; i += thread_count()) {
        const u32 vertex = search.queue(level - 1)[i], end = search.offsets[vertex + 1];
        u32 k = search.offsets[vertex];
        u32 slot = atomicAdd(search.chunk_lens + level, (end - k + CHUNK - 1) / CHUNK);
        for (; k < end; k += CHUNK) search.chunks[slot++] = {k, min(end, k + CHUNK)};
    }
}

__global__ void visit_chunks(Search search, u32 level) {
    const u32 lanes = search.chunk_lens[level] * CHUNK_LANES;
    for (u32 i = thread_index(); i < lanes; i += thread_count()) {
        const uint2 chunk = search.chunks[i / CHUNK_LANES];
        for (u32 k = chunk.x + i % CHUNK_LANES; k < chunk.y; k += CHUNK_LANES) {
            search.visit(search.targets[k], level);
        }
    }
}

void search_by_chunks(Search search) {
    constexpr u32 BLOCKS = 1056, LEVELS_UNWATCHED = 8;
    for (u32 level = 1, len = 1; len > 0; ++level) {
        cut_rows<<<BLOCKS, BLOCK_THREADS>>>(search, level);
        visit_chunks<<<BLOCKS, BLOCK_THREADS>>>(search, level);
        if (level % LEVELS_UNWATCHED == 0) {
            CUDA_CHECK(cudaMemcpy(&len, search.lens + level, sizeof len, cudaMemcpyDeviceToHost));
        }
    }
}

void search_with_barriers(Search search) {
    void* arguments[] = {&search};
    CUDA_CHECK(cudaLaunchCooperativeKernel(search_in_one_kernel, 16, 128, arguments));
}

struct ChecksumTerm {
    const u32* distances;
    __host__ __device__ u64 operator()(u64 vertex) const {
        return distances[vertex] == UNSEEN ? 0 : (distances[vertex] + u64{1}) * (vertex + 1);
    }
};

template <class Arc, void (*METHOD)(Search), u64 CHECKSUM>
void run(const char* name) {
    auto arcs = generate(Arc::COUNT, Arc{});
    thrust::sort(arcs.begin(), arcs.end());
    const auto firsts = generate(VERTICES + 1, FirstArcOf{});
    DeviceVector<u32> offsets(VERTICES + 1), targets(Arc::COUNT);
    thrust::lower_bound(arcs.begin(), arcs.end(), firsts.begin(), firsts.end(), offsets.begin());
    thrust::transform(arcs.begin(), arcs.end(), targets.begin(), TargetOf{});

    DeviceVector<u32> distances(VERTICES), queues(2 * VERTICES);
    DeviceVector<u32> lens(MOST_LEVELS), chunk_lens(MOST_LEVELS);
    DeviceVector<uint2> chunks(VERTICES + Arc::COUNT / CHUNK);
    const Search search{raw(offsets), raw(targets),    raw(distances), raw(queues),
                        raw(lens),    raw(chunk_lens), raw(chunks)};
    const float ms = median_ms([&] {
        start<<<blocks_for(VERTICES), BLOCK_THREADS>>>(search);
        METHOD(search);
    });
    expect_equal("cuda", "the checksum", sum_over(VERTICES, ChecksumTerm{raw(distances)}), CHECKSUM);
    report(name, "cuda", ms);
}

}  // namespace

std::vector<Case> bfs_cases() {
    return {
        {"bfs-rmat", run<RmatArc, search_by_chunks, 15117459275073>},
        {"bfs-grid", run<GridArc, search_with_barriers, 21018267855355904>},
    };
}

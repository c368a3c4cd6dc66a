// Marching tetrahedra over a gyroid, with the triangles in order and their vertices welded.
//
// A cube's corner is three bits, for x, y and z. Each edge of its six tetrahedra leads from a point
// of the grid along such bits, and is known by those two numbers. The sizes of the arrays are known
// beforehand, and nothing is checked against them.

#include <thrust/iterator/transform_iterator.h>

#include <cmath>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "cases.cuh"
#include "check.cuh"
#include "timing.cuh"

namespace {

constexpr u32 BITS = 9, SIDE = 1u << BITS, POINTS = SIDE * SIDE * SIDE;
constexpr u32 TRIANGLES = 28911588, CORNERS = 3 * TRIANGLES, VERTICES = 14485863;

__host__ __device__ uint3 place_of(u32 point) {
    return {point % SIDE, point / SIDE % SIDE, point / SIDE / SIDE};
}

__host__ __device__ u32 corner_of(u32 point, u32 corner) {
    return point + (corner & 1) + (corner >> 1 & 1) * SIDE + (corner >> 2) * SIDE * SIDE;
}

struct Gyroid {
    // The sine and cosine at each coordinate.
    const float2* waves;

    __device__ float operator()(u64 point) const {
        const uint3 at = place_of(point);
        const float2 x = waves[at.x], y = waves[at.y], z = waves[at.z];
        // Fused, the sum would put a few points on the other side.
        return __fmul_rn(x.x, y.y) + __fmul_rn(y.x, z.y) + __fmul_rn(z.x, x.y);
    }
};

DeviceVector<float> make_field() {
    std::vector<float2> waves(SIDE);
    for (u32 i = 0; i < SIDE; ++i) {
        const double angle = 8 * M_PI * (i + 0.37) / SIDE;
        waves[i] = {static_cast<float>(std::sin(angle)), static_cast<float>(std::cos(angle))};
    }
    const DeviceVector<float2> on_device = waves;
    DeviceVector<float> field(POINTS);
    thrust::tabulate(field.begin(), field.end(), Gyroid{raw(on_device)});
    return field;
}

// The triangles of a cube, for one set of corners that are inside.
struct Pattern {
    u32 len = 0;
    unsigned char edges[12][3];

    void add(int a, int b, int c) {
        edges[len][0] = a;
        edges[len][1] = b;
        edges[len++][2] = c;
    }
};

int edge(int a, int b) { return (a & b) * 8 + (a ^ b); }

bool is_even(const int (&order)[4]) {
    int inversions = 0;
    for (int i = 0; i < 4; ++i) {
        for (int j = 0; j < i; ++j) inversions += order[j] > order[i];
    }
    return inversions % 2 == 0;
}

// Takes the first right-handed order of the corners that fits one of the three ways to be cut.
void add_tetrahedron(Pattern& pattern, int inside, const int (&corners)[4]) {
    int order[4] = {0, 1, 2, 3};
    do {
        if (!is_even(order)) continue;
        const int a = corners[order[0]], b = corners[order[1]], c = corners[order[2]],
                  d = corners[order[3]];
        const auto bit = [&](int corner) { return inside >> corner & 1; };
        switch (bit(a) << 3 | bit(b) << 2 | bit(c) << 1 | bit(d)) {
            case 0b1000:
                return pattern.add(edge(a, b), edge(a, c), edge(a, d));
            case 0b0111:
                return pattern.add(edge(a, b), edge(a, d), edge(a, c));
            case 0b1100:
                pattern.add(edge(a, c), edge(a, d), edge(b, d));
                return pattern.add(edge(a, c), edge(b, d), edge(b, c));
        }
    } while (std::next_permutation(order, order + 4));
}

std::vector<Pattern> make_patterns() {
    constexpr int TETRAHEDRA[6][4] = {{0, 1, 3, 7}, {0, 5, 1, 7}, {0, 3, 2, 7},
                                      {0, 2, 6, 7}, {0, 4, 5, 7}, {0, 6, 4, 7}};
    std::vector<Pattern> patterns(256);
    for (int inside = 0; inside < 256; ++inside) {
        for (const auto& corners : TETRAHEDRA) add_tetrahedron(patterns[inside], inside, corners);
    }
    return patterns;
}

// A bit for each corner that is inside. A cube that leaves the grid has none.
__global__ void classify(const float* __restrict__ field, unsigned char* __restrict__ insides) {
    const u32 point = thread_index();
    const uint3 at = place_of(point);
    u32 inside = 0;
    if (max(at.x, max(at.y, at.z)) + 1 < SIDE) {
        for (u32 corner = 0; corner < 8; ++corner) {
            inside |= u32{field[corner_of(point, corner)] < 0} << corner;
        }
    }
    insides[point] = inside == 0xFF ? 0 : inside;
}

struct TrianglesOf {
    const unsigned char* insides;
    const Pattern* patterns;
    __device__ u32 operator()(u32 cube) const { return patterns[insides[cube]].len; }
};

// Open addressing, at most half full. A slot has the edge over the least index at which it is
// listed, so that one atomic keeps both.
struct Table {
    static constexpr u32 SLOT_BITS = 25, SLOTS = 1u << SLOT_BITS;
    static constexpr unsigned long long EMPTY = ~0ull;
    unsigned long long* slots;

    __device__ static u32 home(u32 edge) { return edge * 0x9E3779B1u >> (32 - SLOT_BITS); }

    __device__ void offer(u32 edge, u32 index) const {
        const unsigned long long entry = u64{edge} << 32 | index;
        for (u32 slot = home(edge);; slot = (slot + 1) % SLOTS) {
            unsigned long long seen = __ldcg(slots + slot);
            if (seen == EMPTY) seen = atomicCAS(slots + slot, EMPTY, entry);
            if (seen == EMPTY) return;
            if (seen >> 32 != edge) continue;
            if (entry < seen) atomicMin(slots + slot, entry);
            return;
        }
    }

    __device__ u32 index_of(u32 edge) const {
        for (u32 slot = home(edge);; slot = (slot + 1) % SLOTS) {
            const unsigned long long seen = slots[slot];
            if (seen >> 32 == edge) return static_cast<u32>(seen);
        }
    }
};

// Twelve threads take a cube, one for each triangle that it may have.
__global__ void emit(const u32* __restrict__ cubes, u32 count, const u32* __restrict__ starts,
                     TrianglesOf source, u32* __restrict__ corners) {
    const u32 i = thread_index() / 12, k = thread_index() % 12;
    if (i >= count) return;
    const Pattern& pattern = source.patterns[source.insides[cubes[i]]];
    if (k >= pattern.len) return;
    for (u32 j = 0; j < 3; ++j) {
        const u32 edge = pattern.edges[k][j];
        corners[3 * (starts[i] + k) + j] = corner_of(cubes[i], edge / 8) * 8 + edge % 8;
    }
}

__global__ void index_edges(const u32* __restrict__ corners, Table table) {
    if (const u32 i = thread_index(); i < CORNERS) table.offer(corners[i], i);
}

struct IsFirstUse {
    const u32* corners;
    Table table;
    __device__ bool operator()(u32 i) const { return table.index_of(corners[i]) == i; }
};

// An edge comes no later among the vertices than among the corners, so its new index wins.
__global__ void place(const float* __restrict__ field, const u32* __restrict__ edges, Table table,
                      float3* __restrict__ vertices) {
    const u32 i = thread_index();
    if (i >= VERTICES) return;
    const u32 edge = edges[i], from = edge / 8, along = edge % 8;
    const float a = field[from], t = a / (a - field[corner_of(from, along)]);
    const uint3 at = place_of(from);
    vertices[i] = {at.x + t * (along & 1), at.y + t * (along >> 1 & 1), at.z + t * (along >> 2)};
    table.offer(edge, i);
}

__global__ void weld(Table table, u32* corners) {
    if (const u32 i = thread_index(); i < CORNERS) corners[i] = table.index_of(corners[i]);
}

void check_numbering(const DeviceVector<u32>& on_device) {
    std::vector<u32> corners(CORNERS);
    thrust::copy(on_device.begin(), on_device.end(), corners.begin());
    u32 used = 0, early = 0;
    for (const u32 index : corners) {
        early += index > used;
        used = std::max(used, index + 1);
    }
    expect_equal("cuda", "the number of vertices that are out of order", early, 0);
    expect_equal("cuda", "the number of vertices that are used", used, VERTICES);
}

void run(const char* name) {
    const DeviceVector<float> field = make_field();
    const DeviceVector<Pattern> patterns = make_patterns();
    DeviceVector<unsigned char> insides(POINTS);
    DeviceVector<u32> cubes(TRIANGLES), starts(TRIANGLES), corners(CORNERS), edges(VERTICES);
    DeviceVector<u32> found(1);
    DeviceVector<unsigned long long> slots(Table::SLOTS);
    DeviceVector<float3> vertices(VERTICES);
    const TrianglesOf source{raw(insides), raw(patterns)};
    const Table table{raw(slots)};
    const thrust::counting_iterator<u32> indices(0);

    u32 crossed = TRIANGLES;
    auto select_cubes = with_scratch([&](void* scratch, std::size_t& bytes) {
        return cub::DeviceSelect::Flagged(scratch, bytes, indices, raw(insides), raw(cubes),
                                          raw(found), POINTS);
    });
    auto sum_triangles = with_scratch([&](void* scratch, std::size_t& bytes) {
        const auto lens = thrust::make_transform_iterator(raw(cubes), source);
        return cub::DeviceScan::ExclusiveSum(scratch, bytes, lens, raw(starts), crossed);
    });
    auto select_edges = with_scratch([&](void* scratch, std::size_t& bytes) {
        const auto flags = thrust::make_transform_iterator(indices, IsFirstUse{raw(corners), table});
        return cub::DeviceSelect::Flagged(scratch, bytes, raw(corners), flags, raw(edges),
                                          raw(found), CORNERS);
    });

    const float ms = median_ms([&] {
        CUDA_CHECK(cudaMemsetAsync(table.slots, 0xFF, Table::SLOTS * sizeof *table.slots));
        classify<<<blocks_for(POINTS), BLOCK_THREADS>>>(raw(field), raw(insides));
        select_cubes();
        crossed = found[0];
        sum_triangles();
        emit<<<blocks_for(12 * crossed), BLOCK_THREADS>>>(raw(cubes), crossed, raw(starts), source,
                                                          raw(corners));
        index_edges<<<blocks_for(CORNERS), BLOCK_THREADS>>>(raw(corners), table);
        select_edges();
        place<<<blocks_for(VERTICES), BLOCK_THREADS>>>(raw(field), raw(edges), table,
                                                       raw(vertices));
        weld<<<blocks_for(CORNERS), BLOCK_THREADS>>>(table, raw(corners));
    });

    const Pattern last = patterns[insides[cubes[crossed - 1]]];
    expect_equal("cuda", "the number of triangles", starts[crossed - 1] + last.len, TRIANGLES);
    expect_equal("cuda", "the number of vertices", found[0], VERTICES);
    check_numbering(corners);
    report(name, "cuda", ms);
}

}  // namespace

std::vector<Case> isosurface_cases() { return {{"isosurface", run}}; }

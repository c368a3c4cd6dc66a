// Checks of a finished `Result`.
#pragma once

#include <cuda/std/bit>

#include <cmath>
#include <cstdio>

#include "../check.cuh"
#include "grid.cuh"
#include "reference.cuh"
#include "result.cuh"

// `float` decides a few near ties differently from `double`. Exposed vertices are far fewer, and
// each depends on every cap of its sphere.
constexpr double COUNT_TOLERANCE = 1e-4;
constexpr double EXPOSED_TOLERANCE = 1e-3;
// As a share of the sphere's radius. Circles that barely cross give vertices that are further off,
// so `COUNT_TOLERANCE` of the lists may exceed it.
constexpr double DISTANCE_TOLERANCE = 1e-3;

struct OneIfExposed {
    const CapVertex* pool;
    __host__ __device__ u64 operator()(u64 i) const { return pool[i].exposed != 0; }
};

struct OneIfOutOfBounds {
    ResultView result;
    std::size_t entries;
    u32 vertices, spheres;
    __host__ __device__ u64 operator()(u64 circle) const {
        const int begin = result.begin[circle], end = result.end[circle];
        if (begin < 0 || end < begin || end - begin > MAX_ENTRIES) return 1;
        if (static_cast<std::size_t>(end) > entries) return 1;
        const Circle ids = result.circles[circle];
        if (ids.sphere >= spheres || ids.neighbour >= spheres) return 1;
        for (int at = begin; at < end; ++at) {
            const auto index = static_cast<u32>(result.entries[at]);
            if (index >= vertices) return 1;
            const CapVertex vertex = result.pool[index];
            if (vertex.first >= spheres || vertex.second >= spheres) return 1;
        }
        return 0;
    }
};

struct OneIfOutOfOrder {
    ResultView result;
    __host__ __device__ u64 operator()(u64 circle) const {
        for (int at = result.begin[circle] + 1; at < result.end[circle]; ++at) {
            if (result.entries[at - 1] >= result.entries[at]) return 1;
        }
        return 0;
    }
};

// Whether a list has a vertex that is not on its three spheres, or is not as far from the vertex
// before it as their angles say.
struct OneIfOffCircle {
    ResultView result;
    const float4* spheres;

    __host__ __device__ u64 operator()(u64 circle) const {
        using reference::Vector;
        const Circle ids = result.circles[circle];
        const float4 self = spheres[ids.sphere];
        const auto centre_of = [&](u32 i) {
            const float4 other = spheres[i];
            return Vector{other.x, other.y, other.z} - Vector{self.x, self.y, self.z};
        };
        const auto is_apart = [&](Vector a, Vector b, double distance) {
            return fabs(sqrt((a - b).squared()) - distance) <= DISTANCE_TOLERANCE * self.w;
        };
        const Vector axis = centre_of(ids.neighbour);

        Vector last_point = {};
        double last_angle = 0;
        for (int at = result.begin[circle]; at < result.end[circle]; ++at) {
            const Entry entry = result.entries[at];
            const CapVertex vertex = result.pool[static_cast<u32>(entry)];
            if (vertex.first != ids.neighbour && vertex.second != ids.neighbour) return 1;
            const Vector point = Vector{vertex.x, vertex.y, vertex.z} * self.w;
            const u32 meeting[] = {ids.sphere, vertex.first, vertex.second};
            for (const u32 i : meeting) {
                if (!is_apart(point, centre_of(i), spheres[i].w)) return 1;
            }

            const double angle = cuda::std::bit_cast<float>(static_cast<u32>(entry >> 32));
            const double radius = sqrt(point.cross(axis).squared() / axis.squared());
            const double chord = 2 * radius * sin((angle - last_angle) / 2);
            if (at > result.begin[circle] && !is_apart(point, last_point, chord)) return 1;
            last_point = point;
            last_angle = angle;
        }
        return 0;
    }
};

__global__ void count_listings(ResultView result, u32 circles, u32* listings) {
    const u32 circle = thread_index();
    if (circle >= circles) return;
    for (int at = result.begin[circle]; at < result.end[circle]; ++at) {
        atomicAdd(listings + static_cast<u32>(result.entries[at]), 1u);
    }
}

struct OneIfNotTwo {
    const u32* listings;
    __host__ __device__ u64 operator()(u64 i) const { return listings[i] != 2; }
};

inline void expect_close(const char* impl, const char* what, u32 found, u32 expected,
                         double tolerance) {
    if (std::abs(static_cast<double>(found) - expected) > tolerance * expected) {
        throw std::runtime_error(std::string(impl) + " gave a wrong result: it found " +
                                 std::to_string(found) + " " + what + ", and there are " +
                                 std::to_string(expected));
    }
}

inline void print_counts(const char* name, const char* source, Counts counts) {
    std::fprintf(stderr, "peers: %s: %s: %u circles, %u vertices, %u exposed\n", name, source,
                 counts.circles, counts.vertices, counts.exposed);
}

// Each check makes it safe for those after it to read what they do.
inline void audit(const char* name, const char* impl, Result& result, GridView grid,
                  Counts expected) {
    const ResultView view = result.view();
    const u32 circles = result.totals[CIRCLES], vertices = result.totals[VERTICES];
    expect_close(impl, "circles", circles, expected.circles, COUNT_TOLERANCE);
    expect_close(impl, "vertices", vertices, expected.vertices, COUNT_TOLERANCE);
    const auto exposed = static_cast<u32>(sum_over(vertices, OneIfExposed{view.pool}));
    print_counts(name, impl, {circles, vertices, exposed});
    expect_close(impl, "exposed vertices", exposed, expected.exposed, EXPOSED_TOLERANCE);

    const auto spheres = static_cast<u32>(grid.size);
    const OneIfOutOfBounds out_of_bounds{view, result.entries.size(), vertices, spheres};
    expect_equal(impl, "the number of lists with an index out of bounds",
                 sum_over(circles, out_of_bounds), 0);
    expect_equal(impl, "the number of lists out of order", sum_over(circles, OneIfOutOfOrder{view}),
                 0);
    const u64 misplaced = sum_over(circles, OneIfOffCircle{view, grid.spheres});
    if (misplaced > COUNT_TOLERANCE * circles) {
        expect_equal(impl, "the number of lists with a misplaced vertex", misplaced, 0);
    }

    DeviceVector<u32> listings(vertices);
    count_listings<<<blocks_for(circles), BLOCK_THREADS>>>(view, circles, raw(listings));
    CUDA_CHECK(cudaGetLastError());
    expect_equal(impl, "the number of vertices that are not listed exactly twice",
                 sum_over(vertices, OneIfNotTwo{raw(listings)}), 0);
}

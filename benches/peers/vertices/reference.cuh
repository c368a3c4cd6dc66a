// The expected counts, in `double`. To share no logic with what is timed, this tries every pair of
// spheres, and finds vertices where a line meets the sphere.
#pragma once

#include "spheres.cuh"

struct Counts {
    u32 circles = 0;
    u32 vertices = 0;
    u32 exposed = 0;
};

namespace reference {

constexpr int MAX_NEIGHBOURS = 128;

struct Vector {
    double x, y, z;

    __host__ __device__ Vector operator+(Vector b) const { return {x + b.x, y + b.y, z + b.z}; }
    __host__ __device__ Vector operator-(Vector b) const { return {x - b.x, y - b.y, z - b.z}; }
    __host__ __device__ Vector operator*(double by) const { return {x * by, y * by, z * by}; }
    __host__ __device__ double squared() const { return x * x + y * y + z * z; }
    __host__ __device__ Vector cross(Vector b) const {
        return {y * b.z - z * b.y, z * b.x - x * b.z, x * b.y - y * b.x};
    }
};

// A sphere that cuts the one at the origin.
struct Neighbour {
    Vector centre;
    double radius;

    // The circle lies in the plane of the points whose dot product with `centre` is this.
    __device__ double level(double own_radius) const {
        return (centre.squared() + own_radius * own_radius - radius * radius) / 2;
    }

    __device__ bool holds(Vector point) const {
        return (point - centre).squared() < radius * radius;
    }
};

__global__ void count(const Sphere* spheres, u32 size, Counts* total) {
    const u32 i = thread_index();
    if (i >= size) return;
    const Sphere self = spheres[i];

    Neighbour neighbours[MAX_NEIGHBOURS];
    Counts counts;
    for (u32 j = 0; j < size; ++j) {
        const Sphere other = spheres[j];
        const Vector centre = {other.x - self.x, other.y - self.y, other.z - self.z};
        const double reach = self.radius + other.radius;
        if (j == i || centre.squared() >= reach * reach) continue;
        if (sqrt(centre.squared()) + other.radius <= self.radius) continue;
        if (counts.circles == MAX_NEIGHBOURS) __trap();
        neighbours[counts.circles++] = {centre, other.radius};
    }

    for (u32 j = 0; j < counts.circles; ++j) {
        for (u32 k = 0; k < j; ++k) {
            const Neighbour a = neighbours[j], b = neighbours[k];
            // The two planes meet in a line along `direction`, nearest the origin at `foot`.
            const Vector direction = a.centre.cross(b.centre);
            if (direction.squared() == 0) continue;
            const Vector foot = (b.centre.cross(direction) * a.level(self.radius) +
                                 direction.cross(a.centre) * b.level(self.radius)) *
                                (1 / direction.squared());
            const double rest = self.radius * self.radius - foot.squared();
            if (rest <= 0) continue;
            const Vector half_chord = direction * sqrt(rest / direction.squared());
            const Vector points[] = {foot + half_chord, foot - half_chord};
            for (const Vector& point : points) {
                bool covered = false;
                for (u32 m = 0; m < counts.circles && !covered; ++m) {
                    covered = m != j && m != k && neighbours[m].holds(point);
                }
                ++counts.vertices;
                counts.exposed += !covered;
            }
        }
    }
    atomicAdd(&total->circles, counts.circles);
    atomicAdd(&total->vertices, counts.vertices);
    atomicAdd(&total->exposed, counts.exposed);
}

}  // namespace reference

inline Counts expected_counts(const DeviceVector<Sphere>& spheres) {
    DeviceVector<Counts> total(1, Counts{});
    const auto size = static_cast<u32>(spheres.size());
    reference::count<<<blocks_for(size), BLOCK_THREADS>>>(raw(spheres), size, raw(total));
    CUDA_CHECK(cudaGetLastError());
    return total[0];
}

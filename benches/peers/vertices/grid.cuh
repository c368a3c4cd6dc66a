// A grid of cells that finds each sphere's neighbours, built on the device by a counting sort.
#pragma once

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include <cmath>
#include <functional>

#include "spheres.cuh"

// The number of cells is fixed, so that the host never has to wait for the spheres' bounds.
constexpr int CELLS_ACROSS = 64;
constexpr int CELLS = CELLS_ACROSS * CELLS_ACROSS * CELLS_ACROSS;

// The box around the centres, and the largest radius.
struct Bounds {
    double3 low, high;
    double radius;

    // A cell is at least as wide as the largest sphere, so spheres that meet are in adjacent cells.
    // The outermost cells stay empty, so every sphere's cell has all its neighbours.
    __device__ int cell_of(const Sphere& sphere) const {
        const double extent = fmax(high.x - low.x, fmax(high.y - low.y, high.z - low.z));
        const double width = fmax(2 * radius, extent / (CELLS_ACROSS - 3));
        const int x = static_cast<int>((sphere.x - low.x) / width) + 1;
        const int y = static_cast<int>((sphere.y - low.y) / width) + 1;
        const int z = static_cast<int>((sphere.z - low.z) / width) + 1;
        return x + CELLS_ACROSS * (y + CELLS_ACROSS * z);
    }
};

struct BoundsOfSphere {
    __host__ __device__ Bounds operator()(const Sphere& sphere) const {
        const double3 centre = {sphere.x, sphere.y, sphere.z};
        return {centre, centre, sphere.radius};
    }
};

struct BoundsOfBoth {
    __host__ __device__ Bounds operator()(const Bounds& a, const Bounds& b) const {
        return {{fmin(a.low.x, b.low.x), fmin(a.low.y, b.low.y), fmin(a.low.z, b.low.z)},
                {fmax(a.high.x, b.high.x), fmax(a.high.y, b.high.y), fmax(a.high.z, b.high.z)},
                fmax(a.radius, b.radius)};
    }
};

constexpr Bounds NO_BOUNDS = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, 0};

// A sphere's cell, and its place among the spheres of that cell.
struct Place {
    int cell, rank;
};

__global__ void place_spheres(const Sphere* spheres, u32 size, const Bounds* bounds,
                              int* cell_size, Place* places) {
    const u32 i = thread_index();
    if (i >= size) return;
    const int cell = bounds->cell_of(spheres[i]);
    places[i] = {cell, atomicAdd(cell_size + cell, 1)};
}

__global__ void gather_spheres(const Sphere* spheres, u32 size, const Place* places,
                               const int* cell_start, float4* sorted, int* cell_of_sphere) {
    const u32 i = thread_index();
    if (i >= size) return;
    const Sphere sphere = spheres[i];
    const Place place = places[i];
    const int slot = cell_start[place.cell] + place.rank;
    sorted[slot] = make_float4(sphere.x, sphere.y, sphere.z, sphere.radius);
    cell_of_sphere[slot] = place.cell;
}

// What a kernel sees of a `Grid`.
struct GridView {
    // In order of their cells, with the radius in `w`.
    const float4* spheres;
    const int* cell_of_sphere;
    // One longer than there are cells, so that a cell ends where the next starts.
    const int* cell_start;
    int size;
};

class Grid {
public:
    // Only allocates. `spheres` must outlive the grid.
    explicit Grid(const DeviceVector<Sphere>& spheres)
        : spheres_(raw(spheres)), size_(static_cast<u32>(spheres.size())) {
        find_bounds_ = with_scratch([this](void* scratch, std::size_t& bytes) {
            return cub::DeviceReduce::TransformReduce(scratch, bytes, spheres_, raw(bounds_), size_,
                                                      BoundsOfBoth{}, BoundsOfSphere{}, NO_BOUNDS);
        });
        sum_cell_sizes_ = with_scratch([this](void* scratch, std::size_t& bytes) {
            return cub::DeviceScan::ExclusiveSum(scratch, bytes, raw(cell_start_), CELLS + 1);
        });
    }
    Grid(const Grid&) = delete;
    Grid& operator=(const Grid&) = delete;

    // Enqueues all the work, and returns at once.
    void fill() {
        const u32 blocks = blocks_for(size_);
        find_bounds_();
        zero(cell_start_);
        place_spheres<<<blocks, BLOCK_THREADS>>>(spheres_, size_, raw(bounds_), raw(cell_start_),
                                                 raw(places_));
        sum_cell_sizes_();
        gather_spheres<<<blocks, BLOCK_THREADS>>>(spheres_, size_, raw(places_), raw(cell_start_),
                                                  raw(sorted_), raw(cell_of_sphere_));
    }

    GridView view() const {
        return {raw(sorted_), raw(cell_of_sphere_), raw(cell_start_), static_cast<int>(size_)};
    }

private:
    const Sphere* spheres_;
    u32 size_;
    DeviceVector<Bounds> bounds_ = DeviceVector<Bounds>(1);
    DeviceVector<Place> places_ = DeviceVector<Place>(size_);
    DeviceVector<float4> sorted_ = DeviceVector<float4>(size_);
    DeviceVector<int> cell_of_sphere_ = DeviceVector<int>(size_);
    DeviceVector<int> cell_start_ = DeviceVector<int>(CELLS + 1);
    std::function<void()> find_bounds_, sum_cell_sizes_;
};

// Lennard-Jones particles in a periodic box, with cells and neighbour lists that are made each step.

#include <thrust/reduce.h>

#include <cmath>
#include <cstring>

#include "cases.cuh"
#include "check.cuh"
#include "timing.cuh"

namespace {

constexpr int LATTICE_CELLS = 64, PARTICLES = 4 * LATTICE_CELLS * LATTICE_CELLS * LATTICE_CELLS;
constexpr int CELL_CAPACITY = 48, FIRST_LIST_CAPACITY = 96;
constexpr float CUTOFF = 2.8f, TIME_STEP = 0.001f, SQUEEZE = 0.88f;

// A position, with the particle's index in the bits of `w`.
using Particle = float4;

struct Space {
    float side;
    int cells;

    explicit Space(float side) : side(side), cells(static_cast<int>(side / CUTOFF)) {}

    __device__ int cell_along(float x) const {
        return min(static_cast<int>(x * (cells / side)), cells - 1);
    }

    __device__ int wrap_cell(int cell) const {
        return cell < 0 ? cell + cells : cell >= cells ? cell - cells : cell;
    }

    __device__ int cell(int x, int y, int z) const { return (z * cells + y) * cells + x; }

    __device__ float nearest(float d) const {
        return fabsf(d) > 0.5f * side ? d - copysignf(side, d) : d;
    }

    __device__ float3 offset(Particle a, Particle b) const {
        return {nearest(a.x - b.x), nearest(a.y - b.y), nearest(a.z - b.z)};
    }

    __device__ float wrap(float x) const { return x < 0 ? x + side : x >= side ? x - side : x; }
};

__host__ __device__ float square(float3 d) { return d.x * d.x + d.y * d.y + d.z * d.z; }

__global__ void bin(Space space, const Particle* __restrict__ particles, int* counts,
                    Particle* cells) {
    const Particle own = particles[thread_index()];
    const int cell =
        space.cell(space.cell_along(own.x), space.cell_along(own.y), space.cell_along(own.z));
    const int slot = atomicAdd(counts + cell, 1);
    if (slot >= CELL_CAPACITY) __trap();
    cells[cell * CELL_CAPACITY + slot] = own;
}

// Item `k` of every list lies together, so that a warp's accesses coalesce.
__global__ void list(Space space, const Particle* __restrict__ particles,
                     const int* __restrict__ counts, const Particle* __restrict__ cells,
                     int capacity, int* __restrict__ lists, int* __restrict__ lens, int* need) {
    const int i = thread_index();
    const Particle own = particles[i];
    const int cx = space.cell_along(own.x), cy = space.cell_along(own.y),
              cz = space.cell_along(own.z);
    int len = 0;
    for (int z = -1; z <= 1; ++z) {
        for (int y = -1; y <= 1; ++y) {
            for (int x = -1; x <= 1; ++x) {
                const int cell = space.cell(space.wrap_cell(cx + x), space.wrap_cell(cy + y),
                                            space.wrap_cell(cz + z));
                for (int k = 0, end = counts[cell]; k < end; ++k) {
                    const Particle other = cells[cell * CELL_CAPACITY + k];
                    const int j = __float_as_int(other.w);
                    if (square(space.offset(own, other)) < CUTOFF * CUTOFF && j != i) {
                        if (len < capacity) lists[len * PARTICLES + i] = j;
                        ++len;
                    }
                }
            }
        }
    }
    lens[i] = min(len, capacity);
    if (len > capacity) atomicMax(need, len);
}

__global__ void kick(Space space, const Particle* __restrict__ particles,
                     const int* __restrict__ lists, const int* __restrict__ lens,
                     float4* __restrict__ velocities) {
    const int i = thread_index();
    const Particle own = particles[i];
    float3 force{};
    for (int k = 0, end = lens[i]; k < end; ++k) {
        const float3 d = space.offset(own, particles[lists[k * PARTICLES + i]]);
        const float inverse = 1.0f / square(d), cube = inverse * inverse * inverse;
        const float strength = inverse * cube * (48.0f * cube - 24.0f);
        force = {force.x + strength * d.x, force.y + strength * d.y, force.z + strength * d.z};
    }
    const float4 v = velocities[i];
    velocities[i] = {v.x + force.x * TIME_STEP, v.y + force.y * TIME_STEP,
                     v.z + force.z * TIME_STEP, 0};
}

__global__ void drift(Space space, float scale, const float4* __restrict__ velocities,
                      Particle* __restrict__ particles) {
    const Particle p = particles[thread_index()];
    const float4 v = velocities[thread_index()];
    const auto moved = [&](float x, float speed) {
        return space.wrap((x + speed * TIME_STEP) * scale);
    };
    particles[thread_index()] = {moved(p.x, v.x), moved(p.y, v.y), moved(p.z, v.z), p.w};
}

float lattice_side() { return static_cast<float>(std::cbrt(PARTICLES / 0.84)); }

// Face-centred, and shaken a little.
std::vector<Particle> lattice() {
    constexpr float SITES[4][3] = {{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 0, 0.5}, {0, 0.5, 0.5}};
    const float spacing = lattice_side() / LATTICE_CELLS;
    std::vector<Particle> particles(PARTICLES);
    for (int i = 0; i < PARTICLES; ++i) {
        float parts[4];
        for (int axis = 0, cell = i / 4; axis < 3; ++axis, cell /= LATTICE_CELLS) {
            const float shake = static_cast<float>(draw(2, 3 * i + axis) >> 40) / (1 << 24) - 0.5f;
            parts[axis] =
                (cell % LATTICE_CELLS + SITES[i % 4][axis] + 0.25f) * spacing + shake * 0.1f;
        }
        std::memcpy(parts + 3, &i, sizeof i);
        std::memcpy(&particles[i], parts, sizeof parts);
    }
    return particles;
}

struct KineticEnergy {
    const float4* velocities;
    __host__ __device__ double operator()(u64 i) const {
        return 0.5 * square({velocities[i].x, velocities[i].y, velocities[i].z});
    }
};

struct System {
    Space space{lattice_side()};
    const DeviceVector<Particle> start = lattice();
    DeviceVector<Particle> particles = start;
    DeviceVector<float4> velocities = DeviceVector<float4>(PARTICLES);
    DeviceVector<int> counts = DeviceVector<int>(space.cells * space.cells * space.cells);
    DeviceVector<Particle> cells = DeviceVector<Particle>(counts.size() * CELL_CAPACITY);
    DeviceVector<int> lens = DeviceVector<int>(PARTICLES), need = DeviceVector<int>(1);
    int capacity = 0;
    int* lists = nullptr;

    ~System() { cudaFree(lists); }

    void resize_lists(int wanted) {
        CUDA_CHECK(cudaFree(lists));
        capacity = wanted;
        CUDA_CHECK(cudaMalloc(&lists, sizeof(int) * capacity * PARTICLES));
    }

    void restart() {
        space = Space(lattice_side());
        particles = start;
        zero(velocities);
        zero(need);
        resize_lists(FIRST_LIST_CAPACITY);
    }

    // If `may_grow`, it waits to learn whether the lists have overflowed.
    void find_neighbours(bool may_grow) {
        constexpr int THREADS = 128, MARGIN = 16;
        zero(counts);
        bin<<<blocks_for(PARTICLES), BLOCK_THREADS>>>(space, raw(particles), raw(counts),
                                                      raw(cells));
        for (;;) {
            list<<<PARTICLES / THREADS, THREADS>>>(space, raw(particles), raw(counts), raw(cells),
                                                   capacity, lists, raw(lens), raw(need));
            const int needed = may_grow ? static_cast<int>(need[0]) : 0;
            if (needed <= capacity) return;
            resize_lists(needed + MARGIN);
        }
    }

    void step(bool may_grow, float scale) {
        const u32 blocks = blocks_for(PARTICLES);
        find_neighbours(may_grow);
        kick<<<blocks, BLOCK_THREADS>>>(space, raw(particles), lists, raw(lens), raw(velocities));
        space = Space(space.side * scale);
        drift<<<blocks, BLOCK_THREADS>>>(space, scale, raw(velocities), raw(particles));
    }
};

template <bool IS_SQUEEZED>
void run(const char* name) {
    constexpr int STEPS = IS_SQUEEZED ? 20 : 10;
    System system;
    system.restart();
    system.find_neighbours(false);
    expect_equal("cuda", "the number of pairs",
                 thrust::reduce(system.lens.begin(), system.lens.end()), 81802294);

    const float ms = median_ms([&] { system.restart(); },
                               [&] {
                                   for (int step = 1; step <= STEPS; ++step) {
                                       const bool squeezes = IS_SQUEEZED && step == 10;
                                       system.step(IS_SQUEEZED, squeezes ? SQUEEZE : 1);
                                   }
                               });
    expect_equal("cuda", "the overflow", system.need[0] > system.capacity, false);
    const double energy = sum_over(PARTICLES, KineticEnergy{raw(system.velocities)});
    expect_equal("cuda", "the kinetic energy", std::llround(energy), IS_SQUEEZED ? 117152 : 1015);
    report(name, "cuda", IS_SQUEEZED ? ms : ms / STEPS);
}

}  // namespace

std::vector<Case> md_cases() { return {{"md-step", run<false>}, {"md-squeeze", run<true>}}; }

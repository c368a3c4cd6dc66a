// What both implementations make: a pool of vertices, and each circle's list of those on it.
#pragma once

#include "../device.cuh"

// The most entries that one circle's list may have.
constexpr int MAX_ENTRIES = 128;

// Where a neighbour cuts a sphere. Spheres are numbered in the grid's order.
struct alignas(8) Circle {
    u32 sphere, neighbour;
};

// Where two circles cross on a sphere, as a unit vector from its centre.
struct CapVertex {
    float x, y, z;
    // The neighbours that make the circles.
    u32 first, second;
    u32 exposed;
};

// The bits of a vertex's angle around the circle, above its index in the pool.
using Entry = u64;

__device__ inline Entry make_entry(float angle, u32 vertex) {
    return Entry{__float_as_uint(angle)} << 32 | vertex;
}

// The counters that hand out room, as indices, so that three lanes can add to them at once.
enum Total { VERTICES, ENTRIES, CIRCLES, TOTALS };

// What a kernel sees of a `Result`.
struct ResultView {
    CapVertex* pool;
    Entry* entries;
    Circle* circles;
    // Where each circle's list lies in `entries`.
    int* begin;
    int* end;
    u32* totals;
};

struct Result {
    DeviceVector<CapVertex> pool;
    DeviceVector<Entry> entries;
    DeviceVector<Circle> circles;
    DeviceVector<int> begin, end;
    DeviceVector<u32> totals;

    Result(std::size_t vertices, std::size_t entries, std::size_t circles)
        : pool(vertices), entries(entries), circles(circles), begin(circles), end(circles),
          totals(TOTALS) {}

    ResultView view() {
        return {raw(pool), raw(entries), raw(circles), raw(begin), raw(end), raw(totals)};
    }
};

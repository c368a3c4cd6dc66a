// The usual way: push each vertex to the pool and to its two circles' rows, and sort those later.
#pragma once

#include "caps.cuh"
#include "result.cuh"

constexpr int PLAIN_WARPS = 4;

// A warp for each sphere. Each circle gets a row of `MAX_ENTRIES` in `out.entries`.
__global__ void vertices_plain(GridView grid, ResultView out) {
    __shared__ Cap caps_by_warp[PLAIN_WARPS][MAX_CAPS];
    __shared__ u32 neighbours_by_warp[PLAIN_WARPS][MAX_CAPS];
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    const int sphere = blockIdx.x * PLAIN_WARPS + warp;
    if (sphere >= grid.size) return;

    Cap* caps = caps_by_warp[warp];
    u32* neighbours = neighbours_by_warp[warp];
    const int count = list_caps(grid, sphere, caps, neighbours);
    const int first_circle =
        __shfl_sync(ALL_LANES, lane ? 0 : atomicAdd(out.totals + CIRCLES, count), 0);
    __syncwarp();
    for (int j = lane; j < count; j += WARP) {
        out.circles[first_circle + j] = {static_cast<u32>(sphere), neighbours[j]};
        out.begin[first_circle + j] = out.end[first_circle + j] = (first_circle + j) * MAX_ENTRIES;
    }
    __syncwarp();

    // Each cap is paired with the half of the others that follow it in a ring. Adjacent lanes then
    // push to different rows.
    for (int pair = lane; pair < count * (count / 2); pair += WARP) {
        const int j = pair % count, step = pair / count + 1, k = (j + step) % count;
        // Caps that are opposite in the ring come up twice.
        if ((2 * step == count && j > k) || !circles_cross(caps[j], caps[k])) continue;
        for (int side = 0; side < 2; ++side) {
            // Where the covered arc of one circle starts, that of the other ends.
            const auto [point, angle_on_j] = end_of_arc(caps[j], caps[k], side);
            const float angle_on_k = end_of_arc(caps[k], caps[j], !side).angle;
            const u32 exposed = is_exposed(point, caps, count, j, k);
            const u32 vertex = atomicAdd(out.totals + VERTICES, 1u);
            out.pool[vertex] = {point.x, point.y, point.z, neighbours[j], neighbours[k], exposed};
            out.entries[atomicAdd(out.end + first_circle + j, 1)] = make_entry(angle_on_j, vertex);
            out.entries[atomicAdd(out.end + first_circle + k, 1)] = make_entry(angle_on_k, vertex);
        }
    }
}

// The geometry of caps, in `float`. It has fixed limits, and does not handle degenerate input.
#pragma once

#include "grid.cuh"

constexpr int WARP = 32;
constexpr u32 ALL_LANES = ~0u;
// The most caps that one sphere may have.
constexpr int MAX_CAPS = 96;

// What a neighbour covers of a sphere, scaled to radius 1: the unit axis, and in `w` the cosine of
// the angle between the axis and the cap's circle.
using Cap = float4;

__device__ inline float dot(float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

// How many of the bits below `position` are set.
__device__ inline int bits_below(u32 bits, int position) {
    return __popc(bits & ((1u << position) - 1));
}

// Lists the caps of sphere `i`, and the neighbour that makes each. A whole warp calls this, and
// every lane gets their number.
__device__ inline int list_caps(GridView grid, int i, Cap* caps, u32* neighbours) {
    const int lane = threadIdx.x % WARP;
    const float4 self = grid.spheres[i];
    int listed = 0;
    // Three cells along x are adjacent in memory, so the 27 cells make nine runs of spheres.
    for (int run = 0; run < 9; ++run) {
        const int middle =
            grid.cell_of_sphere[i] + CELLS_ACROSS * (run % 3 - 1 + CELLS_ACROSS * (run / 3 - 1));
        for (int first = grid.cell_start[middle - 1], end = grid.cell_start[middle + 2];
             first < end; first += WARP) {
            const int j = first + lane;
            const float4 other = grid.spheres[min(j, end - 1)];
            const float4 offset = {other.x - self.x, other.y - self.y, other.z - self.z, 0};
            const float squared = dot(offset, offset), inverse = rsqrtf(squared);
            const float cosine =
                (squared - (other.w - self.w) * (other.w + self.w)) * inverse / (2 * self.w);
            const bool cuts = j < end && j != i && cosine < 1;
            const u32 cutting = __ballot_sync(ALL_LANES, cuts);
            const int slot = listed + bits_below(cutting, lane);
            listed += __popc(cutting);
            if (listed > MAX_CAPS) __trap();
            if (cuts) {
                caps[slot] = {offset.x * inverse, offset.y * inverse, offset.z * inverse, cosine};
                neighbours[slot] = j;
            }
        }
    }
    return listed;
}

// The roundings are spelled out, so that the answer is the same with `a` and `b` swapped.
__device__ inline bool circles_cross(Cap a, Cap b) {
    const float between = __fmaf_rn(a.x, b.x, __fmaf_rn(a.y, b.y, __fmul_rn(a.z, b.z)));
    const float excess = __fmaf_rn(-a.w, b.w, between);
    return __fmul_rn(excess, excess) < __fmul_rn(__fmaf_rn(-a.w, a.w, 1), __fmaf_rn(-b.w, b.w, 1));
}

struct Crossing {
    float4 point;
    // Around the circle, from 0 to 2 pi. It is never -0, so that angles order as their bits do.
    float angle;
};

// One end of the arc that `b` covers of the circle of `a`.
__device__ inline Crossing end_of_arc(Cap a, Cap b, bool second) {
    const float radius_squared = (1 - a.w) * (1 + a.w);
    // Unit vectors `u` and `v` in the circle's plane, without a branch or a square root.
    const float sign = copysignf(1, a.z), scale = __fdividef(-1, sign + a.z);
    const float mixed = a.x * a.y * scale;
    const float4 u = {1 + sign * a.x * a.x * scale, sign * mixed, -sign * a.x, 0};
    const float4 v = {mixed, sign + a.y * a.y * scale, -a.y, 0};

    // In that plane, the plane of `b` is a line with the normal (x, y).
    const float x = dot(b, u), y = dot(b, v), inverse = rsqrtf(x * x + y * y);
    const float to_line = (b.w - a.w * dot(a, b)) * inverse;
    const float along_line =
        sqrtf(fmaxf(radius_squared - to_line * to_line, 0)) * (second ? 1 : -1);
    const float p = (x * to_line - y * along_line) * inverse;
    const float q = (y * to_line + x * along_line) * inverse;

    const float4 point = {a.x * a.w + u.x * p + v.x * q, a.y * a.w + u.y * p + v.y * q,
                          a.z * a.w + u.z * p + v.z * q, 0};
    const float angle = atan2f(q, p);
    return {point, angle < 0 ? angle + 6.2831853f : fabsf(angle)};
}

// Whether no other cap covers `point`, where the circles of caps `j` and `k` cross.
__device__ inline bool is_exposed(float4 point, const Cap* caps, int count, int j, int k) {
    for (int m = 0; m < count; ++m) {
        if (m != j && m != k && dot(point, caps[m]) > caps[m].w) return false;
    }
    return true;
}

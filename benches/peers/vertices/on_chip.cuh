// The fast way: count a sphere's vertices first, sort each list in shared memory, and write it
// once, packed.
#pragma once

#include "caps.cuh"
#include "result.cuh"

constexpr int ON_CHIP_WARPS = 4;

// Which circles cross one circle, as a bit for each.
struct Partners {
    static constexpr int WORDS = MAX_CAPS / WARP;
    static_assert(WORDS == 3, "the sums below are written out");
    u32 words[WORDS];

    __device__ int count() const { return __popc(words[0]) + __popc(words[1]) + __popc(words[2]); }

    __device__ int count_before(int k) const {
        return bits_below(words[k / WARP], k % WARP) + (k >= WARP ? __popc(words[0]) : 0) +
               (k >= 2 * WARP ? __popc(words[1]) : 0);
    }
};

// A block for each sphere, and a warp for each of its circles in turn. Two circles that cross have
// two vertices, which belong to the later circle. Both circles can then work out their indices.
__global__ void vertices_on_chip(GridView grid, ResultView out) {
    __shared__ Cap caps[MAX_CAPS];
    __shared__ u32 neighbours[MAX_CAPS];
    __shared__ Partners partners[MAX_CAPS];
    // Sums over the circles before each: of their earlier partners, and of all their partners.
    __shared__ u32 owned_before[MAX_CAPS], listed_before[MAX_CAPS];
    // The sphere's first vertex, entry and circle.
    __shared__ u32 first[TOTALS];
    __shared__ __align__(16) Entry lists[ON_CHIP_WARPS][MAX_ENTRIES];
    __shared__ unsigned char partner_list[ON_CHIP_WARPS][MAX_CAPS];
    __shared__ int shared_count;
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;

    if (warp == 0) shared_count = list_caps(grid, blockIdx.x, caps, neighbours);
    __syncthreads();
    const int count = shared_count;

    for (int j = warp; j < count; j += ON_CHIP_WARPS) {
        for (int word = 0; word < Partners::WORDS; ++word) {
            const int k = word * WARP + lane;
            partners[j].words[word] =
                word * WARP < count
                    ? __ballot_sync(ALL_LANES,
                                    k < count && k != j && circles_cross(caps[j], caps[k]))
                    : 0;
        }
    }
    __syncthreads();

    if (warp == 0) {
        // One scan makes both sums, each in one half of a word.
        static_assert(MAX_CAPS * MAX_CAPS <= 0xffff);
        u32 carry = 0;
        for (int j = lane; j - lane < count; j += WARP) {
            const u32 own = j < count ? partners[j].count_before(j) | partners[j].count() << 16 : 0;
            u32 sum = own;
            for (int step = 1; step < WARP; step *= 2) {
                const u32 earlier = __shfl_up_sync(ALL_LANES, sum, step);
                if (lane >= step) sum += earlier;
            }
            if (j < count) {
                owned_before[j] = (carry + sum - own) & 0xffff;
                listed_before[j] = (carry + sum - own) >> 16;
            }
            carry += __shfl_sync(ALL_LANES, sum, WARP - 1);
        }
        if (lane < TOTALS) {
            first[lane] = atomicAdd(out.totals + lane, lane == VERTICES  ? 2 * (carry & 0xffff)
                                                       : lane == ENTRIES ? 2 * (carry >> 16)
                                                                         : count);
        }
    }
    __syncthreads();

    static_assert(MAX_CAPS <= ON_CHIP_WARPS * WARP, "each circle gets a thread");
    if (const int j = threadIdx.x; j < count) {
        const int circle = first[CIRCLES] + j, start = first[ENTRIES] + 2 * listed_before[j];
        out.circles[circle] = {blockIdx.x, neighbours[j]};
        out.begin[circle] = start;
        out.end[circle] = start + 2 * partners[j].count();
    }

    for (int j = warp; j < count; j += ON_CHIP_WARPS) {
        // With the partners packed, no lane idles on a circle that does not cross.
        int length = 0;
        const int start = first[ENTRIES] + 2 * listed_before[j];
        for (int word = 0; word * WARP < count; ++word) {
            const u32 bits = partners[j].words[word];
            if (bits >> lane & 1) {
                partner_list[warp][length / 2 + bits_below(bits, lane)] = word * WARP + lane;
            }
            length += 2 * __popc(bits);
        }
        if (length > MAX_ENTRIES) __trap();
        __syncwarp();

        for (int at = lane; at < length; at += WARP) {
            const int k = partner_list[warp][at / 2], side = at & 1, owner = max(j, k);
            const auto [point, angle] = end_of_arc(caps[j], caps[k], side);
            const u32 pair = owned_before[owner] + partners[owner].count_before(min(j, k));
            // Where the covered arc of one circle starts, that of the other ends.
            const u32 vertex = first[VERTICES] + 2 * pair + (side ^ (k > j));
            lists[warp][at] = make_entry(angle, vertex);
            if (k < j) {
                const u32 exposed = is_exposed(point, caps, count, j, k);
                out.pool[vertex] = {point.x,       point.y,       point.z,
                                    neighbours[j], neighbours[k], exposed};
            }
        }
        __syncwarp();

        // No two entries are equal, so an entry's place is the number of smaller ones. A list's
        // length is even, so one load can fetch two.
        const auto* twos = reinterpret_cast<const ulonglong2*>(lists[warp]);
        for (int at = lane; at < length; at += WARP) {
            const Entry entry = lists[warp][at];
            int rank = 0;
            for (int other = 0; other < length / 2; ++other) {
                const ulonglong2 two = twos[other];
                rank += (two.x < entry) + (two.y < entry);
            }
            out.entries[start + rank] = entry;
        }
        __syncwarp();
    }
}

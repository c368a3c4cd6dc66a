// The usual way to append from a CUDA kernel: one `atomicAdd` for each item.
#pragma once

#include "check.cuh"

struct Appender {
    u32* items;
    u32* count;
    u32 capacity;

    // Left plain on purpose: the compiler merges the additions of a warp into one.
    __device__ void push(u32 item) const {
        const u32 slot = atomicAdd(count, 1u);
        if (slot < capacity) items[slot] = item;
    }
};

// An output with room for exactly the items that are expected.
template <class T>
struct Output {
    Digest expected;
    DeviceVector<T> items;
    DeviceVector<u32> count;

    explicit Output(Digest expected) : expected(expected), items(expected.count), count(1) {}

    // Empties the output, and returns the handle that a kernel fills it through.
    Appender restart() {
        zero(count);
        return {raw(items), raw(count), static_cast<u32>(items.size())};
    }

    void check(const char* impl) const {
        expect_equal(impl, Digest{count[0], digest(items).checksum}, expected);
    }
};

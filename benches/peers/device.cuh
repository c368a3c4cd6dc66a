// Device memory, launch geometry and CUDA errors.
#pragma once

#include <cuda_runtime.h>
#include <thrust/device_vector.h>

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

using u32 = std::uint32_t;
using u64 = std::uint64_t;

#define CUDA_CHECK(call) throw_on_error((call), __FILE__, __LINE__)

inline void throw_on_error(cudaError_t status, const char* file, int line) {
    if (status != cudaSuccess) {
        throw std::runtime_error(std::string(file) + ":" + std::to_string(line) + ": " +
                                 cudaGetErrorName(status) + ": " + cudaGetErrorString(status));
    }
}

template <class T>
using DeviceVector = thrust::device_vector<T>;

template <class T>
T* raw(DeviceVector<T>& vector) {
    return thrust::raw_pointer_cast(vector.data());
}

template <class T>
const T* raw(const DeviceVector<T>& vector) {
    return thrust::raw_pointer_cast(vector.data());
}

// Enqueues a memset and returns at once, where `thrust::fill` would wait for the device.
template <class T>
void zero(DeviceVector<T>& vector) {
    CUDA_CHECK(cudaMemsetAsync(raw(vector), 0, vector.size() * sizeof(T)));
}

constexpr u32 BLOCK_THREADS = 256;

// The grid that gives each of `items` a thread.
inline u32 blocks_for(std::size_t items) {
    return static_cast<u32>((items + BLOCK_THREADS - 1) / BLOCK_THREADS);
}

__device__ inline u32 thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Allocates the scratch space of the CUB call `algorithm(scratch, bytes)`, and returns a function
// that makes the call. This keeps allocation out of the timed region.
template <class Algorithm>
auto with_scratch(Algorithm algorithm) {
    std::size_t needed = 0;
    CUDA_CHECK(algorithm(nullptr, needed));
    // CUB takes a null pointer as a request for the size, so the space must not be empty.
    return [algorithm, scratch = DeviceVector<char>(needed + 1)]() mutable {
        std::size_t bytes = scratch.size();
        CUDA_CHECK(algorithm(raw(scratch), bytes));
    };
}

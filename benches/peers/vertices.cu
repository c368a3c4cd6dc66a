// For each circle where a neighbour cuts a sphere, list the vertices on it in order of angle. The
// time runs from spheres on the device to the pool and the lists on the device, grid included.

#include <cub/device/device_segmented_sort.cuh>

#include <cstdlib>

#include "cases.cuh"
#include "timing.cuh"
#include "vertices/audit.cuh"
#include "vertices/on_chip.cuh"
#include "vertices/plain.cuh"

namespace {

// A ribosomal subunit, with the probe of water.
constexpr const char* PROTEIN = "/spheres/4v5a_30s.xyzr";
constexpr double PROBE = 1.4;

// The kernels do not test for room, so they get far more to spare than `audit` tolerates.
std::size_t room_for(u32 expected) { return expected + expected / 64 + MAX_ENTRIES; }

void run_plain(const char* name, const DeviceVector<Sphere>& spheres, Counts expected) {
    Grid grid(spheres);
    const std::size_t max_circles = room_for(expected.circles);
    Result result(room_for(expected.vertices), max_circles * MAX_ENTRIES, max_circles);
    DeviceVector<Entry> rows(result.entries.size());
    ResultView unsorted = result.view();
    unsorted.entries = raw(rows);

    const auto blocks = static_cast<u32>((spheres.size() + PLAIN_WARPS - 1) / PLAIN_WARPS);
    u32 circles = 0;
    const auto push = [&] {
        grid.fill();
        zero(result.totals);
        vertices_plain<<<blocks, PLAIN_WARPS * WARP>>>(grid.view(), unsorted);
        // CUB takes the number of rows from the host.
        CUDA_CHECK(cudaMemcpy(&circles, unsorted.totals + CIRCLES, sizeof circles,
                              cudaMemcpyDeviceToHost));
    };
    // Every run finds the same circles, so the first tells how much scratch space the sort needs.
    push();
    auto sort = with_scratch([&](void* scratch, std::size_t& bytes) {
        return cub::DeviceSegmentedSort::SortKeys(scratch, bytes, raw(rows), raw(result.entries),
                                                  std::int64_t{circles} * MAX_ENTRIES, circles,
                                                  unsorted.begin, unsorted.end);
    });
    const float ms = median_ms([&] {
        push();
        sort();
    });
    audit(name, "cuda-plain", result, grid.view(), expected);
    report(name, "cuda-plain", ms);
}

void run_on_chip(const char* name, const DeviceVector<Sphere>& spheres, Counts expected) {
    Grid grid(spheres);
    const std::size_t max_vertices = room_for(expected.vertices);
    Result result(max_vertices, 2 * max_vertices, room_for(expected.circles));
    const auto blocks = static_cast<u32>(spheres.size());
    const float ms = median_ms([&] {
        grid.fill();
        zero(result.totals);
        vertices_on_chip<<<blocks, ON_CHIP_WARPS * WARP>>>(grid.view(), result.view());
    });
    audit(name, "cuda-on-chip", result, grid.view(), expected);
    report(name, "cuda-on-chip", ms);
}

void run_protein(const char* name) {
    const char* data = std::getenv("WARPVEC_DATA");
    if (data == nullptr) {
        std::fprintf(stderr, "peers: %s is skipped, since WARPVEC_DATA is not set\n", name);
        return;
    }
    const DeviceVector<Sphere> spheres = read_spheres(std::string(data) + PROTEIN, PROBE);
    const Counts expected = expected_counts(spheres);
    print_counts(name, "reference", expected);
    run_plain(name, spheres, expected);
    run_on_chip(name, spheres, expected);
}

}  // namespace

std::vector<Case> vertices_cases() { return {{"vertices-50k", run_protein}}; }

// The cases of the program `peers`.

#include "cases.cuh"

std::vector<Case> all_cases() {
    std::vector<Case> cases;
    for (const auto& family : {filter_cases(), expand_cases(), rows_cases(), count_cases(),
                               sort_cases(), scan_cases(), transpose_cases(), histogram_cases(),
                               vertices_cases(), transfers_cases(), bfs_cases(), md_cases(),
                               isosurface_cases()}) {
        cases.insert(cases.end(), family.begin(), family.end());
    }
    return cases;
}

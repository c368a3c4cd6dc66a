// The benchmark cases, by family.
#pragma once

#include <vector>

struct Case {
    const char* name;
    // Times, checks and reports each implementation. Throws on a wrong result or a CUDA error.
    void (*run)(const char* name);
};

// Those of the program that is being built.
std::vector<Case> all_cases();

std::vector<Case> filter_cases();
std::vector<Case> expand_cases();
std::vector<Case> rows_cases();
std::vector<Case> count_cases();
std::vector<Case> sort_cases();
std::vector<Case> scan_cases();
std::vector<Case> transpose_cases();
std::vector<Case> histogram_cases();
std::vector<Case> vertices_cases();
std::vector<Case> transfers_cases();
std::vector<Case> bfs_cases();
std::vector<Case> md_cases();
std::vector<Case> isosurface_cases();

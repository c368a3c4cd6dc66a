// The input: spheres from a file.
#pragma once

#include <fstream>
#include <vector>

#include "../device.cuh"

struct Sphere {
    double x, y, z, radius;
};

// Reads lines of `x y z radius`, and adds `probe` to each radius.
inline std::vector<Sphere> read_spheres(const std::string& path, double probe) {
    std::ifstream file(path);
    if (!file) throw std::runtime_error("cannot open " + path);
    std::vector<Sphere> spheres;
    for (Sphere sphere; !(file >> std::ws).eof();) {
        if (!(file >> sphere.x >> sphere.y >> sphere.z >> sphere.radius)) {
            throw std::runtime_error(path + ": sphere " + std::to_string(spheres.size() + 1) +
                                     " is not four numbers");
        }
        sphere.radius += probe;
        spheres.push_back(sphere);
    }
    if (spheres.empty()) throw std::runtime_error(path + " holds no spheres");
    return spheres;
}

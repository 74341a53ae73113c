#include "bench/sweep.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include <fmt/format.h>

#include "core/text.h"

namespace plyline::bench {

std::vector<Point> plan_points(const std::vector<size_t>& batches, std::vector<size_t> threads,
                               const std::vector<size_t>& arms, size_t cores) {
    if (threads.empty()) {
        for (size_t count = 1; count < cores; count *= 2) {
            threads.push_back(count);
        }
        threads.push_back(cores);
    }
    std::vector<Point> points;
    for (const size_t batch : batches) {
        for (const size_t count : threads) {
            for (const size_t runs :
                 arms.empty() ? std::vector<size_t>{1, std::max<size_t>(cores / count, 1)} : arms) {
                const Point point = {batch, count, runs};
                if (std::ranges::find(points, point) == points.end()) {
                    points.push_back(point);
                }
            }
        }
    }
    return points;
}

// ARM has a part's number in place of a name.
std::string cpu_name() {
    std::ifstream facts("/proc/cpuinfo");
    std::string name;
    std::string numbers;
    for (std::string line; std::getline(facts, line) && !line.empty();) {
        const std::string_view key = trim(std::string_view(line).substr(0, line.find(':')));
        const std::string_view value = trim(std::string_view(line).substr(line.find(':') + 1));
        if (key == "model name") {
            name = value;
        } else if (key == "cpu family" || key == "model" || key == "CPU implementer" || key == "CPU part") {
            numbers += fmt::format("{}{}", numbers.empty() ? "" : "/", value);
        }
    }
    return fmt::format("{} ({})", name.empty() ? "CPU" : name, numbers);
}

double load_average() {
    double load = 0;
    getloadavg(&load, 1);
    return load;
}

std::string describe_files(const std::vector<std::string>& paths) {
    std::string text;
    for (const std::filesystem::path path : paths) {
        std::error_code not_a_file;
        const uintmax_t size = std::filesystem::file_size(path, not_a_file);
        text += fmt::format("{}{}{}", text.empty() ? "" : ", ",
                            (path.has_filename() ? path : path.parent_path()).filename().string(),
                            not_a_file ? "" : fmt::format(" ({} bytes)", size));
    }
    return text;
}

}  // namespace plyline::bench

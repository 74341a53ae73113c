#include "core/system_memory.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>

namespace plyline {
namespace {

uint64_t number_after(const std::filesystem::path& path, std::string_view label) {
    std::ifstream file(path);
    for (std::string word; file >> word && word != label;) {
    }
    uint64_t number = 0;
    file >> number;
    return number;
}

// Files in the cache do not count as used, since the system would drop them.
uint64_t room_in_cgroup(const std::filesystem::path& group) {
    uint64_t limit = 0;
    if (!(std::ifstream(group / "memory.max") >> limit)) {
        return std::numeric_limits<uint64_t>::max();
    }
    const std::filesystem::path figures = group / "memory.stat";
    return limit - std::min(limit, number_after(figures, "anon") + number_after(figures, "shmem"));
}

}  // namespace

uint64_t memory_figure(std::string_view label) {
    return 1024 * number_after("/proc/meminfo", label);
}

uint64_t available_memory() {
    std::filesystem::path group = "/sys/fs/cgroup";
    uint64_t room = std::min(memory_figure("MemAvailable:"), room_in_cgroup(group));
    std::ifstream memberships("/proc/self/cgroup");
    for (std::string line; std::getline(memberships, line);) {
        for (const auto& name : std::filesystem::path(line.starts_with("0::/") ? line.substr(4) : "")) {
            room = std::min(room, room_in_cgroup(group /= name));
        }
    }
    return room;
}

}  // namespace plyline

#include "match/affinity.h"

#include <sched.h>

#include <algorithm>
#include <fstream>

#include "core/error.h"
#include "core/numbers.h"
#include "core/text.h"

namespace plyline::match {
namespace {

bool is_first_of_its_core(int cpu) {
    std::ifstream siblings(fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu));
    int first = 0;
    return !(siblings >> first) || first == cpu;
}

}  // namespace

std::optional<std::vector<int>> parse_cpu_list(std::string_view text) {
    std::vector<int> cpus;
    for (const std::string_view part : split(text, ',')) {
        const std::vector<std::string_view> ends = split(part, '-');
        const std::optional<uint64_t> first = parse_count(ends.front());
        const std::optional<uint64_t> last = parse_count(ends.back());
        if (ends.size() > 2 || !first || !last || *first > *last || *last >= CPU_SETSIZE) {
            return std::nullopt;
        }
        for (uint64_t cpu = *first; cpu <= *last; ++cpu) {
            cpus.push_back(static_cast<int>(cpu));
        }
    }
    return cpus;
}

std::vector<int> usable_cpus(const std::vector<int>& wanted) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
        throw_system_error("-use-affinity", "cannot list the processors");
    }
    std::vector<int> cpus;
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
        if (CPU_ISSET(cpu, &allowed)) {
            cpus.push_back(cpu);
        } else if (std::ranges::count(wanted, cpu) > 0) {
            throw UsageError("-use-affinity: there is no processor {} that this process may use", cpu);
        }
    }
    std::ranges::stable_partition(cpus, is_first_of_its_core);
    return wanted.empty() ? cpus : wanted;
}

void bind_this_thread(std::span<const int> cpus) {
    cpu_set_t chosen;
    CPU_ZERO(&chosen);
    for (const int cpu : cpus) {
        CPU_SET(cpu, &chosen);
    }
    if (sched_setaffinity(0, sizeof chosen, &chosen) != 0) {
        throw_system_error("-use-affinity", "cannot bind a game to its processors");
    }
}

}  // namespace plyline::match

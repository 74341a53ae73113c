#include "bench/baseline.h"

#include <algorithm>

#include "core/error.h"

namespace plyline::bench {

void require_like(const Results& baseline, const std::string& path, const Conditions& conditions,
                  std::span<const Point> points) {
    if (!baseline.is_complete) {
        throw UsageError("{}: the baseline is partial: its sweep did not finish", path);
    }
    const auto require_same = [&](std::string_view what, const std::string& then, const std::string& now) {
        if (then != now) {
            throw UsageError("{}: the baseline is unlike this sweep: it has the {} {:?}, not {:?}", path,
                             what, then, now);
        }
    };
    const Conditions& earlier = baseline.conditions;
    require_same("net", earlier.net, conditions.net);
    require_same("workload", earlier.workload, conditions.workload);
    require_same("settings", earlier.settings, conditions.settings);
    require_same("CPU", earlier.cpu, conditions.cpu);
    require_same("number of cores", std::to_string(earlier.cpu_count), std::to_string(conditions.cpu_count));
    for (const Point& point : points) {
        if (!baseline.find(point)) {
            throw UsageError("{}: the baseline is partial: it lacks {}", path, point.name());
        }
    }
}

std::vector<std::string> regressions(const Results& baseline, const Results& results, double tolerance) {
    std::vector<std::string> lines;
    for (const Run& run : results.runs) {
        const std::optional<Timing>& then = baseline.find(run.point)->timing;
        if (!then) {
            continue;
        }
        if (!run.timing) {
            lines.push_back(run.point.name() + " now runs out of memory");
            continue;
        }
        const double slowing = run.timing->ms_per_update / then->ms_per_update - 1;
        if (slowing > std::max({tolerance, then->spread, run.timing->spread})) {
            lines.push_back(fmt::format("{} is {:.1f}% slower: {:.4g} ms, from {:.4g}", run.point.name(),
                                        100 * slowing, run.timing->ms_per_update, then->ms_per_update));
        }
    }
    return lines;
}

}  // namespace plyline::bench

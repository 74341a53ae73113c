// What a sweep has measured, and its file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace plyline::bench {

struct Point {
    size_t batch = 0;
    size_t threads = 1;  // Of each arm.
    size_t arms = 1;     // Runs side by side.

    size_t cores() const { return threads * arms; }
    std::string name() const;
    bool operator==(const Point&) const = default;
};

struct Timing {
    double ms_per_update = 0;  // The median over every arm's updates.
    double spread = 0;         // Their interquartile range, over the median.
    // Samples that an update takes from the producer: fewer than a batch where experience is used again.
    double fresh_samples = 0;
    double producer_speed = 0;  // Samples for each second of one core.
    std::string learner;        // As it describes itself.
    // Throughput goes by this, since the median leaves out the rare long waits for a core.
    double mean_ms = ms_per_update;
};

struct Run {
    Point point;
    std::optional<Timing> timing;  // Nothing if it ran out of memory.

    // These two are for a run with a timing, and all its arms together.
    double samples_per_second() const;
    double producer_cores() const;
};

// What must be the same for two sweeps to be compared.
struct Conditions {
    std::string cpu;
    size_t cpu_count = 0;
    std::string net;
    std::string workload;
    std::string settings;  // The flags that were given for the learner and the producer.

    bool operator==(const Conditions&) const = default;
};

struct Results {
    Conditions conditions;
    std::string version;
    double load = 0;  // The machine's load average at the start.
    size_t reps = 0;
    bool is_complete = false;
    std::vector<Run> runs;

    const Run* find(const Point& point) const;
    bool is_oversubscribed(const Point& point) const { return point.cores() > conditions.cpu_count; }

    // With the producers on the same cores. An estimate: the stages were timed apart.
    double end_to_end(const Run& run) const;

    // The fastest end to end that fits the cores, with at most so many arms. Null if there is none.
    const Run* best(size_t most_arms = SIZE_MAX) const;
};

// The median, and the interquartile range over it.
std::pair<double, double> median_and_spread(std::vector<double> values);

std::string results_json(const Results& results);

// Throws Error, naming the file.
Results read_results(const std::string& path);

}  // namespace plyline::bench

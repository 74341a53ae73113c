// How busy this machine and some of its processes are, from /proc and nvidia-smi.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/stopwatch.h"
#include "monitor/gpu_load.h"

namespace plyline::monitor {

struct ProcessLoad {
    std::optional<double> busy_cores;
    uint64_t resident_bytes = 0;
};

// Processor time is measured since the look before, so the first look has none.
struct MachineLoad {
    std::optional<double> busy_share;
    uint64_t used_bytes = 0;
    uint64_t total_bytes = 0;
    std::map<int, ProcessLoad> processes;
    std::vector<GpuLoad> gpus;
    std::string gpu_problem;
};

class LoadMeter {
public:
    MachineLoad measure(std::span<const int> processes);

private:
    void measure_processors(MachineLoad& load);
    void measure_processes(std::span<const int> processes, MachineLoad& load);
    void measure_gpus_if_due();

    double busy_ticks_ = 0;
    double all_ticks_ = 0;
    std::map<int, double> process_ticks_;
    Stopwatch since_processes_;
    std::vector<GpuLoad> gpus_;
    std::string gpu_problem_;
    std::optional<Stopwatch> since_gpus_;
};

}  // namespace plyline::monitor

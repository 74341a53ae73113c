#include "monitor/machine_load.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "core/error.h"
#include "core/numbers.h"
#include "core/system_memory.h"
#include "core/text.h"

namespace plyline::monitor {
namespace {

// nvidia-smi takes a while to start, and one that has failed will mostly fail again.
constexpr double kGpuPeriodSeconds = 2;
constexpr double kGpuRetrySeconds = 60;

// The words after the first line's `label`, or after its last ")" for a process. 0 for any that is no number.
std::vector<double> proc_numbers(const std::string& path, std::string_view label) {
    std::vector<double> numbers;
    std::ifstream file(path);
    for (std::string line; numbers.empty() && std::getline(file, line);) {
        if (const size_t place = line.rfind(label); place != std::string::npos) {
            for (const std::string_view word :
                 split_words(std::string_view(line).substr(place + label.size()))) {
                numbers.push_back(parse_real(word).value_or(0));
            }
        }
    }
    return numbers;
}

}  // namespace

MachineLoad LoadMeter::measure(std::span<const int> processes) {
    MachineLoad load = {.total_bytes = memory_figure("MemTotal:")};
    load.used_bytes = load.total_bytes - std::min(load.total_bytes, memory_figure("MemAvailable:"));
    measure_processors(load);
    measure_processes(processes, load);
    measure_gpus_if_due();
    load.gpus = gpus_;
    load.gpu_problem = gpu_problem_;
    return load;
}

void LoadMeter::measure_processors(MachineLoad& load) {
    enum Field : size_t { user, nice, system, idle, disk_wait, interrupts, soft_interrupts, stolen };
    const std::vector<double> ticks = proc_numbers("/proc/stat", "cpu ");
    if (ticks.size() <= stolen) {
        return;
    }
    const double busy =
        ticks[user] + ticks[nice] + ticks[system] + ticks[interrupts] + ticks[soft_interrupts];
    const double all = busy + ticks[idle] + ticks[disk_wait] + ticks[stolen];
    if (all_ticks_ > 0 && all > all_ticks_) {
        load.busy_share = std::clamp((busy - busy_ticks_) / (all - all_ticks_), 0.0, 1.0);
    }
    busy_ticks_ = busy;
    all_ticks_ = all;
}

void LoadMeter::measure_processes(std::span<const int> processes, MachineLoad& load) {
    // Fields 14, 15 and 24 of proc_pid_stat(5); the first two fields end at the bracket.
    constexpr size_t kUserTicks = 11;
    constexpr size_t kSystemTicks = 12;
    constexpr size_t kResidentPages = 21;
    const double elapsed_ticks = since_processes_.seconds() * static_cast<double>(sysconf(_SC_CLK_TCK));
    since_processes_.restart();
    const std::map<int, double> before = std::exchange(process_ticks_, {});
    for (const int process : processes) {
        const std::vector<double> fields = proc_numbers(fmt::format("/proc/{}/stat", process), ")");
        if (fields.size() <= kResidentPages) {
            continue;
        }
        process_ticks_[process] = fields[kUserTicks] + fields[kSystemTicks];
        ProcessLoad& own = load.processes[process];
        own.resident_bytes = static_cast<uint64_t>(fields[kResidentPages]) * sysconf(_SC_PAGESIZE);
        if (before.contains(process)) {
            own.busy_cores = (process_ticks_[process] - before.at(process)) / elapsed_ticks;
        }
    }
}

void LoadMeter::measure_gpus_if_due() {
    if (since_gpus_ &&
        since_gpus_->seconds() < (gpu_problem_.empty() ? kGpuPeriodSeconds : kGpuRetrySeconds)) {
        return;
    }
    try {
        gpus_ = measure_gpus();
        gpu_problem_.clear();
    } catch (const Error& error) {
        gpus_.clear();
        gpu_problem_ = error.what();
    }
    since_gpus_.emplace();
}

}  // namespace plyline::monitor

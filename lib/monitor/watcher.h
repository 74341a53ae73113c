// What run-watch shows at one moment, and its forms as plain lines and as JSON.
#pragma once

#include <string>

#include "monitor/experiment.h"
#include "monitor/machine_load.h"

namespace plyline::monitor {

struct View {
    Snapshot snapshot;
    MachineLoad load;

    // Null if the run has no trainer on this machine.
    const ProcessLoad* load_of(const RunView& run) const;
};

class Watcher {
public:
    explicit Watcher(const std::string& folder) : experiment_(folder, Validations::sampled) {}

    // The first look takes a quarter of a second, to measure the load.
    View look();

private:
    Experiment experiment_;
    LoadMeter meter_;
    bool has_looked_ = false;
};

// "CPU 87%, memory 3.1 GiB of 15.6 GiB" and the like for each GPU, without a line ending.
std::string machine_line(const MachineLoad& load);

// The runs, the tunes, the tester and the ranking. No control byte of a user's text gets through.
std::string experiment_lines(const Snapshot& snapshot);

// One line, with its ending.
std::string view_json(const View& view);

}  // namespace plyline::monitor

// A run's metrics.jsonl: one JSON object a line, in rising order of step.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/descriptor.h"

namespace plyline::train {

// The loss, speed and share are of the steps since the line before.
struct Metrics {
    uint64_t step = 0;
    uint64_t samples = 0;
    double epoch = 0;
    double loss = 0;
    double learning_rate = 0;
    double samples_per_second = 0;
    double wait_share = 0;
    double seconds = 0;
    std::optional<double> validation_loss;
};

class MetricsFile {
public:
    // Drops torn lines and those beyond `resumed_step`, which are about to be trained again. A run at
    // step 0 keeps none.
    MetricsFile(std::string path, uint64_t resumed_step);

    // With one write, so that a reader seldom sees part of a line.
    void append(const Metrics& metrics);

    // Call before a checkpoint, which must not outlast the lines that lead to it.
    void sync();

private:
    std::string path_;
    Descriptor file_;
};

}  // namespace plyline::train

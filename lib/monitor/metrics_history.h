// Follows a metrics.jsonl that may grow, be torn, be replaced or be absent, at a bounded cost for each look.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/input_file.h"
#include "monitor/curve.h"

namespace plyline::monitor {

struct RunCurves {
    Curve loss;
    Curve validation_loss;
    Curve speed;
    Curve learning_rate;
};

// A long backlog is sampled at even intervals. Validation losses are rare, so samples miss most of them;
// finding every one costs a search through the whole file.
enum class Validations { sampled, all };

class MetricsHistory {
public:
    MetricsHistory(std::string path, Validations validations)
        : path_(std::move(path)), validations_(validations) {}

    // Takes in what is new. Returns whether there was anything.
    bool refresh();

    const RunCurves& curves() const { return curves_; }
    uint64_t damaged_lines() const { return damaged_lines_; }

private:
    void forget();
    std::string bytes_before_offset(const InputFile& file) const;
    void sample_backlog(const InputFile& file, uint64_t end);
    void take_line(std::string_view line, bool takes_validation);

    std::string path_;
    Validations validations_;
    RunCurves curves_;
    uint64_t damaged_lines_ = 0;
    uint64_t offset_ = 0;   // Of the first line that has not been taken.
    std::string landmark_;  // What stood before it. If that changes, this is another file.
};

}  // namespace plyline::monitor

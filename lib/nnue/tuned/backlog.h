// The optimiser steps that some rows of the transformer have yet to take.
//
// The optimisers move every row at every step, but a batch uses only about half of the rows, and fetching the
// others from memory would be much of a step's time. Their gradient is zero, so their steps are put off and
// replayed in registers when the row is next needed. The result is the same to the bit.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "train/optimiser.h"

namespace plyline::nnue::tuned {

// train::UpdateRule in single precision.
struct Rule {
    Rule() = default;
    explicit Rule(const train::UpdateRule& rule)
        : beta1(static_cast<float>(rule.beta1)),
          first_gain(static_cast<float>(1 - rule.beta1)),
          beta2(static_cast<float>(rule.beta2)),
          second_gain(static_cast<float>(1 - rule.beta2)),
          epsilon(static_cast<float>(rule.epsilon)),
          decay(static_cast<float>(rule.decay)),
          rate(static_cast<float>(rule.rate)),
          is_adaptive(rule.is_adaptive),
          looks_ahead(rule.looks_ahead) {}

    float beta1 = 0;
    float first_gain = 0;
    float beta2 = 0;
    float second_gain = 0;
    float epsilon = 0;
    float decay = 1;
    float rate = 0;
    bool is_adaptive = true;
    bool looks_ahead = false;
};

inline bool any_looks_ahead(std::span<const Rule> steps) {
    return std::ranges::any_of(steps, &Rule::looks_ahead);
}

class Backlog {
public:
    explicit Backlog(size_t rows) : taken_(rows) { steps_.reserve(kMostSteps); }

    bool is_empty() const { return steps_.empty(); }
    bool is_full() const { return steps_.size() == kMostSteps; }
    std::span<const Rule> owed_by(size_t row) const { return std::span(steps_).subspan(taken_[row]); }

    void add(const Rule& step) { steps_.push_back(step); }
    void mark_up_to_date(size_t row) { taken_[row] = static_cast<uint8_t>(steps_.size()); }

    // Once every row is up to date.
    void clear() {
        steps_.clear();
        std::ranges::fill(taken_, 0);
    }

private:
    static constexpr size_t kMostSteps = 48;

    std::vector<Rule> steps_;
    std::vector<uint8_t> taken_;  // By row.
};

}  // namespace plyline::nnue::tuned

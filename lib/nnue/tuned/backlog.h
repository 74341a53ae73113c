// The optimiser steps that some rows of the transformer have yet to take.
//
// The optimisers move every row at every step, but a batch uses only some of the rows, and fetching the
// others from memory would be much of a step's time. Their gradient is zero, so their steps are put off and
// replayed in registers when the row is next needed. The result is the same to the bit.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "train/optimiser.h"

namespace plyline::nnue::tuned {

// Which of the optimiser's arrays some steps change, beside the weights and the second moment.
struct Touched {
    bool first_moment = false;
    bool other_moment = false;
    bool slow_weights = false;
};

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
          penalty(static_cast<float>(rule.penalty)),
          contrast(static_cast<float>(rule.contrast)),
          lookahead_alpha(static_cast<float>(rule.lookahead_alpha)),
          form(rule.form),
          is_adaptive(rule.is_adaptive),
          looks_ahead(rule.looks_ahead),
          moves_other(rule.moves_other) {}

    // Ranger's and AdamW's are, at every step.
    bool is_plain() const { return form == train::UpdateForm::moments && penalty == 0; }
    Touched touched() const { return {!moves_other, moves_other, looks_ahead}; }

    float beta1 = 0;
    float first_gain = 0;
    float beta2 = 0;
    float second_gain = 0;
    float epsilon = 0;
    float decay = 1;
    float rate = 0;
    float penalty = 0;
    float contrast = 0;
    float lookahead_alpha = 0;
    train::UpdateForm form = train::UpdateForm::moments;
    bool is_adaptive = true;
    bool looks_ahead = false;
    bool moves_other = false;
};

inline Touched touched_by(std::span<const Rule> steps) {
    Touched touched;
    for (const Rule& step : steps) {
        (step.moves_other ? touched.other_moment : touched.first_moment) = true;
        touched.slow_weights = touched.slow_weights || step.looks_ahead;
    }
    return touched;
}

class Backlog {
public:
    explicit Backlog(size_t rows) : taken_(rows) { steps_.reserve(kMostSteps); }

    bool is_empty() const { return steps_.empty(); }
    bool is_full() const { return steps_.size() == kMostSteps; }
    bool decays() const {
        return std::ranges::any_of(steps_,
                                   [](const Rule& step) { return step.decay != 1 || step.penalty != 0; });
    }
    std::span<const Rule> owed_by(size_t row) const { return std::span(steps_).subspan(taken_[row]); }

    // A row whose mark is not 0 has taken the step, and all before it.
    void add(const Rule& step, std::span<const uint8_t> marks) {
        steps_.push_back(step);
        const auto all = static_cast<uint8_t>(steps_.size());
        std::ranges::transform(marks, taken_, taken_.begin(),
                               [all](uint8_t mark, uint8_t taken) { return mark != 0 ? all : taken; });
    }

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

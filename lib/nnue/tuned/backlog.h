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

#include "train/optim/vector_rule.h"

namespace plyline::nnue::tuned {

using train::HostRule;
using train::Slot;

class Backlog {
public:
    explicit Backlog(size_t rows) : taken_(rows) { steps_.reserve(kMostSteps); }

    bool is_empty() const { return steps_.empty(); }
    bool has_room_for(const HostRule& step) const {
        return steps_.empty() || (steps_.size() < kMostSteps && steps_.front().form == step.form);
    }
    bool decays() const {
        return std::ranges::any_of(steps_, [](const HostRule& step) {
            return step.decay != 1 || step.penalty != 0 || step.relative_decay != 0;
        });
    }
    std::span<const HostRule> owed_by(size_t row) const { return std::span(steps_).subspan(taken_[row]); }

    // All that those steps read between them.
    train::SlotSet slots_owed_by(size_t row) const {
        if (taken_[row] == steps_.size()) {
            return 0;
        }
        return steps_[taken_[row] < lookahead_end_ ? lookahead_end_ - 1 : taken_[row]].reads();
    }

    // A row whose mark is not 0 has taken the step, and all before it.
    void add(const HostRule& step, std::span<const uint8_t> marks) {
        steps_.push_back(step);
        lookahead_end_ = step.lookahead_alpha != 0 ? steps_.size() : lookahead_end_;
        const auto all = static_cast<uint8_t>(steps_.size());
        std::ranges::transform(marks, taken_, taken_.begin(),
                               [all](uint8_t mark, uint8_t taken) { return mark != 0 ? all : taken; });
    }

    void mark_up_to_date(size_t row) { taken_[row] = static_cast<uint8_t>(steps_.size()); }

    // Once every row is up to date.
    void clear() {
        steps_.clear();
        lookahead_end_ = 0;
        std::ranges::fill(taken_, 0);
    }

private:
    static constexpr size_t kMostSteps = 48;

    std::vector<HostRule> steps_;  // They have one form.
    size_t lookahead_end_ = 0;     // One past the last that looks ahead.
    std::vector<uint8_t> taken_;   // By row.
};

}  // namespace plyline::nnue::tuned

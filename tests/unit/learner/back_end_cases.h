// The nets and settings on which a tuned back end is held to the reference one, and the comparison.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "learner/random_batch.h"
#include "nnue/learner/learner_settings.h"

namespace plyline::nnue {

struct Case {
    std::string label;
    std::string net;
    std::string flags;
    size_t threads;
    Head (*head)() = nullptr;  // In place of the net's own.
};

std::vector<Case> all_cases();

// Runs the reference back end once, for any number of others to be compared with.
class ReferenceRun {
public:
    explicit ReferenceRun(const Case& tested);

    const LearnerSettings& settings() const { return settings_; }

    // Trains a new learner that has settings(), and expects its losses, gradients and weights to be alike.
    void expect_alike(train::Learner& learner) const;

private:
    struct Outcome {
        double validation_loss = 0;
        Tensors gradients;
        std::vector<double> losses;
        Tensors weights;
    };

    Outcome exercise(train::Learner& learner) const;

    LearnerSettings settings_;
    Tensors start_;
    Outcome reference_;
};

// The L2 distance between two tensors; an empty second one counts as zeros.
double distance(std::span<const float> from, std::span<const float> to = {});

}  // namespace plyline::nnue

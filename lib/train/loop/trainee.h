// The settings, the learner and the validator of one invocation. A new run settles them at its first batch,
// since its defaults follow the data.
#pragma once

#include <memory>
#include <optional>

#include "train/loop/leader.h"
#include "train/loop/trainer.h"
#include "train/loop/validator.h"

namespace plyline::train {

// Throws Error if --validate names a file that is not there.
void check_validation_file(const TrainSettings& settings);

class Trainee {
public:
    // Finds what is wrong with the flags and the files without waiting for a batch. The references outlive
    // this.
    Trainee(TrainSettings settings, const TrainerParts& parts, std::optional<Checkpoint> checkpoint,
            RunState& state, Log& log);

    const TrainSettings& settings() const { return settings_; }
    const std::unique_ptr<Learner>& learner() const { return learner_; }
    std::optional<Validator>& validator() { return validator_; }

    // Makes it ready for a step. `offer` is null if no stream has told of its data, and `leader` without
    // ranks.
    void prepare(stream::DataOffer* offer, const stream::Batch& first, Leader* leader);

private:
    void fit_to(const DataScale& scale);
    void load();
    void take_up(const stream::DataFacts& facts);
    void choose_validator(stream::DataOffer* offer, const stream::Batch& first);
    void validate_on_held_out(stream::ValidationSet held_out, const stream::DataFacts& facts);
    void measure_best_again();

    TrainSettings settings_;
    const TrainerParts& parts_;
    RunState& state_;
    Log& log_;
    std::optional<Checkpoint> checkpoint_;  // Until the learner has been loaded, as is the next.
    std::optional<FoundWeights> initial_weights_;
    double initial_share_ = 1;    // Of the games, that the run of --init held out, if that is known.
    bool was_validated_ = false;  // By --validate, before this invocation.
    std::unique_ptr<Learner> learner_;
    std::optional<Validator> validator_;
};

}  // namespace plyline::train

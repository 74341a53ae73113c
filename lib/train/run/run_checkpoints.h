// Finds the checkpoints of a run. Reading them needs no lock, even while a trainer saves and prunes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/log.h"
#include "train/formats/checkpoint.h"

namespace plyline::train {

// The key of a checkpoint's metadata for RunState::validation_share.
inline constexpr const char* kValidationShareKey = "validation_share";
// And for the number of the stage, if the run has stages.
inline constexpr const char* kStageKey = "stage";

// The newest, unless one of these is set.
struct CheckpointChoice {
    std::optional<uint64_t> step;
    bool wants_best = false;      // The lowest loss on the validation set that the run used last.
    bool avoids_overfit = false;  // The best where the newest is clearly worse. It yields to the two above.
};

// The weights with the lowest validation loss so far.
struct BestWeights {
    uint64_t step = 0;
    std::string set;  // As in Validation.
    double loss = 0;
    double last_loss = 0;  // Of the last weights that were validated.
    // The training losses beside those two, and 0 if they are not known.
    double training_loss = 0;
    double last_training_loss = 0;

    bool is_clearly_better_than_last() const;
    void write_to(Metadata& metadata) const;
};

// Those that a run had found when it wrote this checkpoint. If they have gone, or the checkpoint names none,
// the best of its stage's checkpoints up to it.
std::optional<BestWeights> find_best_weights(const std::string& run, const Checkpoint& checkpoint);

// The same, by the newest checkpoint whose header is sound.
std::optional<BestWeights> best_of_run(const std::string& run);

// `source` is a run's folder or one checkpoint file. The result is verified, and stays readable if it is
// pruned. A damaged newest or best checkpoint gives way to the next, with a warning.
Checkpoint open_checkpoint(const std::string& source, const CheckpointChoice& choice, Log& log);

// Gives those beyond the step, which open_checkpoint() has found damaged, the ending .damaged.
void set_aside_checkpoints(const std::string& run, uint64_t resumed_step);

std::string checkpoint_folder(const std::string& run);
std::string checkpoint_path(const std::string& run, uint64_t step);

// Where the best weights are kept, without an optimiser's state, if their step has no checkpoint.
std::string best_folder(const std::string& run);
std::string best_path(const std::string& run, uint64_t step);

// That or the checkpoint, whichever the step has.
std::optional<std::string> find_weights_path(const std::string& run, uint64_t step);

// Newest first. Empty if there is no such run.
std::vector<uint64_t> checkpoint_steps(const std::string& run);
std::vector<uint64_t> best_steps(const std::string& run);

}  // namespace plyline::train

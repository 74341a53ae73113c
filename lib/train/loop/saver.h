// Writes a run's checkpoints and its best weights, and prunes old ones. A large net's are written from a copy
// while training goes on.
#pragma once

#include <future>
#include <memory>

#include "train/run/control_server.h"
#include "train/run/run_folder.h"
#include "train/run/weight_copy.h"

namespace plyline::train {

class Saver {
public:
    // The arguments must outlive it. It waits at its end for a save that is under way.
    Saver(const RunFolder& folder, ControlServer& control, size_t kept_checkpoints)
        : folder_(folder), control_(control), kept_checkpoints_(kept_checkpoints) {}

    void note_step() { has_unsaved_steps_ = true; }
    // The learner holds the best weights so far. They wait for the next save, since better ones mostly come
    // first.
    void note_best(const Learner& learner);
    // Or they are those of the checkpoint that is saved next.
    void forget_best() { best_weights_.reset(); }

    // An overlapped save comes soon, so another thread gets the memory for its copy.
    void expect_save(const RunState& state, const Learner& learner);

    // Calls `when_saved` once all is on the disk, which with `may_overlap` can be later and on another
    // thread.
    void save(const RunState& state, const Learner& learner, bool may_overlap,
              std::function<void()> when_saved);

    // These two throw what made an overlapped save fail. The second waits for it.
    void check();
    bool has_unsaved_steps();

private:
    void wait();
    std::optional<CheckpointSource> unsaved_best(const RunState& state) const;

    const RunFolder& folder_;
    ControlServer& control_;
    size_t kept_checkpoints_;
    bool has_unsaved_steps_ = false;
    std::shared_ptr<WeightCopy> best_weights_;
    // While a save is under way, it has the best weights.
    std::shared_ptr<WeightCopy> saving_best_;
    bool expects_save_ = false;
    std::future<std::shared_ptr<WeightCopy>> room_;
    std::future<void> saving_;
};

}  // namespace plyline::train

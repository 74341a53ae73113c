// Rank 0's hold on the other ranks. Between its calls they wait, so it validates, saves and hears train-ctl
// as a lone trainer does.
#pragma once

#include <optional>
#include <vector>

#include "core/log.h"
#include "train/loop/rank_exchanges.h"
#include "train/loop/run_defaults.h"

namespace plyline::train {

class Leader {
public:
    Leader(parallel::Group& group, Log& log) : group_(group), log_(log) {}

    // In this order, once each.
    void open_streams(const std::vector<stream::Cursor>& cursors);
    void make_learners(const std::optional<DataScale>& scale);
    void share_state(Learner& learner);

    // Hears of the others' streams and signals.
    void stand_by();

    // Whether every rank has its batches; if so, add_ranks() must follow. Throws Error if the ranks'
    // streams do not go together.
    bool begin_step(const Step& step, const stream::Batch& last_batch);
    LearnResult add_ranks(Learner& learner, const LearnResult& own);

    // Of the last call.
    const Roll& roll() const { return roll_; }

    // Adds the others' losses that were deferred, and all their figures.
    LateReport collect_reports(const LateReport& own);

    // Ranks on different kinds of processor may round differently. Those then take rank 0's state again.
    void keep_weights_equal(Learner& learner);

    // After the last save. Returns whether the weights of the ranks ever differed.
    bool dismiss();

private:
    void give(RankOrder order);
    void check_streams() const;

    parallel::Group& group_;
    Log& log_;
    Roll roll_;
    bool has_stepped_ = false;
    bool has_drifted_ = false;
};

}  // namespace plyline::train

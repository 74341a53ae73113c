// What passes between the ranks of a data-parallel run. Rank 0 decides all, and gives one order at each roll
// call; every rank then makes the exchange that the order names, by the same function.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "parallel/group.h"
#include "train/learning.h"

namespace plyline::train {

enum class RankOrder : uint8_t {
    stand_by,
    make_learner,
    copy_state,
    open_stream,
    step,
    report,
    compare,
    end
};

enum class Supply : uint8_t { starved, ready, ended, broken };

struct RollAnswer {
    RankOrder order = RankOrder::stand_by;  // Only rank 0's counts,
    Step step;                              // as here.
    int signal = 0;
    Supply supply = Supply::starved;
    // Of the batches that are ready.
    uint64_t batch_size = 0;
    stream::Cursor end;
    double waited_seconds = 0;
};

struct Roll {
    std::vector<RollAnswer> answers;  // By rank.
    std::string fault;                // Of the first rank whose stream is broken.

    // A step is taken only if every rank has its batches.
    RankOrder order() const;
};

// `fault` goes with a broken supply. A stop signal that any rank has had becomes every rank's.
Roll call_roll(parallel::Group& group, RollAnswer own, const std::string& fault = "");

// Adds up what the ranks have learnt and, if all is sound, their gradients.
LearnResult add_ranks(parallel::Group& group, Learner& learner, const LearnResult& own);

// Every tensor of rank 0's learner goes to the others'. Throws UsageError if they have other tensors.
void copy_state(parallel::Group& group, Learner& learner);

std::vector<stream::Cursor> share_cursors(parallel::Group& group,
                                          const std::vector<stream::Cursor>& of_rank_zero);

// The sum of the losses, and the figures' means over all the batches.
LateReport merge_reports(parallel::Group& group, const LateReport& own);

bool have_same_weights(parallel::Group& group, const Learner& learner);

}  // namespace plyline::train

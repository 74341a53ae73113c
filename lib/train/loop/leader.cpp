#include "train/loop/leader.h"

#include <map>

#include "core/error.h"

namespace plyline::train {

void Leader::make_learners(const std::optional<DataScale>& scale) {
    give(RankOrder::make_learner);
    group_.gather(scale.value_or(DataScale()));
}

void Leader::share_state(Learner& learner) {
    give(RankOrder::copy_state);
    copy_state(group_, learner);
}

void Leader::open_streams(const std::vector<stream::Cursor>& cursors) {
    give(RankOrder::open_stream);
    share_cursors(group_, cursors);
}

void Leader::stand_by() {
    give(RankOrder::stand_by);
}

bool Leader::begin_step(const Step& step, const stream::Batch& last_batch) {
    roll_ = call_roll(group_, {.order = RankOrder::step,
                               .step = step,
                               .supply = Supply::ready,
                               .batch_size = last_batch.samples,
                               .end = last_batch.end});
    if (roll_.order() != RankOrder::step) {
        return false;
    }
    if (!std::exchange(has_stepped_, true)) {
        check_streams();
    }
    return true;
}

LearnResult Leader::add_ranks(Learner& learner, const LearnResult& own) {
    return train::add_ranks(group_, learner, own);
}

LateReport Leader::collect_reports(const LateReport& own) {
    give(RankOrder::report);
    return merge_reports(group_, own);
}

void Leader::keep_weights_equal(Learner& learner) {
    give(RankOrder::compare);
    if (have_same_weights(group_, learner)) {
        return;
    }
    if (!std::exchange(has_drifted_, true)) {
        log_.warn(
            "the ranks' weights have drifted apart, as on processors that round differently; they take "
            "rank 0's at each save");
    }
    share_state(learner);
}

bool Leader::dismiss() {
    if (has_stepped_ && !has_drifted_) {
        log_.info("the {} ranks had identical weights at every save", group_.ranks());
    }
    give(RankOrder::end);
    return has_drifted_;
}

void Leader::give(RankOrder order) {
    roll_ = call_roll(group_, {.order = order});
}

void Leader::check_streams() const {
    const uint64_t batch_size = roll_.answers.front().batch_size;
    std::map<uint64_t, size_t> readers;
    for (size_t rank = 0; rank < roll_.answers.size(); ++rank) {
        const RollAnswer& answer = roll_.answers[rank];
        if (answer.batch_size != batch_size) {
            throw Error("rank {} has batches of {} samples, and rank 0 of {}; they must be equal", rank,
                        answer.batch_size, batch_size);
        }
        if (const auto [reader, is_new] = readers.emplace(answer.end.fingerprint, rank); !is_new) {
            throw Error(
                "ranks {} and {} read the same stream; give every rank's batch-stream --shard RANK/{}, or "
                "export the variables that make the ranks",
                reader->second, rank, roll_.answers.size());
        }
    }
}

}  // namespace plyline::train

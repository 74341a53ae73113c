#include "train/loop/follower.h"

#include "core/stopwatch.h"
#include "train/loop/rank_exchanges.h"
#include "train/loop/step_parts.h"

namespace plyline::train {
namespace {

class Follower {
public:
    Follower(const TrainSettings& settings, const TrainerParts& parts, parallel::Group& group)
        : settings_(settings), makers_(parts), group_(group), parts_(settings.batches_a_step) {}

    void run() {
        while (true) {
            fetch_batches();
            const Roll roll = call_roll(group_, answer_, fault_);
            if (roll.order() == RankOrder::end) {
                return;
            }
            obey(roll);
        }
    }

private:
    // Rank 0 is kept waiting for no longer than one batch's patience.
    void fetch_batches() {
        while (source_ && answer_.supply == Supply::starved) {
            const Stopwatch waiting;
            std::optional<stream::Batch> batch;
            try {
                batch = source_->next(kBatchPatience);
            } catch (const Error& error) {
                fault_ = error.what();
                answer_.supply = Supply::broken;
                return;
            }
            answer_.waited_seconds += waiting.seconds();
            if (!batch) {
                answer_.supply = source_->has_ended() ? Supply::ended : Supply::starved;
                return;
            }
            parts_.add(*batch);
            answer_.supply = parts_.is_complete() ? Supply::ready : Supply::starved;
            answer_.batch_size = batch->samples;
            answer_.end = batch->end;
        }
    }

    void obey(const Roll& roll) {
        switch (roll.order()) {
            case RankOrder::make_learner:
                make_learner();
                break;
            case RankOrder::copy_state:
                copy_state(group_, *learner_);
                break;
            case RankOrder::open_stream:
                source_ = makers_.open_source(source_request(settings_, share_cursors(group_, {})));
                break;
            case RankOrder::step:
                take_step(roll.answers.front().step);
                break;
            case RankOrder::report:
                report();
                break;
            case RankOrder::compare:
                have_same_weights(group_, *learner_);
                break;
            case RankOrder::stand_by:
            case RankOrder::end:
                break;
        }
    }

    // A new run's defaults follow rank 0's data.
    void make_learner() {
        const DataScale scale = group_.gather(DataScale()).front();
        learner_ = makers_.make_learner(scale.positions > 0 ? makers_.fit_settings(scale).learner
                                                            : settings_.learner);
        learner_->defer_reports();
    }

    // What a step that is not sound means for the run is for rank 0 to say.
    void take_step(const Step& step) {
        const auto note_figures = [&] {
            figures_.add(learner_->figures());
            ++unreported_batches_;
        };
        learn_step(*learner_, parts_.batches(), step, note_figures,
                   [&](const LearnResult& own) { return add_ranks(group_, *learner_, own); });
        parts_.clear();
        answer_ = {};
    }

    void report() {
        LateReport report = learner_->collect_report();
        if (report.batches == 0) {
            report = {.batches = unreported_batches_, .figures = figures_.results()};
        }
        merge_reports(group_, report);
        figures_.clear();
        unreported_batches_ = 0;
    }

    const TrainSettings& settings_;
    const TrainerParts& makers_;
    parallel::Group& group_;
    std::unique_ptr<Learner> learner_;
    std::unique_ptr<stream::BatchSource> source_;
    StepParts parts_;
    RollAnswer answer_;
    std::string fault_;
    FigureSums figures_;  // Of a learner that reports at once.
    uint64_t unreported_batches_ = 0;
};

}  // namespace

void follow_rank_zero(const TrainSettings& settings, const TrainerParts& parts, parallel::Group& group) {
    Follower(settings, parts, group).run();
}

}  // namespace plyline::train

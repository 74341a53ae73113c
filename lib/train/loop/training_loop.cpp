#include "train/loop/training_loop.h"

#include <algorithm>
#include <cmath>

#include "core/numbers.h"
#include "core/signals.h"
#include "stream/cursor.h"
#include "stream/waiting.h"
#include "train/learning.h"
#include "train/loop/steering.h"
#include "train/loop/step_parts.h"

namespace plyline::train {
namespace {

// After so long without a batch, the status says that the trainer is waiting.
constexpr double kStarvedSeconds = 1;

class TrainingLoop {
public:
    TrainingLoop(const ActiveRun& run, stream::BatchSource& source, const Stopwatch& invoked,
                 std::function<void(const stream::Batch&)> prepare)
        : run_(run),
          source_(source),
          invoked_(invoked),
          prepare_(std::move(prepare)),
          first_step_(run.state.done.steps),
          steering_(run),
          replay_(run.learner->replay()),
          parts_(run.settings.batches_a_step) {
        run_.state.cursors.reserve(stream::kMostCursors);
    }

    Summary run() {
        StopReason reason = take_steps();
        if (recorder_) {
            recorder_->note_last_wait(waited_seconds_);
            recorder_->finish();
        }
        // Ctrl-C ends the producer too, and that is no fault of the stream.
        if (stop_signal() != 0) {
            reason = StopReason::signal;
        } else if (reason == StopReason::end_of_stream) {
            check_end_of_stream();
        }
        return summarise(reason);
    }

private:
    std::optional<StopReason> reason_to_stop() const {
        const TrainSettings& settings = run_.settings;
        if (stop_signal() != 0) {
            return StopReason::signal;
        }
        if (settings.is_finished(run_.state) || (replay_ != nullptr && replay_->is_finished())) {
            return StopReason::total;
        }
        if (settings.more_steps && run_.state.done.steps - first_step_ >= *settings.more_steps) {
            return StopReason::more_steps;
        }
        if (settings.max_seconds && invoked_.seconds() >= *settings.max_seconds) {
            return StopReason::max_time;
        }
        if (run_.control.is_asked_to_stop()) {
            return StopReason::request;
        }
        if (fault_ || has_run_dry_) {
            return StopReason::end_of_stream;
        }
        return std::nullopt;
    }

    StopReason take_steps() {
        while (true) {
            if (run_.leader) {
                note_other_streams();
            }
            if (const std::optional<StopReason> reason = reason_to_stop()) {
                return *reason;
            }
            steering_.attend(recorder_ ? &*recorder_ : nullptr);
            if (steering_.is_paused()) {
                waited_seconds_ = 0;
                stream::pause_for(kBatchPatience);
                stand_by();
                continue;
            }
            if (!fetch_batches()) {
                continue;
            }
            if (prepare_) {
                std::exchange(prepare_, nullptr)(parts_.batches().front());
                // That can take a while, and settles a new run's total.
                if (reason_to_stop()) {
                    continue;
                }
            }
            if (const Step step = next_step(); are_others_ready(step)) {
                take_step(parts_.batches(), step, recorder_ ? waited_seconds_ : 0);
                parts_.clear();
                waited_seconds_ = 0;
            }
        }
    }

    void stand_by() {
        if (waited_seconds_ >= kStarvedSeconds) {
            run_.control.update([](RunStatus& status) { status.phase = RunPhase::waiting; });
        }
        if (run_.leader) {
            run_.leader->stand_by();
        }
        if (recorder_) {
            recorder_->while_waiting();
        }
    }

    std::optional<stream::Batch> next_batch() {
        const Stopwatch waiting;
        std::optional<stream::Batch> batch;
        try {
            batch = source_.has_ended() ? std::nullopt : source_.next(kBatchPatience);
        } catch (const Error& error) {
            fault_ = error.what();
        }
        waited_seconds_ += waiting.seconds();
        has_run_dry_ = !batch && source_.has_ended();
        return batch;
    }

    std::optional<stream::Batch> next_drawn() {
        if (const std::optional<stream::Batch> drawn = replay_->draw(run_.state.done)) {
            return drawn;
        }
        if (const std::optional<stream::Batch> batch = next_batch()) {
            try {
                replay_->absorb(*batch);
                remember(batch->end);
            } catch (const Error& error) {
                fault_ = describe_refusal(*batch, error);
            }
        }
        return std::nullopt;
    }

    // Whether this rank has the batches of a step.
    bool fetch_batches() {
        if (!parts_.is_complete()) {
            const std::optional<stream::Batch> batch = replay_ ? next_drawn() : next_batch();
            if (batch) {
                parts_.add(*batch);
            } else {
                stand_by();
            }
        }
        return parts_.is_complete();
    }

    Step next_step() const {
        const RunState& state = run_.state;
        return {.optimiser_step = state.optimiser_steps + 1,
                .learning_rate = run_.next_rate(),
                .progress = run_.length().share(state.done_in_stage()),
                .parts = run_.settings.batches_a_step * run_.settings.ranks,
                .steps_done = state.done_in_stage().steps};
    }

    // Whether the other ranks have theirs too. The step has waited as long as the slowest.
    bool are_others_ready(const Step& step) {
        if (!run_.leader) {
            return true;
        }
        const bool are_ready = run_.leader->begin_step(step, parts_.batches().back());
        for (const RollAnswer& answer : run_.leader->roll().answers) {
            waited_seconds_ = std::max(waited_seconds_, answer.waited_seconds);
        }
        if (!are_ready) {
            stand_by();
        }
        return are_ready;
    }

    void note_other_streams() {
        const Roll& roll = run_.leader->roll();
        const auto dry = std::ranges::find(roll.answers, Supply::ended, &RollAnswer::supply);
        if (!roll.fault.empty()) {
            fault_ = roll.fault;
        } else if (dry != roll.answers.end()) {
            has_run_dry_ = true;
            dry_rank_ = dry - roll.answers.begin();
        }
    }

    // The mean loss. Nothing if a learner refuses a batch.
    std::optional<double> learn(std::span<const stream::Batch> batches, const Step& step) {
        const auto add_ranks = [this](const LearnResult& own) {
            return run_.leader->add_ranks(*run_.learner, own);
        };
        const LearnResult learnt = learn_step(
            *run_.learner, batches, step, [this] { recorder_->note_figures(); },
            run_.leader ? RankSum(add_ranks) : nullptr);
        if (learnt.refusal) {
            fault_ = learnt.refusal;
            return std::nullopt;
        }
        if (!learnt.is_sound()) {
            throw NotFinite("the loss is not finite");
        }
        return learnt.loss;
    }

    void take_step(std::span<const stream::Batch> batches, const Step& step, double waited_seconds) {
        RunState& state = run_.state;
        if (!recorder_) {
            begin(batches.front());
        }
        recorder_->before_step(batches.front());
        if (!std::isfinite(step.learning_rate)) {
            throw NotFinite("the learning rate is not finite");
        }
        const std::optional<double> loss = learn(batches, step);
        if (!loss) {
            return;
        }
        uint64_t samples = 0;
        for (const stream::Batch& batch : batches) {
            samples += batch.samples * run_.settings.ranks;
            if (!replay_) {
                remember(batch.end);
            }
        }
        for (size_t rank = 1; rank < run_.settings.ranks; ++rank) {
            state.cursors.push_back(run_.leader->roll().answers[rank].end);
        }
        state.ranks = run_.settings.ranks;
        ++state.done.steps;
        ++state.optimiser_steps;
        state.done.samples += samples;
        state.batch_size = batches.back().samples;
        note_data(samples);
        if (run_.settings.average.is_due(state.done_in_stage())) {
            state.average.add(*run_.learner, run_.settings.average.cap);
        }
        recorder_->after_step({*loss, step.learning_rate, waited_seconds, samples});
    }

    void note_data(uint64_t samples) {
        if (const stream::DataOffer* offer = source_.data_offer()) {
            const stream::DataFacts& facts = offer->facts;
            RunState& state = run_.state;
            state.passes = state.passes.value_or(0) +
                           static_cast<double>(samples) / static_cast<double>(facts.positions);
            state.validation_share = std::min(
                {state.validation_share.value_or(0), facts.validation_share, offer->least_validation_share});
            if (run_.validator && run_.validator->validation_share() > *state.validation_share) {
                run_.log.warn(
                    "a producer now sends games that were held out, so there is no more validation");
                run_.validator.reset();
            }
        }
    }

    // Until a batch has come, the command may yet prove wrong, and the run is left as it was.
    void begin(const stream::Batch& batch) {
        const RunState& state = run_.state;
        if (state.done.steps > 0 && state.ranks != run_.settings.ranks) {
            run_.log.info(
                "the number of ranks has changed: {} -> {}, and with it the samples of a step; "
                "a shard that is new starts anew",
                state.ranks, run_.settings.ranks);
        } else if (!replay_ && !run_.settings.listens && !state.cursors.empty() && has_new_stream(batch)) {
            run_.log.info("the stream's files or options have changed, so the new stream starts anew");
        }
        if (!replay_ && state.batch_size != 0 && state.batch_size != batch.samples) {
            run_.log.info("the batch size has changed: {} -> {}; epochs still count samples",
                          state.batch_size, batch.samples);
        }
        if (const size_t batches = run_.settings.batches_a_step * run_.settings.ranks; batches > 1) {
            run_.log.info(
                "a step takes {} samples: {} of {}, on each of {}", format_count(batches * batch.samples),
                run_.settings.batches_a_step == 1 ? "a batch"
                                                  : fmt::format("{} batches", run_.settings.batches_a_step),
                format_count(batch.samples), format_count(run_.settings.ranks, "rank"));
        }
        run_.folder.begin(run_.settings.settings_text, state.done.steps);
        recorder_.emplace(run_);
    }

    bool has_new_stream(const stream::Batch& batch) const {
        const auto is_new = [&](const stream::Cursor& end) {
            return std::ranges::count(run_.state.cursors, end.fingerprint, &stream::Cursor::fingerprint) == 0;
        };
        return run_.leader ? std::ranges::any_of(run_.leader->roll().answers, is_new, &RollAnswer::end)
                           : is_new(batch.end);
    }

    void remember(const stream::Cursor& cursor) {
        if (!run_.settings.listens) {
            run_.state.cursors.clear();
        }
        stream::remember_cursor(run_.state.cursors, cursor);
    }

    void check_end_of_stream() const {
        const uint64_t step = run_.state.done.steps;
        const std::string kept =
            step > 0 ? fmt::format("; the run is saved at step {}", format_count(step)) : "";
        if (fault_) {
            throw Error("{}{}", *fault_, kept);
        }
        std::string input = run_.settings.input == "-" ? "standard input" : run_.settings.input;
        if (dry_rank_ > 0) {
            input = fmt::format("rank {}", dry_rank_);
        }
        if (step == 0) {
            throw Error("{}: the stream ended without a batch", input);
        }
        if (const std::optional<double> total = run_.settings.total_seconds) {
            throw Error("{}: the stream ended short of the total time of {}{}", input,
                        format_duration(*total), kept);
        }
        if (run_.settings.is_length_stated) {
            const RunLength& length = run_.settings.length;
            throw Error("{}: the stream ended short of the total of {} {}{}", input,
                        format_count(length.steps ? *length.steps : *length.samples),
                        length.steps ? "steps" : "samples", kept);
        }
    }

    Summary summarise(StopReason reason) const {
        Summary summary = {.reason = reason, .done = run_.state.done, .seconds = run_.state.seconds};
        if (recorder_ && recorder_->last_line()) {
            summary.work = recorder_->total();
            summary.loss = recorder_->last_line()->loss;
            summary.figures = recorder_->last_line()->figures;
        }
        if (!recorder_) {
            summary.work = {.seconds = waited_seconds_, .waited_seconds = waited_seconds_};
        }
        summary.passes = run_.state.passes;
        if (run_.state.validation) {
            summary.validation_loss = run_.state.validation->loss;
        }
        return summary;
    }

    ActiveRun run_;
    stream::BatchSource& source_;
    const Stopwatch& invoked_;
    std::function<void(const stream::Batch&)> prepare_;  // Until it has been called.
    double waited_seconds_ = 0;                          // For the batches of the next step.
    uint64_t first_step_;
    Steering steering_;
    Replay* replay_;
    StepParts parts_;
    bool has_run_dry_ = false;  // The stream has ended, and all that came of it has been used.
    size_t dry_rank_ = 0;       // Whose stream that is.
    std::optional<Recorder> recorder_;
    std::optional<std::string> fault_;  // What is wrong with the stream.
};

}  // namespace

Summary run_training_loop(const ActiveRun& run, stream::BatchSource& source, const Stopwatch& invoked,
                          const std::function<void(const stream::Batch&)>& prepare) {
    return TrainingLoop(run, source, invoked, prepare).run();
}

}  // namespace plyline::train

#include "train/training_loop.h"

#include <algorithm>
#include <cmath>

#include "core/numbers.h"
#include "core/signals.h"
#include "stream/waiting.h"
#include "train/steering.h"

namespace plyline::train {
namespace {

// How long a stalled stream can delay --max-time or a save.
constexpr std::chrono::milliseconds kBatchPatience(100);

// After so long without a batch, the status says that the trainer is waiting.
constexpr double kStarvedSeconds = 1;

// Producers of a listener come and go, so only the most recent are remembered.
constexpr size_t kMostCursors = 1024;

class TrainingLoop {
public:
    TrainingLoop(const ActiveRun& run, stream::BatchSource& source, const Stopwatch& invoked)
        : run_(run), source_(source), invoked_(invoked), first_step_(run.state.done.steps), steering_(run) {
        run_.state.cursors.reserve(kMostCursors + 1);
    }

    Summary run() {
        StopReason reason = take_steps();
        if (recorder_) {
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
        if (settings.length.is_reached(run_.state.done)) {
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
        if (fault_ || source_.has_ended()) {
            return StopReason::end_of_stream;
        }
        return std::nullopt;
    }

    StopReason take_steps() {
        double waited_seconds = 0;
        while (true) {
            if (const std::optional<StopReason> reason = reason_to_stop()) {
                return *reason;
            }
            steering_.attend(recorder_ ? &*recorder_ : nullptr);
            if (steering_.is_paused()) {
                waited_seconds = 0;
                stream::pause_for(kBatchPatience);
                stand_by(waited_seconds);
                continue;
            }
            const Stopwatch waiting;
            const std::optional<stream::Batch> batch = next_batch();
            waited_seconds += waiting.seconds();
            if (batch) {
                take_step(*batch, recorder_ ? waited_seconds : 0);
                waited_seconds = 0;
            } else {
                stand_by(waited_seconds);
            }
        }
    }

    void stand_by(double waited_seconds) {
        if (waited_seconds >= kStarvedSeconds) {
            run_.control.update([](RunStatus& status) { status.phase = RunPhase::waiting; });
        }
        if (recorder_) {
            recorder_->while_waiting();
        }
    }

    std::optional<stream::Batch> next_batch() {
        try {
            return source_.next(kBatchPatience);
        } catch (const Error& error) {
            fault_ = error.what();
        }
        return std::nullopt;
    }

    void take_step(const stream::Batch& batch, double waited_seconds) {
        RunState& state = run_.state;
        if (!recorder_) {
            begin(batch);
        }
        recorder_->before_step(batch);
        const Step step = {.optimiser_step = state.optimiser_steps + 1,
                           .learning_rate = run_.next_rate(),
                           .progress = run_.settings.length.share(state.done)};
        if (!std::isfinite(step.learning_rate)) {
            throw NotFinite("the learning rate is not finite");
        }
        double loss = 0;
        try {
            loss = run_.learner.train(batch, step);
        } catch (const Error& error) {
            fault_ = fmt::format("batch {} of the stream: {}", batch.end.batches, error.what());
            return;
        }
        if (!std::isfinite(loss)) {
            throw NotFinite("the loss is not finite");
        }
        ++state.done.steps;
        ++state.optimiser_steps;
        state.done.samples += batch.samples;
        state.batch_size = batch.samples;
        remember(batch.end);
        recorder_->after_step({loss, step.learning_rate, waited_seconds});
    }

    // Until a batch has come, the command may yet prove wrong, and the run is left as it was.
    void begin(const stream::Batch& batch) {
        const RunState& state = run_.state;
        if (!run_.settings.listens && !state.cursors.empty() &&
            std::ranges::count(state.cursors, batch.end.fingerprint, &stream::Cursor::fingerprint) == 0) {
            run_.log.info("the stream's files or options have changed, so the new stream starts anew");
        }
        if (state.batch_size != 0 && state.batch_size != batch.samples) {
            run_.log.info("the batch size has changed: {} -> {}; epochs still count samples",
                          state.batch_size, batch.samples);
        }
        run_.folder.begin(run_.settings.settings_text, state.done.steps);
        recorder_.emplace(run_);
    }

    void remember(const stream::Cursor& cursor) {
        std::vector<stream::Cursor>& cursors = run_.state.cursors;
        std::erase_if(cursors, [&](const stream::Cursor& known) {
            return !run_.settings.listens || known.fingerprint == cursor.fingerprint;
        });
        cursors.push_back(cursor);
        if (cursors.size() > kMostCursors) {
            cursors.erase(cursors.begin());
        }
    }

    void check_end_of_stream() const {
        const uint64_t step = run_.state.done.steps;
        const std::string kept =
            step > 0 ? fmt::format("; the run is saved at step {}", format_count(step)) : "";
        if (fault_) {
            throw Error("{}{}", *fault_, kept);
        }
        const std::string input = run_.settings.input == "-" ? "standard input" : run_.settings.input;
        if (step == 0) {
            throw Error("{}: the stream ended without a batch", input);
        }
        if (run_.settings.is_length_stated) {
            const RunLength& length = run_.settings.length;
            throw Error("{}: the stream ended short of the total of {} {}{}", input,
                        format_count(length.steps ? *length.steps : *length.samples),
                        length.steps ? "steps" : "samples", kept);
        }
    }

    Summary summarise(StopReason reason) const {
        Summary summary = {.reason = reason, .done = run_.state.done};
        if (recorder_ && recorder_->last_line()) {
            summary.work = recorder_->total();
            summary.loss = recorder_->last_line()->loss;
        }
        if (run_.state.validation) {
            summary.validation_loss = run_.state.validation->loss;
        }
        return summary;
    }

    ActiveRun run_;
    stream::BatchSource& source_;
    const Stopwatch& invoked_;
    uint64_t first_step_;
    Steering steering_;
    std::optional<Recorder> recorder_;
    std::optional<std::string> fault_;  // What is wrong with the stream.
};

}  // namespace

Summary run_training_loop(const ActiveRun& run, stream::BatchSource& source, const Stopwatch& invoked) {
    return TrainingLoop(run, source, invoked).run();
}

}  // namespace plyline::train

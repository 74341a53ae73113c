#include "train/loop/recorder.h"

#include <cmath>

#include "core/numbers.h"
#include "train/run/run_checkpoints.h"

namespace plyline::train {
namespace {

constexpr double kProgressSeconds = 0.2;

// How long ago a step counts 1/e as much towards the speed in the status.
constexpr double kRecentSeconds = 20;

void add_step(Tally& tally, const StepOutcome& outcome, double seconds) {
    ++tally.steps;
    tally.samples += outcome.samples;
    tally.loss_sum += outcome.loss;
    tally.seconds += seconds;
    tally.waited_seconds += outcome.waited_seconds;
}

}  // namespace

Recorder::Recorder(const ActiveRun& run)
    : run_(run),
      metrics_(metrics_path(run.folder.path()), run.state.done.steps),
      events_(run.folder.path(), run.state.done.steps),
      are_reports_late_(run.learner->defer_reports()),
      saver_(run.folder, run.control, run.settings.kept_checkpoints) {}

void Recorder::before_step(const stream::Batch& batch) {
    if (total_.steps == 0) {
        if (run_.validator && run_.state.done.steps == 0) {
            record_step_zero(batch);
        }
        since_step_.restart();
    } else if (run_.settings.log_every.is_due(run_.state.done.steps, 0)) {
        // Only now is it certain that the last step was not the final one, whose line has a validation loss.
        write_line();
    }
}

void Recorder::after_step(const StepOutcome& outcome) {
    const double seconds = since_step_.seconds();
    since_step_.restart();
    run_.state.seconds += seconds;
    run_.state.validation.reset();
    saver_.note_step();
    learning_rate_ = outcome.learning_rate;
    if (run_.play_source) {
        figures_.add(run_.play_source->figures());
    }
    add_step(total_, outcome, seconds);
    add_step(interval_, outcome, seconds);
    publish(outcome, seconds);
    show_progress();
    saver_.check();

    const TrainSettings& settings = run_.settings;
    const uint64_t step = run_.state.done.steps;
    const bool saves = settings.save_every.is_due(step, since_save_.seconds());
    const bool records =
        saves || (run_.validator && settings.validate_every.is_due(step, since_validation_.seconds()));
    if ((are_reports_late_ || run_.leader) && (records || settings.log_every.is_due(step, 0))) {
        collect_late_report();
        since_step_.restart();
    }
    if (records) {
        const Saving way = run_.length().is_reached(run_.state.done) ? Saving::at_once : Saving::overlapped;
        validate_and_record(saves ? way : Saving::none);
    }
    if (is_overlapped_save_near(seconds, outcome.samples)) {
        saver_.expect_save(run_.state, *run_.learner);
    }
}

// If the next steps are like the last.
bool Recorder::is_overlapped_save_near(double step_seconds, uint64_t step_samples) const {
    constexpr double kNearSeconds = 3;
    const Period& period = run_.settings.save_every;
    RunPosition done = run_.state.done;
    const double steps_left =
        period.steps > 0 ? static_cast<double>(period.steps - done.steps % period.steps)
                         : std::ceil(std::max(period.seconds - since_save_.seconds(), 0.0) / step_seconds);
    if ((period.steps == 0 && period.seconds == 0) ||
        !(steps_left * step_seconds <= std::max(kNearSeconds, step_seconds))) {
        return false;
    }
    done.steps += static_cast<uint64_t>(steps_left);
    done.samples += static_cast<uint64_t>(steps_left) * step_samples;
    return !run_.length().is_reached(done);
}

void Recorder::while_waiting() {
    saver_.check();
    const double period = run_.settings.save_every.seconds;
    if (period > 0 && since_save_.seconds() >= period) {
        finish();
    }
}

void Recorder::note_last_wait(double seconds) {
    for (Tally* tally : {&total_, &interval_}) {
        tally->seconds += seconds;
        tally->waited_seconds += seconds;
    }
    recent_seconds_ += seconds;
    recent_waited_seconds_ += seconds;
    publish({.learning_rate = learning_rate_}, 0);
}

void Recorder::finish() {
    if (saver_.has_unsaved_steps()) {
        validate_and_record(Saving::at_once);
    }
}

void Recorder::save_untrained() {
    validate(true);
    save(false, [] {});
}

void Recorder::record_step_zero(const stream::Batch& batch) {
    run_.state.validation.reset();
    validate(false);
    if (!run_.state.validation) {
        return;
    }
    Metrics line = metrics_of({});
    line.loss = run_.learner->validate(batch);
    line.learning_rate = run_.next_rate();
    if (!std::isfinite(line.loss)) {
        throw NotFinite("the loss is not finite");
    }
    append(line);
    run_.log.info("step 0: validation loss {:.6g}{}", *line.validation_loss, describe_figures(line.figures));
}

void Recorder::validate_and_record(Saving saving) {
    const bool is_reported = interval_.steps == 0;
    collect_late_report();
    validate(saving != Saving::none);
    write_line();
    const std::string message = fmt::format("step {}: {}", format_count(run_.state.done.steps),
                                            is_reported ? "" : describe_last_line());
    if (saving == Saving::none) {
        run_.log.info("{}", message);
        return;
    }
    save(saving == Saving::overlapped, [&log = run_.log, message, is_reported] {
        log.info("{}{}saved", message, is_reported ? "" : ", ");
    });
}

std::string Recorder::describe_last_line() const {
    const std::optional<Validation>& validation = run_.state.validation;
    return fmt::format("loss {:.6g}{}{}{}", last_line_->loss,
                       validation ? fmt::format(", validation loss {:.6g}", validation->loss) : "",
                       describe_figures(last_line_->figures),
                       run_.state.passes ? ", " + describe_passes(*run_.state.passes) : "");
}

void Recorder::collect_late_report() {
    if (!are_reports_late_ && !run_.leader) {
        return;
    }
    const Stopwatch waiting;
    const LateReport own = run_.learner->collect_report();
    const LateReport report = run_.leader ? run_.leader->collect_reports(own) : own;
    if (!std::isfinite(report.loss_sum)) {
        throw NotFinite("the loss is not finite");
    }
    figures_.add(report.figures, static_cast<double>(report.batches));
    // The device was still at work on steps that have been counted.
    const double seconds = waiting.seconds();
    for (Tally* tally : {&total_, &interval_}) {
        tally->loss_sum += report.loss_sum;
        tally->seconds += seconds;
    }
    run_.state.seconds += seconds;
    recent_seconds_ += seconds;
}

void Recorder::write_line() {
    if (interval_.steps > 0) {
        last_line_ = metrics_of(interval_);
        append(*last_line_);
        interval_ = {};
        figures_.clear();
    }
}

void Recorder::append(const Metrics& line) {
    metrics_.append(line);
    events_.append(line);
    run_.control.update([&](RunStatus& status) { status.loss = line.loss; });
}

void Recorder::publish(const StepOutcome& outcome, double seconds) {
    const double fading = std::exp(-seconds / kRecentSeconds);
    recent_samples_ = fading * recent_samples_ + static_cast<double>(outcome.samples);
    recent_seconds_ = fading * recent_seconds_ + seconds;
    recent_waited_seconds_ = fading * recent_waited_seconds_ + outcome.waited_seconds;
    run_.control.update([&](RunStatus& status) {
        status.phase = RunPhase::training;
        status.take(run_.state);
        status.loss = last_line_ ? last_line_->loss : recent_loss();
        status.learning_rate = outcome.learning_rate;
        if (recent_seconds_ > 0) {
            status.samples_per_second = recent_samples_ / recent_seconds_;
            status.wait_share = std::min(1.0, recent_waited_seconds_ / recent_seconds_);
        }
    });
}

void Recorder::validate(bool saves) {
    if (!run_.validator || run_.state.validation) {
        return;
    }
    run_.state.average.lend_to(*run_.learner, [&] {
        run_.state.validation = run_.validator->measure(*run_.learner);
        if (run_.state.validation) {
            note_if_best(saves);
        }
    });
    since_validation_.restart();
    run_.control.update([&](RunStatus& status) { status.take(run_.state); });
}

// The learner holds the weights that were validated.
void Recorder::note_if_best(bool saves) {
    const Validation& validation = *run_.state.validation;
    std::optional<BestWeights>& best = run_.state.best;
    const double training_loss = interval_.steps == 0 && last_line_ ? last_line_->loss : interval_.loss();
    if (best && best->set == validation.set && best->loss <= validation.loss) {
        best->last_loss = validation.loss;
        best->last_training_loss = training_loss;
        return;
    }
    // Random weights are not worth keeping.
    if (run_.state.done.steps == 0 && !run_.settings.init && !saves) {
        return;
    }
    best = {run_.state.done.steps, validation.set, validation.loss,
            validation.loss,       training_loss,  training_loss};
    saves ? saver_.forget_best() : saver_.note_best(*run_.learner);
}

void Recorder::save(bool may_overlap, std::function<void()> when_saved) {
    metrics_.sync();
    events_.sync();
    saver_.save(run_.state, *run_.learner, may_overlap, std::move(when_saved));
    if (run_.leader) {
        run_.leader->keep_weights_equal(*run_.learner);
    }
    since_save_.restart();
}

void Recorder::show_progress() {
    if (since_progress_.seconds() < kProgressSeconds) {
        return;
    }
    since_progress_.restart();
    const RunPosition done = run_.state.done;
    fmt::memory_buffer status;
    fmt::format_to(fmt::appender(status), "step {}", done.steps);
    if (run_.state.passes) {
        fmt::format_to(fmt::appender(status), ", {}", describe_passes(*run_.state.passes));
    }
    if (const std::optional<double> loss = recent_loss()) {
        fmt::format_to(fmt::appender(status), ", loss {:.5g}", *loss);
    }
    fmt::format_to(fmt::appender(status), ", {:.0f} samples/s, waiting {:.0f}%", total_.samples_per_second(),
                   100 * total_.wait_share());
    std::vector<Figure> headlines = figures_.results();
    std::erase_if(headlines, [](const Figure& figure) { return !figure.is_headline; });
    status.append(describe_figures(headlines));
    const RunLength length = run_.length();
    run_.log.progress(
        {status.data(), status.size()},
        length.is_set() ? std::optional(length.share(run_.state.done_in_stage())) : std::nullopt);
}

std::optional<double> Recorder::recent_loss() const {
    if (!are_reports_late_) {
        return interval_.loss();
    }
    return last_line_ ? std::optional(last_line_->loss) : std::nullopt;
}

Metrics Recorder::metrics_of(const Tally& tally) const {
    const RunState& state = run_.state;
    std::vector<Figure> figures = figures_.results();
    if (state.validation) {
        for (const Figure& figure : state.validation->figures) {
            figures.push_back({"validation_" + figure.name, figure.value});
        }
    }
    if (state.stage.number > 0) {
        figures.push_back({"stage", static_cast<double>(state.stage.number)});
    }
    return {.step = state.done.steps,
            .samples = state.done.samples,
            .epoch = static_cast<double>(state.done.samples) / static_cast<double>(run_.settings.epoch_size),
            .loss = tally.loss(),
            .learning_rate = learning_rate_,
            .samples_per_second = tally.samples_per_second(),
            .wait_share = tally.wait_share(),
            .seconds = state.seconds,
            .validation_loss = state.validation ? std::optional(state.validation->loss) : std::nullopt,
            .passes = state.passes,
            .figures = std::move(figures)};
}

}  // namespace plyline::train

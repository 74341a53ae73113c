#include "train/loop/trainer.h"

#include <unistd.h>

#include "core/numbers.h"
#include "core/stopwatch.h"
#include "train/failure.h"
#include "train/loop/trainee.h"
#include "train/loop/training_loop.h"
#include "train/run/run_checkpoints.h"

namespace plyline::train {
namespace {

std::optional<Checkpoint> find_resume_point(const TrainSettings& settings, Log& log) {
    if (checkpoint_steps(settings.run).empty()) {
        return std::nullopt;
    }
    Checkpoint checkpoint = open_checkpoint(settings.run, {}, log);
    settings.check_net(checkpoint.text("net"));
    if (checkpoint.name() != checkpoint_path(settings.run, checkpoint.count("step"))) {
        throw Error("{}: it holds step {}; to start a run from it, use --init", checkpoint.name(),
                    checkpoint.count("step"));
    }
    return checkpoint;
}

Summary idle_summary(const TrainSettings& settings, const RunState& state) {
    return {.reason = settings.is_finished(state) ? StopReason::total : StopReason::more_steps,
            .done = state.done,
            .seconds = state.seconds,
            .validation_loss = state.validation ? std::optional(state.validation->loss) : std::nullopt,
            .passes = state.passes};
}

bool has_no_step_to_take(const TrainSettings& settings, const RunState& state) {
    return settings.is_finished(state) || settings.more_steps == 0U;
}

void report_stop(const Summary& summary, const StageMark& stage, Log& log) {
    if (summary.work.steps > 0) {
        log.info("{}", describe_speed(summary.work));
    } else if (summary.reason == StopReason::max_time) {
        log.warn("--max-time passed before the first step, so the run has not advanced");
    }
    const std::string step = format_count(summary.done.steps);
    if (summary.passes) {
        log.info("the run has made {} over its data", describe_passes(*summary.passes));
    }
    switch (summary.reason) {
        case StopReason::total:
            log.info("finished {}at step {}", stage.number > 0 ? stage.label() + " " : "", step);
            break;
        case StopReason::end_of_stream:
            log.info("the stream has ended; stopped at step {}", step);
            break;
        case StopReason::more_steps:
        case StopReason::max_time:
        case StopReason::request:
        case StopReason::signal:
            log.info("stopped at step {}; the same command continues", step);
            break;
    }
}

// RangerLite publishes its slow weights, which stand still until its first lookahead.
void warn_of_unmoved_weights(const OptimiserSettings& settings, uint64_t steps, Log& log) {
    const auto wait_of = [](const Optimiser& optimiser) {
        return optimiser.publishes_slow_weights ? optimiser.lookahead_steps : 0;
    };
    uint64_t wait = wait_of(settings.usual);
    for (const OptimiserSettings::Group& group : settings.groups) {
        wait = std::max(wait, wait_of(group.optimiser));
    }
    if (steps > 0 && steps < wait) {
        log.warn(
            "an export would hold the weights that rangerlite started from: it has taken {} of the {} "
            "steps after which they first change (--lookahead-steps)",
            format_count(steps), format_count(wait));
    }
}

void publish_state(const TrainSettings& settings, const RunState& state, ControlServer& control) {
    control.update([&](RunStatus& status) {
        status.length = settings.length;
        status.take(state);
    });
}

Summary train_until_stopped(const ActiveRun& run, Trainee& trainee, const TrainerParts& parts,
                            const Stopwatch& invoked) {
    const TrainSettings& settings = run.settings;
    if (has_no_step_to_take(settings, run.state)) {
        trainee.prepare(nullptr, {}, run.leader);
        run.folder.begin(settings.settings_text, 0);
        Recorder(run).save_untrained();
        return idle_summary(settings, run.state);
    }
    if (parts.open_self_play) {
        trainee.prepare(nullptr, {}, run.leader);
        const std::unique_ptr<PlaySource> source = parts.open_self_play(*run.learner, run.state);
        ActiveRun playing = run;
        playing.play_source = source.get();
        return run_training_loop(playing, *source, invoked, nullptr);
    }
    if (run.leader) {
        run.leader->open_streams(run.state.cursors);
    }
    const std::unique_ptr<stream::BatchSource> source =
        parts.open_source(source_request(settings, run.state.cursors));
    if (run.learner->replay()) {
        trainee.prepare(nullptr, {}, run.leader);
        return run_training_loop(run, *source, invoked, nullptr);
    }
    return run_training_loop(run, *source, invoked, [&](const stream::Batch& first) {
        trainee.prepare(source->data_offer(), first, run.leader);
        run.folder.check_not_diverged(settings.record);
        publish_state(settings, run.state, run.control);
        if (!run.validator) {
            run.control.update([](RunStatus& status) { status.validation_loss.reset(); });
        }
    });
}

void report_overfitting(const ActiveRun& run) {
    if (const std::optional<BestWeights>& best = run.state.best;
        best && best->is_clearly_better_than_last()) {
        run.log.warn(
            "the validation loss has risen from {:.4g} at step {} to {:.4g}, so ckpt-export takes the "
            "weights of that step",
            best->loss, format_count(best->step), best->last_loss);
    }
}

[[noreturn]] void give_up_diverged(const ActiveRun& run, const NotFinite& fault) {
    const std::string cause =
        fmt::format("after step {} {}", format_count(run.state.done.steps), fault.what());
    run.folder.mark_diverged(cause, run.settings.record);
    const std::vector<uint64_t> steps = checkpoint_steps(run.folder.path());
    throw Error("{}: diverged: {}; {}; change a setting, such as --lr, to go on", run.folder.path(), cause,
                steps.empty()
                    ? "there is no checkpoint yet"
                    : fmt::format("the checkpoint of step {} is kept", format_count(steps.front())));
}

Summary train_locked_run(const TrainSettings& settings, const TrainerParts& parts, RunFolder& folder,
                         ControlServer& control, Leader* leader, Log& log) {
    const Stopwatch invoked;
    std::optional<Checkpoint> checkpoint = find_resume_point(settings, log);
    RunState state = checkpoint ? read_run_state(*checkpoint) : RunState();
    if (checkpoint) {
        state.best = find_best_weights(settings.run, *checkpoint);
        control.update([&](RunStatus& status) { status.saved_step = state.done.steps; });
    } else {
        folder.check_has_no_history();
    }
    if (!enter_stage(settings, parts.stages, state, log)) {
        log.info("nothing to do: the run has finished stage {}", settings.stage);
        Summary summary = idle_summary(settings, state);
        summary.reason = StopReason::total;
        return summary;
    }
    publish_state(settings, state, control);
    folder.check_not_diverged(settings.record);
    if (checkpoint && has_no_step_to_take(settings, state)) {
        log.info("nothing to do: the run is at step {}{}", format_count(state.done.steps),
                 settings.is_finished(state)
                     ? " and finished; a higher --steps or --epochs trains on, or a higher --total-time"
                     : "");
        return idle_summary(settings, state);
    }

    Trainee trainee(settings, parts, std::move(checkpoint), state, log);
    publish_state(settings, state, control);
    const ActiveRun run = {trainee.settings(),  folder,  state, trainee.learner(),
                           trainee.validator(), control, log,   leader};
    try {
        const Summary summary = train_until_stopped(run, trainee, parts, invoked);
        report_overfitting(run);
        warn_of_unmoved_weights(settings.learner.optimiser, state.optimiser_steps, log);
        report_stop(summary, state.stage, log);
        return summary;
    } catch (const NotFinite& fault) {
        give_up_diverged(run, fault);
    }
}

// The work is saved by now, so an outcome that cannot be written is only worth a warning.
void announce_end(RunPhase phase, std::string_view detail, const RunFolder& folder, ControlServer& control,
                  Log& log) {
    constexpr size_t kLongestDetail = 4096;
    control.update([&](RunStatus& status) {
        status.phase = phase;
        status.detail = detail.substr(0, kLongestDetail);
        status.process = 0;
    });
    try {
        folder.end(control.status());
    } catch (const Error& error) {
        log.warn("{}", error.what());
    }
}

}  // namespace

stream::SourceRequest source_request(const TrainSettings& settings, std::vector<stream::Cursor> resume) {
    return {.net = settings.learner.net,
            .encoding = settings.encoding,
            .batch_size = settings.batch_size,
            .resume = std::move(resume)};
}

Summary train_run(const TrainSettings& settings, const TrainerParts& parts, Log& log,
                  parallel::Group* group) {
    RunFolder folder(settings.run);
    ControlServer control(settings.run,
                          {.net = settings.learner.net,
                           .process = getpid(),
                           .length = settings.length,
                           .total_seconds = settings.total_seconds,
                           .epoch_size = settings.epoch_size},
                          log);
    try {
        const std::unique_ptr<Leader> leader = group ? std::make_unique<Leader>(*group, log) : nullptr;
        Summary summary = train_locked_run(settings, parts, folder, control, leader.get(), log);
        if (leader) {
            summary.have_ranks_drifted = leader->dismiss();
        }
        const RunStatus status = control.status();
        // A request that came with a stage's last step is meant for the next stage too.
        if (!status.stage.is_last() && control.is_asked_to_stop()) {
            summary.reason = StopReason::request;
        }
        const bool is_finished = status.present_length().is_reached(status.stage.part_of(summary.done)) ||
                                 summary.reason == StopReason::total ||
                                 summary.reason == StopReason::end_of_stream;
        announce_end(is_finished && status.stage.is_last() ? RunPhase::finished : RunPhase::stopped,
                     fmt::format("ended by {}", reason_name(summary.reason)), folder, control, log);
        return summary;
    } catch (const Interrupted&) {
        announce_end(RunPhase::stopped, "ended by signal", folder, control, log);
        throw;
    } catch (const std::exception& error) {
        announce_end(RunPhase::failed, describe_failure(error), folder, control, log);
        throw;
    }
}

}  // namespace plyline::train

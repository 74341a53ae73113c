// All that happens between steps: metrics, progress, validation, checkpoints.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "core/log.h"
#include "core/stopwatch.h"
#include "train/loop/leader.h"
#include "train/loop/play_source.h"
#include "train/loop/saver.h"
#include "train/loop/train_settings.h"
#include "train/loop/validator.h"
#include "train/run/control_server.h"
#include "train/run/event_file.h"
#include "train/run/metrics_file.h"
#include "train/run/run_folder.h"
#include "train/run/run_state.h"
#include "train/run/summary.h"

namespace plyline::train {

// A run that is locked. Its first batch may yet change the settings, and replace the learner and the
// validator.
struct ActiveRun {
    const TrainSettings& settings;
    RunFolder& folder;
    RunState& state;
    const std::unique_ptr<Learner>& learner;
    std::optional<Validator>& validator;
    ControlServer& control;
    Log& log;
    Leader* leader = nullptr;  // If the run has other ranks.
    PlaySource* play_source = nullptr;

    RunLength length() const { return settings.length_at(state); }
    double rate_of(const Schedule& schedule) const {
        return schedule.rate(state.done_in_stage(), settings.schedule_length_at(state));
    }
    double next_rate() const { return rate_of(settings.schedule) * state.rate_factor; }
};

struct StepOutcome {
    double loss = 0;
    double learning_rate = 0;
    double waited_seconds = 0;  // For its batches.
    uint64_t samples = 0;
};

class Recorder {
public:
    // Call after RunFolder::begin().
    explicit Recorder(const ActiveRun& run);

    // The first call validates a run at step 0, and starts the clock.
    void before_step(const stream::Batch& batch);

    // Call after each batch that the learner has trained on.
    void note_figures() { figures_.add(run_.learner->figures()); }

    // Call once the run's state counts the step. Allocates only for figures, a validation or a save.
    void after_step(const StepOutcome& outcome);

    // A save that is due by the clock does not wait for a stalled stream.
    void while_waiting();

    // For a wait that no step ended.
    void note_last_wait(double seconds);

    // Saves whatever is not saved yet.
    void finish();

    // Saves even if no step has been taken since the last time.
    void save_now() { validate_and_record(Saving::at_once); }

    // The time since the last step was a pause, and counts towards no speed.
    void skip_pause() { since_step_.restart(); }

    // For a run of no steps, whose one checkpoint is the untrained net.
    void save_untrained();

    const Tally& total() const { return total_; }
    const std::optional<Metrics>& last_line() const { return last_line_; }

private:
    enum class Saving { none, overlapped, at_once };

    void record_step_zero(const stream::Batch& batch);
    bool is_overlapped_save_near(double step_seconds, uint64_t step_samples) const;
    void validate_and_record(Saving saving);
    std::string describe_last_line() const;
    void collect_late_report();
    void write_line();
    void append(const Metrics& line);
    void publish(const StepOutcome& outcome, double seconds);
    void validate(bool saves);
    void note_if_best(bool saves);
    void save(bool may_overlap, std::function<void()> when_saved);
    void show_progress();
    std::optional<double> recent_loss() const;
    Metrics metrics_of(const Tally& tally) const;

    ActiveRun run_;
    MetricsFile metrics_;
    EventFile events_;
    bool are_reports_late_;  // The losses of an interval are known only at its end.
    Tally total_;
    Tally interval_;             // Since the last line.
    FigureSums figures_;         // Likewise.
    double recent_samples_ = 0;  // Sums in which old steps fade.
    double recent_seconds_ = 0;
    double recent_waited_seconds_ = 0;
    double learning_rate_ = 0;
    std::optional<Metrics> last_line_;
    Saver saver_;
    Stopwatch since_step_;
    Stopwatch since_validation_;
    Stopwatch since_save_;
    Stopwatch since_progress_;
};

}  // namespace plyline::train

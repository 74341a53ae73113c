#include "train/loop/trainee.h"

#include "core/bytes.h"
#include "core/file_system.h"
#include "core/numbers.h"
#include "core/signals.h"
#include "stream/hold_out_flags.h"
#include "train/run/run_status.h"

namespace plyline::train {
namespace {

// The flags that decide the schedule's rate at a given step.
SettingsRecord schedule_flags(SettingsRecord record, bool follows_total) {
    std::erase_if(record, [&](const auto& flag) {
        const std::string& name = flag.first;
        return name != "lr" && name != "schedule" && name != "gamma" && name != "gamma-every" &&
               name != "final-lr" && name != "cooldown-from" && name != "schedule-epochs" &&
               name != "epoch-size" && !name.starts_with("one-cycle-") &&
               (!follows_total || (name != "steps" && name != "epochs" && name != "total-time"));
    });
    return record;
}

void resume_rate_factor(const TrainSettings& settings, RunState& state, Log& log) {
    if (state.rate_factor == 1) {
        return;
    }
    const bool follows_total =
        settings.schedule.follows_total() || settings.schedule.cooldown_samples.has_value();
    if (describe_changes(schedule_flags(state.settings, follows_total),
                         schedule_flags(settings.record, follows_total))
            .empty()) {
        log.info("the learning rate stays at {:.6g} times the schedule's, as train-ctl set it",
                 state.rate_factor);
    } else {
        log.info("the schedule has changed, so the factor of {:.6g} that train-ctl set is dropped",
                 state.rate_factor);
        state.rate_factor = 1;
    }
}

// As --init takes them: their mean, if the stage before has kept one.
void load_published_weights(const Checkpoint& checkpoint, Learner& learner) {
    const auto read = [&](TensorInfo tensor, std::span<float> values) {
        tensor.name.insert(0, validated_prefix(checkpoint));
        checkpoint.read(tensor, values);
    };
    load_weights(Weights{.read = read}, learner);
}

void resume_learner(const TrainSettings& settings, const Checkpoint& checkpoint, RunState& state,
                    Learner& learner, Log& log) {
    log.info("resuming at step {}{}", format_count(state.done.steps),
             settings.init ? "; --init is for a new run only" : "");
    for (const std::string& change : describe_changes(state.settings, settings.record)) {
        log.info("changed {}", change);
    }
    resume_rate_factor(settings, state, log);
    if (state.is_between_stages() && settings.restarts_optimiser) {
        log.info("the stage begins with a fresh optimiser");
        load_published_weights(checkpoint, learner);
        state.optimiser_steps = 0;
        return;
    }
    if (settings.average.every_steps > 0 && !state.is_between_stages()) {
        state.average.load(checkpoint, learner);
    } else if (checkpoint.metadata().contains(kAveragedKey)) {
        log.info("{}, so the mean of the weights is dropped",
                 state.is_between_stages() ? "a new stage begins" : "averaging is now off");
    }
    Options before;
    for (const auto& [name, value] : state.settings) {
        before.add(name, value, checkpoint.name());
    }
    if (settings.learner.optimiser.has_state_of(parse_optimiser_settings(before))) {
        load_all_tensors(checkpoint, learner);
        return;
    }
    log.info("the optimiser has changed, so its state restarts");
    load_weights(checkpoint, learner);
    state.optimiser_steps = 0;
}

}  // namespace

void check_validation_file(const TrainSettings& settings) {
    if (settings.validation_file && !path_exists(*settings.validation_file)) {
        throw Error("{}: there is no such file to validate on; name another{}", *settings.validation_file,
                    settings.stage > 0 ? "" : ", or give --forget validate");
    }
}

Trainee::Trainee(TrainSettings settings, const TrainerParts& parts, std::optional<Checkpoint> checkpoint,
                 RunState& state, Log& log)
    : settings_(std::move(settings)),
      parts_(parts),
      state_(state),
      log_(log),
      checkpoint_(std::move(checkpoint)),
      was_validated_(state.settings.contains("validate")),
      learner_(parts.make_learner(settings_.learner)) {
    check_validation_file(settings_);
    throw_if_stopped();
    log_.info("training {} in {}: {}", short_net_name(settings_.learner.net), settings_.run,
              learner_->description());
    if (!checkpoint_ && settings_.init) {
        initial_weights_ = parts_.find_initial_weights();
        check_net(*initial_weights_, settings_.learner);
        log_.info("starting from the weights of {}", initial_weights_->file);
        // Weights that have seen all of their data, or say nothing of it, are taken to be of other data.
        if (initial_weights_->validation_share >= stream::kUsualValidationShare) {
            initial_share_ = initial_weights_->validation_share;
        }
    }
    if (state_.done.steps > 0) {
        load();
    }
}

void Trainee::prepare(stream::DataOffer* offer, const stream::Batch& first, Leader* leader) {
    std::optional<DataScale> scale;
    if (offer && state_.done.steps == 0) {
        scale = {offer->facts.positions, first.samples * settings_.batches_a_step * settings_.ranks,
                 first.samples, offer->facts.is_finite};
        fit_to(*scale);
    }
    if (leader) {
        leader->make_learners(scale);
    }
    if (state_.done.steps == 0) {
        load();
    }
    if (leader) {
        leader->share_state(*learner_);
    }
    if (offer) {
        take_up(offer->facts);
    }
    choose_validator(offer, first);
    measure_best_again();
}

void Trainee::fit_to(const DataScale& scale) {
    const SettingsRecord before = settings_.record;
    settings_ = parts_.fit_settings(scale);
    std::string changes;
    for (const auto& [name, value] : settings_.record) {
        if (name != "data-size" && (!before.contains(name) || before.at(name) != value)) {
            changes += fmt::format(" --{} {}", name, value);
        }
    }
    log_.info("the data has about {} usable positions{}{}", format_count(scale.positions),
              changes.empty() ? "" : "; the defaults for that are", changes);
    const RunLength& length = settings_.length;
    if (length.is_set() && !scale.is_finite) {
        const uint64_t steps = length.steps ? *length.steps : divide_up(*length.samples, scale.step_samples);
        log_.info("the run is to take {}, or {} over the data", format_count(steps, "step"),
                  describe_passes(static_cast<double>(steps) * static_cast<double>(scale.step_samples) /
                                  static_cast<double>(scale.positions)));
    }
    learner_.reset();  // So that two are never in memory.
    learner_ = parts_.make_learner(settings_.learner);
}

void Trainee::load() {
    if (checkpoint_) {
        resume_learner(settings_, *checkpoint_, state_, *learner_, log_);
    } else {
        start_weights(initial_weights_, settings_.learner, *learner_);
    }
    // An open file would keep its space after it is pruned.
    checkpoint_.reset();
    initial_weights_.reset();
    state_.settings = settings_.record;
}

void Trainee::take_up(const stream::DataFacts& facts) {
    // Steps that came with no word of their data are taken for steps on this. Nor can the run have made more
    // passes over this than that, however many it made over less.
    const double most_passes =
        static_cast<double>(state_.done.samples) / static_cast<double>(facts.positions);
    constexpr double kRounding = 1.000001;
    if (!state_.passes || *state_.passes > kRounding * most_passes) {
        state_.passes = most_passes;
    }
    if (!state_.validation_share) {
        const bool has_held_out_by_flags = was_validated_ && !facts.whole_fingerprint;
        state_.validation_share = state_.done.steps == 0 || has_held_out_by_flags
                                      ? std::min(initial_share_, facts.validation_share)
                                      : 0;
    }
}

void Trainee::choose_validator(stream::DataOffer* offer, const stream::Batch& first) {
    // Fewer can be openings that many games share.
    constexpr size_t kTellingPart = 10;
    stream::ValidationSet held_out = offer ? std::move(offer->held_out) : stream::ValidationSet();
    if (settings_.validation_file) {
        const std::string& file = *settings_.validation_file;
        validator_.emplace(parts_.load_validation_set(offer ? offer->facts.filters : SettingsRecord()),
                           settings_.validation_size, file, settings_);
        log_.info("validating on {} samples of {}", format_count(validator_->samples()), file);
        if (offer && kTellingPart * validator_->count_shared(first) > first.samples) {
            log_.warn(
                "{}: the run trains on it too, so its loss cannot show overfitting; give --forget validate "
                "to validate on held-out games",
                file);
        }
    } else if (offer && settings_.validation_size > 0) {
        validate_on_held_out(std::move(held_out), offer->facts);
    }
}

void Trainee::validate_on_held_out(stream::ValidationSet held_out, const stream::DataFacts& facts) {
    if (facts.validation_share == 0) {
        log_.info("the stream holds no game out, so there is no validation");
        return;
    }
    // After more data, or from a run on more, only some of the games that little data holds out are unseen.
    const bool takes_all = facts.validation_share <= *state_.validation_share;
    const double share = takes_all ? facts.validation_share : stream::kUsualValidationShare;
    const size_t samples = takes_all ? facts.held_out : std::min(facts.held_out, facts.always_held_out);
    if (share > *state_.validation_share) {
        log_.warn(
            "the run may have trained on games that the stream now holds out, so there is no validation");
    } else if (samples == 0 || held_out.batches.empty()) {
        log_.warn("the data has too few games to validate on any, so nothing guards against overfitting");
    } else {
        validator_.emplace(stream::source_of(std::move(held_out)),
                           std::min(samples, settings_.validation_size), "the held-out games", settings_,
                           share);
        log_.info("validating on {} samples that the stream holds out", format_count(validator_->samples()));
    }
}

// Losses compare only on the same samples and by the same measure.
void Trainee::measure_best_again() {
    std::optional<BestWeights>& best = state_.best;
    // As with --init, a stage has the weights that it begins with to beat.
    if (validator_ && state_.is_between_stages()) {
        best = BestWeights{.step = state_.done.steps};
    }
    if (!best) {
        return;
    }
    if (!validator_) {
        // They are kept, but nothing will say that later weights are worse.
        best->last_loss = best->loss;
        return;
    }
    if (best->set == validator_->identity()) {
        return;
    }
    WeightCopy weights(*learner_);
    try {
        const Checkpoint stored = open_checkpoint(settings_.run, {.step = best->step}, log_);
        weights.load(stored, validated_prefix(stored));
    } catch (const DamagedCheckpoint& damage) {
        log_.warn("{}; the best weights are sought anew", damage.what());
        best.reset();
        return;
    }
    std::optional<Validation> validation;
    weights.lend_to(*learner_, [&] { validation = validator_->measure(*learner_); });
    throw_if_stopped();
    best->set = validation->set;
    best->loss = best->last_loss = validation->loss;
    if (state_.is_between_stages()) {
        log_.info("the stage begins with a validation loss of {:.6g}, by its own measure", best->loss);
        return;
    }
    log_.info("the validation has changed, so the best weights, of step {}, are measured again: {:.6g}",
              format_count(best->step), best->loss);
}

}  // namespace plyline::train

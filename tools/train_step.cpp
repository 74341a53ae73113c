// train-step: takes batches, steps the optimiser and writes checkpoints.
#include <cstdlib>
#include <utility>

#include "commands/commands.h"
#include "commands/foreign_flags.h"
#include "commands/stage_plan.h"
#include "commands/tool_main.h"
#include "core/error.h"
#include "core/json_output.h"
#include "core/signals.h"
#include "families/families.h"
#include "families/learners/back_ends.h"
#include "families/net_files.h"
#include "parallel/torch/c10d_group.h"
#include "selfplay/actor_hub.h"
#include "train/failure.h"
#include "train/loop/follower.h"
#include "train/loop/rank_settings.h"
#include "train/loop/trainee.h"
#include "train/loop/trainer.h"
#include "train/loop/validator.h"
#include "train/torch/device.h"
#include "train/torch/threads.h"

namespace plyline {
namespace {

// The weights of --init. They are read only once, since they may come through a pipe.
class InitialWeights {
public:
    InitialWeights(const Options& options, Log& log) : options_(options), log_(log) {}

    std::string net() {
        found_ = find(std::nullopt);
        return found_->weights.net;
    }

    train::FoundWeights take(const std::string& net) {
        std::optional<train::FoundWeights> found = std::exchange(found_, std::nullopt);
        // An engine's file can start a net with factors or without, and --features may have changed that.
        return found && found->weights.net == net ? std::move(*found) : find(net);
    }

private:
    train::FoundWeights find(const std::optional<std::string>& net) const {
        const std::string path = options_.required_text("init");
        if (path == "-") {
            options_.refuse("init", "the name of a file or a run");
        }
        return find_weights({.path = path, .net = net, .seed = options_.count("seed")}, log_);
    }

    const Options& options_;
    Log& log_;
    std::optional<train::FoundWeights> found_;
};

using Arguments = std::span<const std::string>;

// This process as one of several.
struct Rank {
    parallel::Group& group;
    parallel::Launch launch;
};

const Family& choose_family(Options& options, InitialWeights& initial, const Rank* rank) {
    const auto net_of_init = [&] { return initial.net(); };
    const Family& family = family_of(
        rank ? train::choose_net_together(rank->group, options, train_step_command().flags, net_of_init)
             : train::choose_net(options, net_of_init));
    if (family.game && rank) {
        throw UsageError(
            "{} learns by self-play, which cannot be shared among {} ranks; start one train-step "
            "and more self-play actors",
            family.name, rank->launch.ranks);
    }
    if (family.game) {
        options.set_default("listen", "true");
    } else if (options.is_on("lockstep")) {
        throw UsageError("--lockstep is for a net that learns by self-play");
    }
    return family;
}

train::TrainSettings settle_settings(Options& options, const Family& family, const Rank* rank, Log& log) {
    const std::string run = options.required_text("run");
    if (!rank) {
        return train::parse_train_settings(options, *family.catalogue, log, {}, {train::kept_defaults(run)});
    }
    train::TrainSettings settings = train::parse_train_settings(
        options, *family.catalogue, log, rank->launch, {train::kept_defaults_together(rank->group, run)});
    std::string& device = settings.learner.device;
    device = train::resolve_device(device, *rank->launch.local_rank);
    train::check_same_settings(rank->group, settings);
    log.info("rank {} of {}, on {} with {}", rank->launch.rank, rank->launch.ranks, device,
             device == "cpu" ? "Gloo" : "NCCL");
    rank->group.use_device(device);
    return settings;
}

// Finds all that a trainer would find before its first batch.
void check_training(Options& options, Log& log) {
    InitialWeights initial(options, log);
    const Family& family = choose_family(options, initial, nullptr);
    const train::TrainSettings settings = settle_settings(options, family, nullptr, log);
    warn_of_foreign_flags(all_training_flags(), family.catalogue->training_flags(), options, log);
    train::check_validation_file(settings);
    make_learner(settings.learner, options);
}

void print_plan(Arguments arguments, Options& options, Log& log) {
    if (stages_of(options).empty()) {
        check_training(options, log);
        print_output(json_line({{"stage", nullptr}, {"name", nullptr}, {"state", nullptr}}));
        return;
    }
    InitialWeights initial(options, log);
    choose_family(options, initial, nullptr);
    const std::vector<train::RecipeStage> stages = read_stages(arguments, options);
    const std::string run = options.required_text("run");
    const train::RunState state = train::checkpoint_steps(run).empty()
                                      ? train::RunState()
                                      : train::read_run_state(train::open_checkpoint(run, {}, log));
    const size_t finished = train::count_finished_stages(stages, state, log);
    std::string plan;
    for (const train::RecipeStage& stage : stages) {
        const size_t number = stage.heading.number;
        if (number > finished) {
            log.info("checking stage {} of {}", number, stages.size());
            Options own = options_of_stage(arguments, number, options.required_text("net"));
            check_in_stage(own, [&] { check_training(own, log); });
        }
        plan += json_line({{"stage", number},
                           {"name", stage.heading.name},
                           {"state", number > finished ? "left" : "finished"}});
    }
    print_output(plan);
}

// `rank` is null for a lone trainer.
void train_as(const Rank* rank, Arguments arguments, Options& options, Log& log) {
    InitialWeights initial(options, log);
    const Family& family = choose_family(options, initial, rank);
    std::vector<train::RecipeStage> stages = read_stages(arguments, options);
    const train::TrainSettings settings = settle_settings(options, family, rank, log);
    warn_of_foreign_flags(all_training_flags(), family.catalogue->training_flags(), options, log);
    const bool wants_json = options.is_on("json");
    train::TrainerParts parts = {
        .fit_settings =
            [&](const train::DataScale& scale) {
                Log silent;  // The flags have had their warnings.
                train::TrainSettings fitted =
                    train::parse_train_settings(options, *family.catalogue, silent,
                                                rank ? rank->launch : parallel::Launch(), {.scale = scale});
                fitted.learner.device = settings.learner.device;
                return fitted;
            },
        .make_learner = [&](const train::LearnerRequest& request) { return make_learner(request, options); },
        .find_initial_weights = [&] { return initial.take(settings.learner.net); },
        .load_validation_set =
            [&](const train::SettingsRecord& filters) {
                return train::load_validation_set(settings, family.encoder, filters, log);
            },
        .open_source =
            [&](stream::SourceRequest request) {
                return settings.listens ? stream::listen_for_streams(settings.run, std::move(request), log)
                                        : stream::open_stream(settings.input, std::move(request), log);
            },
    };
    if (family.game && settings.listens) {
        const selfplay::HubSettings hub = {
            .batch_size = family.game->batch_size(options),
            .is_lockstep = options.is_on("lockstep"),
            .is_on_gpu = train::resolve_device(settings.learner.device) != "cpu"};
        parts.open_self_play = [&, hub](const train::Learner& learner, const train::RunState& state) {
            return std::make_unique<selfplay::ActorHub>(hub, settings, learner, state, log);
        };
    }
    if (rank && rank->launch.rank > 0) {
        train::follow_rank_zero(settings, parts, rank->group);
        return;
    }
    parts.stages = std::move(stages);
    const train::Summary summary = train::train_run(settings, parts, log, rank ? &rank->group : nullptr);
    if (wants_json) {
        print_output(train::summary_json(summary, settings.run, settings.learner.net));
    }
}

void train_as_rank(const parallel::GroupSettings& settings, Arguments arguments, Options& options, Log& log) {
    train::start_openmp();
    const std::unique_ptr<parallel::Group> group =
        parallel::join_group(settings, [&](const std::string& cause) {
            log.error(cause);
            std::_Exit(EXIT_FAILURE);
        });
    try {
        const Rank rank = {*group, settings.launch};
        train_as(&rank, arguments, options, log);
        group->part();
    } catch (const std::exception& error) {
        group->abandon(
            fmt::format("rank {} has ended: {}", settings.launch.rank, train::describe_failure(error)));
        throw;
    }
}

// On two machines, such a slip would train two nets.
void warn_of_half_a_launch(Log& log) {
    const std::optional<std::string> ranks = parallel::environment_text("WORLD_SIZE");
    if (ranks != "1" && ranks.has_value() != parallel::environment_text("RANK").has_value()) {
        log.warn("{} is set and {} is not, so this process trains alone", ranks ? "WORLD_SIZE" : "RANK",
                 ranks ? "RANK" : "WORLD_SIZE");
    }
}

int train_step(Arguments arguments, Options& options, Log& log) {
    if (options.is_on("plan")) {
        print_plan(arguments, options, log);
        return 0;
    }
    refuse_unchosen_stages(options, "train them with recipe-train, or choose one with --stage");
    watch_stop_signals();
    if (const parallel::Launch launch = parallel::read_launch(); launch.is_alone()) {
        warn_of_half_a_launch(log);
        train_as(nullptr, arguments, options, log);
    } else {
        train_as_rank(parallel::parse_group_settings(options, launch), arguments, options, log);
    }
    throw_if_stopped();
    return 0;
}

}  // namespace
}  // namespace plyline

int main(int argc, char** argv) {
    return plyline::tool_main(plyline::train_step_command(), argc, argv, [&](auto& options, auto& log) {
        try {
            return plyline::train_step(std::vector<std::string>(argv + 1, argv + argc), options, log);
        } catch (const std::exception& failure) {
            if (plyline::train::is_out_of_memory(failure) && options.is_on("json")) {
                plyline::print_output("{\"stopped_by\":\"out-of-memory\"}\n");
            }
            throw;
        }
    });
}

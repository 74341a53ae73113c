// train-step: takes batches, steps the optimiser and writes checkpoints.
#include <utility>

#include "commands/commands.h"
#include "commands/foreign_flags.h"
#include "commands/tool_main.h"
#include "core/error.h"
#include "core/signals.h"
#include "families/families.h"
#include "families/learners/learners.h"
#include "families/net_files.h"
#include "selfplay/actor_hub.h"
#include "train/trainer.h"
#include "train/validator.h"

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
        return find_weights({.path = path, .net = net}, log_);
    }

    const Options& options_;
    Log& log_;
    std::optional<train::FoundWeights> found_;
};

int train_step(Options& options, Log& log) {
    watch_stop_signals();
    InitialWeights initial(options, log);
    const Family& family = family_of(train::choose_net(options, [&] { return initial.net(); }));
    if (family.game) {
        options.set_default("listen", "true");
    } else if (options.is_on("lockstep")) {
        throw UsageError("--lockstep is for a net that learns by self-play");
    }
    const train::TrainSettings settings = train::parse_train_settings(options, *family.catalogue, log);
    warn_of_foreign_flags(all_training_flags(), family.catalogue->training_flags(), options, log);
    const bool wants_json = options.is_on("json");
    train::TrainerParts parts = {
        .make_learner = [&] { return make_learner(settings.learner, options); },
        .find_initial_weights = [&] { return initial.take(settings.learner.net); },
        .load_validation_set = [&] { return train::load_validation_set(settings, family.encoder, log); },
        .open_source =
            [&](stream::SourceRequest request) {
                return settings.listens ? stream::listen_for_streams(settings.run, std::move(request), log)
                                        : stream::open_stream(settings.input, std::move(request), log);
            },
    };
    if (family.game && settings.listens) {
        const selfplay::HubSettings hub = {.batch_size = family.game->batch_size(options),
                                           .is_lockstep = options.is_on("lockstep")};
        parts.open_self_play = [&, hub](const train::Learner& learner, const train::RunState& state) {
            return std::make_unique<selfplay::ActorHub>(hub, settings, learner, state, log);
        };
    }
    const train::Summary summary = train::train_run(settings, parts, log);
    if (wants_json) {
        print_output(train::summary_json(summary, settings.run, settings.learner.net));
    }
    throw_if_stopped();
    return 0;
}

}  // namespace
}  // namespace plyline

int main(int argc, char** argv) {
    return plyline::tool_main(plyline::train_step_command(), argc, argv, plyline::train_step);
}

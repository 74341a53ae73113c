// train-step: takes batches, steps the optimiser and writes checkpoints.
#include "commands/commands.h"
#include "commands/tool_main.h"
#include "core/signals.h"
#include "families/families.h"
#include "families/learners/learners.h"
#include "train/trainer.h"
#include "train/validator.h"

namespace plyline {
namespace {

int train_step(Options& options, Log& log) {
    watch_stop_signals();
    const Family& family = family_of(train::choose_net(options, log));
    const train::TrainSettings settings = train::parse_train_settings(options, *family.catalogue, log);
    const bool wants_json = options.is_on("json");
    const train::TrainerParts parts = {
        .make_learner = [&] { return make_learner(settings.learner, options); },
        .load_validation_set = [&] { return train::load_validation_set(settings, family.encoder, log); },
        .open_source =
            [&](stream::SourceRequest request) {
                return settings.listens ? stream::listen_for_streams(settings.run, std::move(request), log)
                                        : stream::open_stream(settings.input, std::move(request), log);
            },
    };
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

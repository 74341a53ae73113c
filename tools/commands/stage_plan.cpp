#include "commands/stage_plan.h"

#include <algorithm>

#include "commands/commands.h"
#include "core/command_line.h"
#include "core/error.h"
#include "core/file_system.h"
#include "families/families.h"

namespace plyline {
namespace {

train::RecipeStage read_stage(const StageHeading& heading, Options& options) {
    train::RecipeStage stage = {heading, train::keys_of_stage(pipeline_command().flags, options)};
    if (!options.given("steps") && !options.given("epochs") && !options.given("total-time")) {
        throw UsageError("a stage needs a length: epochs, steps or total-time");
    }
    Log silent;  // A stage has its warnings when it is checked or trained.
    stage.settings =
        train::parse_train_settings(options, *family_of(options.required_text("net")).catalogue, silent);
    if (stage.settings.is_finished({})) {
        throw UsageError("a stage needs a length above 0");
    }
    return stage;
}

}  // namespace

Command pipeline_command() {
    Command command = train_step_command();
    command.add_flags(batch_stream_command().flags);
    command.add_flags(common_flags());
    return command;
}

Options options_of_stage(std::span<const std::string> arguments, size_t number, const std::string& net) {
    std::vector<std::string> words(arguments.begin(), arguments.end());
    words.insert(std::ranges::find(words, "--"), fmt::format("--stage={}", number));
    Options options = parse_command_line(pipeline_command(), words, all_commands());
    if (!options.given("net")) {
        options.add("net", net);
    }
    return options;
}

std::vector<train::RecipeStage> read_stages(std::span<const std::string> arguments, const Options& options) {
    const std::vector<StageHeading> headings = stages_of(options);
    for (const std::string& path : options.all_texts("config")) {
        if (!headings.empty() && !is_file(path)) {
            throw UsageError("{}: recipes are read again for each stage, so this must be a file", path);
        }
    }
    std::vector<train::RecipeStage> stages;
    for (const StageHeading& heading : headings) {
        Options own = options_of_stage(arguments, heading.number, options.required_text("net"));
        check_in_stage(own, [&] {
            stages.push_back(read_stage(heading, own));
            const std::string& first_net = stages.front().settings.learner.net;
            if (const std::string& net = stages.back().settings.learner.net; net != first_net) {
                throw UsageError("the net cannot change from {} to {}", first_net, net);
            }
        });
    }
    return stages;
}

}  // namespace plyline

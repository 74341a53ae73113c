#include <algorithm>
#include <array>

#include "commands/commands.h"
#include "commands/script.h"
#include "commands/stage_plan.h"
#include "core/command_line.h"
#include "core/error.h"

namespace plyline {
namespace {

// The script joins the two tools, and chooses the stage.
constexpr std::array kFlagsOfTheJoin = {"held-out", "listen", "lockstep", "output", "stage", "start", "to"};

// Each flag of batch-stream or train-step becomes an additional argument for the tools that have it.
std::vector<std::string> hand_on_flags(std::span<const std::string> arguments) {
    Command own = recipe_train_script().command();
    own.add_flags(common_flags());
    Command all = own;
    all.add_flags(pipeline_command().flags);
    std::erase_if(all.flags,
                  [](const Flag& flag) { return std::ranges::count(kFlagsOfTheJoin, flag.name) > 0; });
    const Options typed = parse_typed_flags(all, arguments, all_commands());
    const Command stream = batch_stream_command();
    const Command trainer = train_step_command();
    std::vector<std::string> words;
    for (const Flag& flag : all.flags) {
        for (const std::string& value : typed.all_texts(flag.name)) {
            const std::string word = fmt::format("--{}={}", flag.name, value);
            if (find_flag(own, flag.name) != nullptr) {
                words.push_back(word);
                continue;
            }
            if (find_flag(stream, flag.name) != nullptr) {
                words.push_back("--additional-stream-arg=" + word);
            }
            if (find_flag(trainer, flag.name) != nullptr) {
                words.push_back("--additional-training-arg=" + word);
            }
        }
    }
    std::span<const std::string> files = typed.operands();
    if (!typed.given("config") && !files.empty()) {
        words.push_back("--config=" + files.front());
        files = files.subspan(1);
    }
    words.emplace_back("--");
    words.insert(words.end(), files.begin(), files.end());
    return words;
}

void require_recipe_and_run(Options& options, Log& /*log*/) {
    if (!options.given("config")) {
        throw UsageError("name a recipe file; see --help");
    }
    options.required_text("run");
}

}  // namespace

Script recipe_train_script() {
    using enum FlagKind;
    return {.name = "recipe-train",
            .summary = "train the stages of a recipe, one after another, in one run",
            .usage = "RECIPE --run DIR [FLAGS OF batch-stream AND train-step] [FILE...]",
            .example = "shell/recipe-train examples/stages/hobby.recipe --run runs/a games.binpack",
            .flags =
                {
                    {"run", text, "DIR", "", "The run's folder"},
                    {"max-time", seconds, "TIME", "", "Save and exit after this long"},
                    {"more-steps", count, "N", "", "Save and exit after this many steps"},
                    {"plan", toggle, "", "", "Train nothing: check each stage, and list them as JSON"},
                    {"json", toggle, "", "", "Print train-step's summary of each stage that is trained"},
                    {"additional-training-arg", texts, "WORD", "", "One more argument for train-step"},
                    {"additional-stream-arg", texts, "WORD", "", "One more argument for batch-stream"},
                },
            .takes_files = true,
            .complete = require_recipe_and_run,
            .respell = hand_on_flags,
            .trains_stages = true};
}

}  // namespace plyline

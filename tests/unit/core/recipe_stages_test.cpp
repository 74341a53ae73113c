#include "core/recipe_stages.h"

#include <fmt/ranges.h>

#include "core/command_line.h"
#include "core/error.h"
#include "core/random.h"
#include "support/test_files.h"

namespace plyline {
namespace {

std::vector<Command> staged_commands() {
    std::vector<Command> all = {{.name = "trainer",
                                 .flags = {stage_flag(),
                                           {"net", "NET", "."},
                                           {"run", "DIR", "."},
                                           {"init", "FILE", "."},
                                           {"lr", "X", "."},
                                           {"steps", "N", ".", {}, "epochs"},
                                           {"epochs", "X", ".", {}, "steps"},
                                           {"wdl", "W", ".", {}, "lambda"},
                                           {"lambda", "X", ".", {}, "wdl"},
                                           {"start-wdl", "W", "."},
                                           {kDataFlag, "FILE", ".", {"data"}}}},
                                {.name = "exporter", .flags = {{"lr", "X", "."}, {"table", "FILE", "."}}}};
    for (Command& command : all) {
        command.add_flags(common_flags());
    }
    return all;
}

Options parse_staged(std::string_view recipe, std::vector<std::string> arguments, size_t tool = 0) {
    const ScratchFolder folder;
    const std::vector<Command> all = staged_commands();
    arguments.insert(arguments.begin(), {"--config", folder.write("recipe", recipe)});
    return parse_command_line(all[tool], arguments, all);
}

// "KEY=VALUE,VALUE;" for each of the trainer's flags that has any.
std::string keys_in(std::string_view recipe, const std::vector<std::string>& arguments) {
    const Options options = parse_staged(recipe, arguments);
    const std::vector<Command> all = staged_commands();
    std::string text;
    for (const Flag& flag : all.front().flags) {
        if (options.given(flag.name) && flag.name != "config" && flag.name != "stage") {
            text += fmt::format("{}={};", flag.name, fmt::join(options.all_texts(flag.name), ","));
        }
    }
    return text;
}

}  // namespace

TEST(RecipeStages, AStageHasTheCommonKeysAndItsOwnButNoOtherStages) {
    const char* recipe = "lr = 1\n[stage]\nlr = 2\nsteps = 5\n[ Stage  Fine Tune ] # why\nwdl = 1\n[stage]\n";
    EXPECT_EQ(keys_in(recipe, {"--stage=1"}), "lr=2;steps=5;");
    EXPECT_EQ(keys_in(recipe, {"--stage=2"}), "lr=1;wdl=1;");
    EXPECT_EQ(keys_in(recipe, {"--stage=Fine tune"}), "lr=1;wdl=1;");
    EXPECT_EQ(keys_in(recipe, {"--stage=3"}), "lr=1;");
    EXPECT_EQ(parse_staged(recipe, {}, 1).text("lr"), "1");
}

TEST(RecipeStages, AKeyReplacesEveryOtherWayToGiveItsSetting) {
    const char* recipe =
        "epochs = 1\nstart-wdl = 0\ndata = a\ndata = b\n[stage]\nsteps = 2\nlambda = 1\ndata = c\ndata = "
        "d\n[stage]";
    EXPECT_EQ(keys_in(recipe, {"--stage=1"}), "steps=2;lambda=1;training-dataset=c,d;");
    EXPECT_EQ(keys_in(recipe, {"--stage=2"}), "epochs=1;start-wdl=0;training-dataset=a,b;");
    EXPECT_EQ(keys_in(recipe, {"--stage=2", "--wdl=1", "--steps=3", "--data=e"}),
              "steps=3;wdl=1;training-dataset=e;");
}

TEST(RecipeStages, OperandsReplaceOnlyTheCommonData) {
    const char* recipe = "data = a\n[stage]\n[stage]\ndata = b\n";
    EXPECT_EQ(keys_in(recipe, {"--stage=1", "typed"}), "");
    EXPECT_FALSE(parse_staged(recipe, {"--stage=1", "typed"}).given(kStageHasData));
    EXPECT_EQ(keys_in(recipe, {"--stage=2", "typed"}), "training-dataset=b;");
    EXPECT_TRUE(parse_staged(recipe, {"--stage=2", "typed"}).given(kStageHasData));
}

TEST(RecipeStages, ALaterRecipeWinsInEveryStageAndMayHaveNoneItself) {
    const ScratchFolder folder;
    EXPECT_EQ(keys_in("[stage]\nlr = 1\n", {"--stage=1", "--config", folder.write("later", "lr = 2")}),
              "lr=2;");
    EXPECT_TRUE(fails_with([&] { keys_in("[stage]", {"--config", folder.write("later", "\n[stage]")}); },
                           "later: line 2: only one recipe may have stages"));
}

TEST(RecipeStages, AMistakeInAnyStageIsRefusedByLine) {
    const std::vector<std::pair<std::string, std::string>> mistakes = {
        {"lrr = 1", "no tool knows the key 'lrr'; did you mean lr?"},
        {"net = a", "'net' cannot differ"},
        {"net.hidden = 8", "'net.hidden' cannot differ"},
        {"run = a", "'run' cannot differ"},
        {"init = a", "'init' cannot differ"},
        {"table = a", "'table' cannot differ"},
        {"stage = 3", "a stage begins with"},
        {"[stage3]", "unknown section"}};
    for (const auto& [line, cause] : mistakes) {
        const std::string recipe = "[stage]\ninit = a\n[stage]\n" + line;
        EXPECT_TRUE(fails_with([&] { keys_in(recipe, {"--stage=1"}); }, "line 4: " + cause));
    }
}

TEST(RecipeStages, AStageThatIsNotThereIsRefused) {
    for (const char* stage : {"--stage=0", "--stage=3", "--stage=twice", "--stage=other"}) {
        EXPECT_TRUE(
            fails_with([&] { keys_in("[stage twice]\n[stage twice]", {stage}); }, "a number from 1 to 2"));
    }
    EXPECT_TRUE(fails_with([] { keys_in("lr = 1", {"--stage=1"}); }, "needs a recipe that has a [stage]"));
}

TEST(RecipeStages, EachOfManyRandomStagesHasItsOwnValueOrElseTheCommonOne) {
    for (uint64_t seed = 0; seed < 10; ++seed) {
        Random random(seed);
        std::string recipe = "lr = common\n";
        std::vector<std::string> expected;
        while (expected.empty() || random.uniform() < 0.8) {
            const bool has_own = random.uniform() < 0.5;
            expected.push_back(has_own ? fmt::to_string(random.uniform()) : "common");
            recipe += "[stage]\r\n" + (has_own ? "lr = " + expected.back() : "") + "\n";
        }
        for (size_t stage = 0; stage < expected.size(); ++stage) {
            EXPECT_EQ(parse_staged(recipe, {fmt::format("--stage={}", stage + 1)}).text("lr"),
                      expected[stage]);
        }
    }
}

}  // namespace plyline

#include "core/command_line.h"

#include "core/error.h"
#include "support/test_files.h"

namespace plyline {
namespace {

using Words = std::vector<std::string>;

Options parse(const Words& arguments) {
    Command own = {.name = "own",
                   .flags = {{"batch-size", "N", "."},
                             {"output", "FILE", ".", {"o"}},
                             {"offset", "X", "."},
                             {"fast", "", "."}}};
    own.add_flags(common_flags());
    const std::vector<Command> all = {own, {.name = "other", .flags = {{"epochs", "N", "."}}}};
    return parse_command_line(own, arguments, all);
}

testing::AssertionResult is_refused(const Words& arguments, std::string_view cause) {
    return fails_with([&] { parse(arguments).count("batch-size"); }, cause);
}

}  // namespace

TEST(CommandLine, FlagsTakeEverySpelling) {
    for (const Words& arguments : {Words{"--batch-size", "8"}, Words{"--batch_size=8"},
                                   Words{"--batch-size=1", "--batch-size", "8"}}) {
        EXPECT_EQ(parse(arguments).count("batch-size"), 8U);
    }
    EXPECT_EQ(parse({"-o", "-"}).text("output"), "-");
    EXPECT_EQ(parse({"--output=a=b,c d\n"}).text("output"), "a=b,c d\n");
    EXPECT_EQ(parse({"--output=--"}).text("output"), "--");
    EXPECT_EQ(parse({"--output="}).text("output"), "");
    EXPECT_EQ(parse({"--offset", "-0.5"}).real("offset"), -0.5);
}

TEST(CommandLine, AnyDashOfANameOrAnAliasMayBeAnUnderscore) {
    const Command command = {.flags = {{"a-long-name", "N", ".", {"other-name"}}}};
    for (const char* flag : {"--a_long-name", "--a-long_name", "--a_long_name", "--other_name"}) {
        EXPECT_EQ(parse_typed_flags(command, Words{flag, "8"}, {}).count("a-long-name"), 8U) << flag;
    }
}

TEST(CommandLine, ASwitchLeavesTheNextWordAnOperand) {
    const Options options = parse({"a,b", "--fast", "false", "-", "", "--", "--quiet", "-x", "--"});
    EXPECT_TRUE(options.is_on("fast"));
    EXPECT_FALSE(options.is_on("quiet"));
    EXPECT_EQ(options.operands(), (Words{"a,b", "false", "-", "", "--quiet", "-x", "--"}));
    EXPECT_FALSE(parse({"--fast=no"}).is_on("fast"));
}

TEST(CommandLine, MistakesAreUsageErrorsThatSuggestTheNearest) {
    EXPECT_THROW(parse({"--epochs", "3"}), UsageError);
    EXPECT_TRUE(is_refused({"--bach-size=8"}, "unknown flag '--bach-size'; did you mean --batch-size?"));
    EXPECT_TRUE(is_refused({"--batch-size"}, "--batch-size needs a value"));
    EXPECT_TRUE(is_refused({"-o", "--fast"}, "-o needs a value"));
    EXPECT_TRUE(is_refused({"-o", "--", "file"}, "-o needs a value"));
    EXPECT_TRUE(is_refused({"-o=file"}, "unknown flag '-o=file'"));
    EXPECT_THROW(parse({"-ho"}), UsageError);
}

TEST(CommandLine, WinsOverRecipesAndALaterRecipeOverAnEarlier) {
    const ScratchFolder folder;
    const std::string first = folder.write("first", "batch-size = 1\noffset = 1\nfast = yes\nepochs = 3\n");
    const std::string second = folder.write("second", "offset = 2\n");
    const Options options = parse({"--batch-size", "8", "--config", first, "--config", second});
    EXPECT_EQ(options.count("batch-size"), 8U);
    EXPECT_EQ(options.real("offset"), 2);
    EXPECT_TRUE(options.is_on("fast"));
    EXPECT_FALSE(options.given("epochs"));
}

TEST(CommandLine, AMistakeInARecipeNamesItsLine) {
    const ScratchFolder folder;
    EXPECT_TRUE(is_refused({"--config", folder.write("r", "\nepoch = 3\n")},
                           "r: line 2: no tool knows the key 'epoch'; did you mean epochs?"));
    EXPECT_TRUE(is_refused({"--config", folder.write("r", "batch_size = many\n")},
                           "r: line 1: batch-size: 'many' is not a count"));
    EXPECT_TRUE(is_refused({"--config", folder.write("r", "config = r\n")}, "cannot name another"));
    EXPECT_TRUE(is_refused({"--config", folder.path("absent")}, "absent: cannot open"));
}

TEST(CommandLine, HelpListsEachFlagOnceWithItsOtherNames) {
    Command command = {
        "tool", "does a job", "[FLAGS]", "tool -o x", {{"output", "FILE", "Where to.", {"o"}}}};
    command.add_flags({{"output", "FILE", "Again."}});
    EXPECT_EQ(help_text(command),
              "tool: does a job\n\nUsage: tool [FLAGS]\n\n  --output, -o FILE           Where to.\n\n"
              "Example:\n  tool -o x\n\nThe manual: man tool\n");
}

}  // namespace plyline

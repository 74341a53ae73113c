#include "commands/swept_flags.h"

#include <set>

#include <fmt/ranges.h>

#include "core/error.h"
#include "core/random.h"
#include "support/test_files.h"

namespace plyline {
namespace {

using Words = std::vector<std::string>;

Words names_of_settings(const Words& lists) {
    Words names;
    for (const SweptSetting& setting : swept_settings(lists)) {
        names.push_back(setting_name(setting));
    }
    return names;
}

Options applied(const SweptSetting& setting, const std::multimap<std::string, std::string>& flags = {}) {
    Options options;
    options.set_default("net", "chess768");
    for (const auto& [name, value] : flags) {
        options.add(name, value);
    }
    return with_setting(easy_train_script(), options, setting);
}

TEST(SweptFlags, SeveralKeysGiveTheirProductInWhicheverOrderTheyAreTyped) {
    const Words product = {"lr=1 net.hidden=8", "lr=1 net.hidden=16", "lr=2 net.hidden=8",
                           "lr=2 net.hidden=16"};
    EXPECT_EQ(names_of_settings({"lr=1,2", "net.hidden=8,16"}), product);
    EXPECT_EQ(names_of_settings({"Net.Hidden = 8, 16", "--lr=1", "lr=2"}), product);
    EXPECT_EQ(names_of_settings({}), Words{"default"});
}

TEST(SweptFlags, ACommaWithinBracketsOrQuotesIsPartOfItsValue) {
    EXPECT_EQ(names_of_settings({R"(k=[0,1],"a,b" ,'c "d"',e f)"}),
              (Words{"k=[0,1]", "k=a,b", R"(k="c \"d\"")", R"(k="e f")"}));
}

TEST(SweptFlags, AnyQuotedValuesComeBackWholeAndHaveNamesOfTheirOwn) {
    const Words pieces = {"a", " ", ",", "=", "[", ")", ">>", "*", "/", "+", "'", "\\", "$x", "\xC3\xA9"};
    Random random(1);
    for (int trial = 0; trial < 200; ++trial) {
        std::set<std::string> values;
        while (values.size() < 3) {
            std::string value = "v";
            for (uint64_t left = random.below(6); left > 0; --left) {
                value += pieces[random.below(pieces.size())];
            }
            values.insert(value);
        }
        const Words lists = {fmt::format("k=\"{}\"", fmt::join(values, "\",\""))};
        std::set<std::string> found;
        std::set<std::string> names;
        for (const SweptSetting& setting : swept_settings(lists)) {
            found.insert(setting.at("k"));
            names.insert(setting_name(setting));
        }
        ASSERT_EQ(found, values);
        ASSERT_EQ(names.size(), values.size());
    }
}

TEST(SweptFlags, AMalformedListIsRefused) {
    for (const char* list :
         {"lr", "=1", "lr=", "lr=1,", "lr=1,,2", "lr=1,1", "k=\"a", "k=\"a\"b", "k=[1,2", "k=a\nb"}) {
        EXPECT_THROW(names_of_settings({list}), UsageError) << list;
    }
    const std::string six = "=1,2,3,4,5,6";
    EXPECT_THROW(names_of_settings({"a" + six, "b" + six, "c" + six, "d" + six}), UsageError);
}

TEST(SweptFlags, AToolsKeyComesAfterTheCommandsOwnWordsForThatTool) {
    const Options options =
        applied({{"wdl", "0.5"}, {"filtered", "false"}, {"optimiser", "default"}},
                {{"lambda", "1"}, {"smart-fen-skipping", "true"}, {"additional-training-arg", "--wdl=0"}});
    EXPECT_EQ(options.all_texts("additional-training-arg"), (Words{"--wdl=0", "--wdl=0.5"}));
    EXPECT_EQ(options.all_texts("additional-stream-arg"), Words{"--smart-fen-skipping=false"});
    EXPECT_FALSE(options.given("lambda") || options.given("smart-fen-skipping"));
}

TEST(SweptFlags, TheDataIsReplacedAndTheNetGainsItsOptions) {
    const Options options =
        applied({{"training-dataset", "c"}, {"net", "chess768:hidden=8"}, {"net.buckets", "0,1"}},
                {{"training-dataset", "a"}, {"training-dataset", "b"}});
    EXPECT_EQ(options.all_texts("training-dataset"), Words{"c"});
    EXPECT_EQ(options.text("net"), "chess768:hidden=8,buckets=0,1");
}

TEST(SweptFlags, ASweptRecipeWinsOverTheCommandButLeavesTheSeedsAndTheGames) {
    const ScratchFolder folder;
    folder.write("b.recipe", "batch_size = 64\nwdl = 0.3\nseed = 7\nnodes = 9\nnet.hidden = 8\n");
    const Options options =
        applied({{"config", "b.recipe"}},
                {{"sweep-dir", folder.path()}, {"batch-size", "8"}, {"lambda", "1"}, {"seed", "1"}});
    EXPECT_EQ(options.text("config"), folder.path("b.recipe"));
    EXPECT_EQ(options.text("batch-size"), "64");
    EXPECT_EQ(options.text("seed"), "1");
    EXPECT_EQ(options.text("net"), "chess768:hidden=8");
    EXPECT_EQ(applied({{"config", folder.write("c.recipe", "net = sf12\n")}}).text("net"), "sf12");
    EXPECT_FALSE(options.given("lambda") || options.given("network-testing-nodes-per-move"));
}

TEST(SweptFlags, AKeyThatWouldHaveNoEffectIsRefused) {
    for (const char* key : {"seed", "steps", "nodes", "device", "q-ratio", "skip-factor", "lrr"}) {
        EXPECT_THROW(applied({{key, "1"}}), UsageError) << key;
    }
    EXPECT_THROW(applied({{"epochs", "1"}, {"max-epoch", "2"}}), UsageError);
    EXPECT_THROW(applied({{"filter-check", "true"}}, {{"additional-stream-arg", "--no-filter-check"}}),
                 UsageError);
}

}  // namespace
}  // namespace plyline

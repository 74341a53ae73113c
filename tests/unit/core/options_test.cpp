#include "core/options.h"

#include "support/test_files.h"

namespace plyline {
namespace {

Options with_value(const std::string& value) {
    Options options;
    options.add("x", value);
    return options;
}

}  // namespace

TEST(Options, AFlagThatWasNotGivenHasNoValue) {
    const Options options;
    EXPECT_FALSE(options.text("x"));
    EXPECT_FALSE(options.count("x", 1, 2));
    EXPECT_FALSE(options.integer("x", 1, 2));
    EXPECT_FALSE(options.real("x"));
    EXPECT_FALSE(options.bytes("x"));
    EXPECT_FALSE(options.seconds("x"));
    EXPECT_FALSE(options.boolean("x").has_value());
    EXPECT_TRUE(fails_with([&] { options.required_text("x"); }, "--x is required"));
}

TEST(Options, TheLastValueWinsOverEarlierOnesAndTheDefault) {
    Options options;
    options.set_default("x", "1");
    EXPECT_EQ(options.count("x"), 1U);
    EXPECT_FALSE(options.given("x"));
    options.add("x", "2");
    options.add("x", "3");
    EXPECT_EQ(options.count("x"), 3U);
    EXPECT_EQ(options.all_texts("x"), (std::vector<std::string>{"2", "3"}));
}

TEST(Options, ValuesAreConverted) {
    EXPECT_EQ(with_value("                    100_000 ").count("x"), 100'000U);
    EXPECT_EQ(with_value("-3").integer("x", -3, 3), -3);
    EXPECT_EQ(with_value("8.75e-4").real("x"), 8.75e-4);
    EXPECT_EQ(with_value("2k").bytes("x"), 2048U);
    EXPECT_EQ(with_value("30m").seconds("x"), 1800);
    EXPECT_EQ(with_value("ADAMW").choice("x", {"ranger", "AdamW"}), "AdamW");
}

TEST(Options, AWrongValueIsNamedWithWhatWasExpected) {
    EXPECT_TRUE(fails_with([] { with_value("0").count("x", 1); }, "--x: '0' is not at least 1"));
    EXPECT_TRUE(fails_with([] { with_value("1.5").real("x", 0, 1); }, "'1.5' is not between 0 and 1"));
    EXPECT_TRUE(fails_with([] { with_value("0,5").real("x"); }, "'0,5' is not a number"));
    EXPECT_TRUE(fails_with([] { with_value("").count("x"); }, "'' is not a count"));
    EXPECT_TRUE(fails_with([] { with_value("may\nbe").is_on("x"); }, "'may\\x0abe' is not true or false"));
    EXPECT_TRUE(fails_with([] { with_value("c").choice("x", {"a", "b"}); }, "is not one of a, b"));
}

}  // namespace plyline

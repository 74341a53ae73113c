#include "core/text.h"

#include <gtest/gtest.h>

#include "core/random.h"

namespace plyline {
namespace {

using Pieces = std::vector<std::string_view>;

Pieces unquoted_pieces(std::string_view text) {
    Pieces pieces;
    for (bool has_more = true; has_more;) {
        has_more = take_unquoted(text, ',', pieces.emplace_back());
    }
    return pieces;
}

TEST(Text, WordsOfAnyLengthAndBytesComeBackFromBetweenAnyWhiteSpace) {
    constexpr std::array<std::string_view, 7> kSpaces = {" ", "\t", "\r", "\n", "\v", "\f", "\u00A0"};
    constexpr std::array<std::string_view, 8> kLetters = {"a",    "!",    "~",      "/",
                                                          "\x01", "\x7F", "\u00E0", "\u00A1"};
    Random random(1);
    for (int round = 0; round < 2000; ++round) {
        std::vector<std::string> words(random.below(4));
        std::string text(kSpaces[random.below(kSpaces.size())]);
        for (std::string& word : words) {
            for (size_t left = 1 + random.below(20); left > 0; --left) {
                word += kLetters[random.below(round % 2 == 0 ? 4 : kLetters.size())];
            }
            text += word;
            text += kSpaces[random.below(kSpaces.size())];
        }
        ASSERT_EQ(split_words(text), Pieces(words.begin(), words.end()));
        ASSERT_EQ(split_words(trim(text)), Pieces(words.begin(), words.end()));
        ASSERT_TRUE(words.empty() ? trim(text).empty() : trim(text).ends_with(words.back()));
    }
}

TEST(Text, ASeparatorWithinQuotesSeparatesNothing) {
    EXPECT_EQ(unquoted_pieces(""), Pieces{""});
    EXPECT_EQ(unquoted_pieces("a,,b,"), (Pieces{"a", "", "b", ""}));
    EXPECT_EQ(unquoted_pieces(R"("a","b,c"",d",e)"), (Pieces{R"("a")", R"("b,c"",d")", "e"}));
    EXPECT_EQ(unquoted_pieces(R"(a,"b,c)"), (Pieces{"a", R"("b,c)"}));
    EXPECT_EQ(unquoted_pieces(R"(",",)"), (Pieces{R"(",")", ""}));
}

}  // namespace
}  // namespace plyline

#include "datagen/journal.h"

#include <gtest/gtest.h>

#include "core/random.h"

namespace plyline::datagen {
namespace {

TEST(Journal, AnyIsReadAsItWasWrittenAndNoPartOfItIs) {
    Random random(1);
    for (int trial = 0; trial < 200; ++trial) {
        const Journal journal = {random.next(),
                                 {random.next(), random.next(), random.next(), 1e6 * random.uniform()},
                                 random.next(),
                                 random.next(),
                                 trial % 2 == 0};
        const std::string text = format_journal(journal);
        EXPECT_EQ(parse_journal(text), journal);
        EXPECT_EQ(parse_journal(text.substr(0, random.below(text.size() - 1))), std::nullopt);
    }
}

TEST(Journal, OneOfALaterVersionIsNotRead) {
    std::string text = format_journal({});
    text[text.find('1')] = '2';
    EXPECT_EQ(parse_journal(text), std::nullopt);
}

}  // namespace
}  // namespace plyline::datagen

#include "train/loop/validation_samples.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/bytes.h"
#include "core/checksum.h"
#include "support/test_files.h"

namespace plyline::train {
namespace {

using Words = std::vector<uint32_t>;

stream::Encoding word_encoding() {
    return {"words", {{"word", stream::ElementType::u32, {}}}};
}

// In batches of three. It sees later changes of the words, and counts its readings.
stream::ValidationSource source_of_words(const Words& words, int& readings) {
    return {[&](const stream::BatchVisitor& visit) {
        ++readings;
        bool wants_more = true;
        for (size_t first = 0; wants_more && first < words.size(); first += 3) {
            std::vector<std::byte> payload(payload_bytes(word_encoding(), 3));
            std::ranges::copy(std::as_bytes(std::span(words).subspan(first, 3)), payload.begin());
            wants_more = visit({.samples = 3, .payload = payload});
        }
    }};
}

Words words_in(const ValidationSamples& samples) {
    Words words;
    samples.read([&](const stream::Batch& batch) {
        for (size_t sample = 0; sample < batch.samples; ++sample) {
            words.push_back(load_little<uint32_t>(&batch.payload[sample * sizeof(uint32_t)]));
        }
        return true;
    });
    return words;
}

class ValidationSamplesTest : public testing::Test {
protected:
    ValidationSamples first(size_t most, const ValidationLimits& limits, bool is_repeatable = true) {
        stream::ValidationSource source = source_of_words(words, readings);
        source.is_repeatable = is_repeatable;
        return {std::move(source), most, word_encoding(), "set", "squared", limits};
    }

    Words words = {1, 2, 3, 2, 4, 4, 1, 2, 3, 5, 6, 7};
    int readings = 0;
};

TEST_F(ValidationSamplesTest, FewAreHeldAndKnownByTheChecksumOfTheMeasureAndTheirTensors) {
    const std::string identity =
        fmt::format("{:016x}", checksum(std::string_view("squared\1\0\0\0\2\0\0\0\3\0\0\0\4\0\0\0", 23)));
    for (const uint64_t bytes : {1000, 16}) {
        const ValidationSamples samples = first(9, {.held_bytes = bytes});
        readings = 0;
        EXPECT_EQ(words_in(samples), (Words{1, 2, 3, 4}));
        EXPECT_EQ(readings, 0);
        EXPECT_EQ(samples.identity(), identity);
    }
}

TEST_F(ValidationSamplesTest, ManyAreReadAgainAndAreTheSameEachTime) {
    const ValidationSamples samples = first(11, {.held_bytes = 23});
    EXPECT_EQ(samples.size(), 6);
    for (const int reading : {2, 3}) {
        EXPECT_EQ(words_in(samples), (Words{1, 2, 3, 4, 5, 6}));
        EXPECT_EQ(readings, reading);
    }
    EXPECT_EQ(samples.identity(), first(11, {.held_bytes = 0}).identity());
    EXPECT_NE(samples.identity(), first(12, {.held_bytes = 0}).identity());
}

TEST_F(ValidationSamplesTest, ASourceThatChangesIsAnError) {
    const ValidationSamples samples = first(12, {.held_bytes = 0});
    words.back() = 8;
    EXPECT_TRUE(fails_with([&] { words_in(samples); }, "set: it was changed"));
}

TEST_F(ValidationSamplesTest, OnlySoManyAreRememberedToFindRepeats) {
    EXPECT_EQ(words_in(first(9, {.compared_samples = 2})), (Words{1, 2, 3, 4, 4, 3}));
    words.resize(3000);
    for (uint32_t index = 0; index < words.size(); ++index) {
        words[index] = index % 700;
    }
    EXPECT_EQ(first(3000, {}).size(), 700);
}

TEST_F(ValidationSamplesTest, APipeIsReadOnceAndRefusedIfItGivesTooMany) {
    EXPECT_EQ(words_in(first(100, {.held_bytes = 0}, false)), (Words{1, 2, 3, 4, 5, 6, 7}));
    EXPECT_EQ(readings, 1);
    EXPECT_TRUE(fails_with([&] { first(100, {.compared_samples = 6}, false); }, "can give at most 6"));
}

}  // namespace
}  // namespace plyline::train

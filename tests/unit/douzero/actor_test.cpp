#include "douzero/actor.h"

#include <algorithm>

#include <gtest/gtest.h>

#include "doudizhu/move_type.h"
#include "douzero/catalogue.h"
#include "douzero/sample_play.h"

namespace plyline::douzero {
namespace {

// Likes long moves, and must never be asked about a forced one.
class LengthNet final : public QNet {
public:
    std::string description() const override { return ""; }
    void set_tensor(size_t /*tensor*/, std::span<const float> /*values*/) override {}

    void evaluate(const doudizhu::Decisions& decisions, std::span<float> values) override {
        for (size_t index = 0; index < decisions.size(); ++index) {
            EXPECT_GT(decisions.moves_of(index).size(), 1U);
        }
        std::ranges::transform(decisions.moves, values.begin(),
                               [](doudizhu::Cards move) { return static_cast<float>(move.size()); });
    }
};

constexpr size_t kPlayedFrames = 6000;

std::unique_ptr<selfplay::Actor> length_actor(const Flags& flags, uint64_t seed = 1) {
    return make_greedy_actor(
        {.batch_size = kPlayedFrames, .seed = seed, .games = 8}, parse_settings(options_of(flags)),
        {std::make_unique<LengthNet>(), std::make_unique<LengthNet>(), std::make_unique<LengthNet>()});
}

std::vector<Frame> next_frames(selfplay::Actor& actor, uint64_t expected_generation = 0) {
    while (!actor.has_batch()) {
        actor.advance();
    }
    std::vector<Frame> frames(kPlayedFrames);
    EXPECT_EQ(actor.write_batch(std::as_writable_bytes(std::span(frames))), expected_generation);
    return frames;
}

// Among the decisions with a longer and a shorter move, each weighted by its chance to show an exploration.
double exploring_share(const std::vector<Frame>& frames) {
    double seen = 0;
    double chances = 0;
    for (const Frame& frame : frames) {
        doudizhu::Decisions decision;
        const std::span<const doudizhu::Cards> moves = decision.add(frame.view);
        const int longest = std::ranges::max(moves, {}, &doudizhu::Cards::size).size();
        seen += frame.move.size() < longest ? 1 : 0;
        chances += 1 - static_cast<double>(std::ranges::count(moves, longest, &doudizhu::Cards::size)) /
                           static_cast<double>(moves.size());
    }
    return seen / chances;
}

TEST(Actor, ExploresAsOftenAsItIsTold) {
    EXPECT_EQ(exploring_share(next_frames(*length_actor({{"exp-epsilon", "0"}}))), 0);
    EXPECT_NEAR(exploring_share(next_frames(*length_actor({{"exp-epsilon", "0.3"}}))), 0.3, 0.05);
}

TEST(Actor, SendsEveryTurnOfAGameWithItsSeatsReward) {
    const std::vector<Frame> frames = next_frames(*length_actor({{"objective", "logadp"}}));
    size_t first = 0;
    for (size_t last = 0; last < frames.size(); ++last) {
        const Frame& winning = frames[last];
        if (winning.move != winning.view.hand) {
            continue;
        }
        const auto stake = static_cast<float>(1 + winning.view.bombs + (is_explosive(winning.move) ? 1 : 0));
        for (size_t turn = first; turn <= last; ++turn) {
            const Frame& frame = frames[turn];
            ASSERT_EQ(frame.view.seat, (turn - first) % 3);
            ASSERT_EQ(frame.target, (frame.view.seat == 0) == (winning.view.seat == 0) ? stake : -stake);
            ASSERT_EQ(frame.ends_episode != 0, turn + 3 > last);
        }
        first = last + 1;
    }
    EXPECT_GT(first, kPlayedFrames - 200);
}

TEST(Actor, ItsSeedDecidesItsGames) {
    const auto last_hand = [](uint64_t seed) {
        return next_frames(*length_actor({}, seed)).back().view.unseen();
    };
    EXPECT_EQ(last_hand(1), last_hand(1));
    EXPECT_NE(last_hand(1), last_hand(2));
}

TEST(Actor, ABatchIsAsOldAsItsOldestMove) {
    const auto actor = length_actor({});
    actor->take_weights({.generation = 4});
    actor->advance();
    actor->take_weights({.generation = 9});
    next_frames(*actor, 4);
    next_frames(*actor, 9);
}

TEST(Actor, ARingOfEightBatchesHoldsTheBuffersOfThreeSeats) {
    EXPECT_EQ(game().batch_size(options_of({{"unroll-length", "20"}, {"num-buffers", "48"}})),
              48U * 20 * 3 / 8);
    EXPECT_EQ(game().batch_size(options_of({{"unroll-length", "20"}, {"num-buffers", "1"}})), 20U * 3);
}

}  // namespace
}  // namespace plyline::douzero

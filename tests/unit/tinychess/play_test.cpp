#include <algorithm>
#include <cmath>
#include <set>

#include "chess/fen.h"
#include "chess/move_generation.h"
#include "chess/uci_move.h"
#include "chess/varied_positions.h"
#include "support/test_files.h"
#include "tinychess/episode.h"
#include "tinychess/features.h"
#include "tinychess/played_batch.h"
#include "tinychess/replay_buffer.h"

namespace plyline::tinychess {
namespace {

// Every position is valued at 0.25. The last move, and no other, must end the game.
std::vector<Experience> episode_of(const FlagValues& flags, const std::vector<std::string>& moves,
                                   const chess::Position& start = chess::Position::start()) {
    Episode episode(parse_settings(options_with(flags)).play, chess::Game(start));
    for (const std::string& move : moves) {
        EXPECT_EQ(episode.play(parse_uci(episode.game().position(), move).value(), -1, 0.25),
                  &move == &moves.back());
    }
    return {episode.samples().begin(), episode.samples().end()};
}

PlayedBatch play_batch(uint64_t seed, size_t threads = 1, const FlagValues& flags = {}) {
    return {*actor_with(initial_parameters(1), {"tinychess", 200, seed, 6, threads}, flags), 200};
}

TEST(Episode, GivesAMateBackDiscountedAndBlendedWithTheValues) {
    const auto samples =
        episode_of({{"discount", "0.5"}, {"gae-lambda", "0.75"}}, {"f2f3", "e7e5", "g2g4", "d8h4"});
    EXPECT_EQ(samples[3].target, 1);
    EXPECT_EQ(samples[2].target, -0.5 * (0.25 * 0.25 + 0.75 * 1));
    EXPECT_EQ(samples[1].target, -0.5 * (0.25 * 0.25 + 0.75 * -0.40625));
    EXPECT_EQ(samples[0].outcome, Outcome::mate);
    EXPECT_EQ(samples[0].plies_left, 3);
    EXPECT_EQ(samples[2].previous, samples[0].move);
}

TEST(Episode, IsCutAtMaxPliesAndAdjudicatedByMaterial) {
    const auto samples =
        episode_of({{"max-plies", "3"}, {"adjudication-weight", "0.75"}, {"material-reward", "0.125"}},
                   {"e2e4", "d7d5", "e4d5"});
    EXPECT_EQ(samples[2].outcome, Outcome::adjudicated);
    EXPECT_NEAR(samples[2].target, 0.75 * std::tanh(1.0 / 8) + 0.125, 1e-6);
}

TEST(Episode, ScoresAStalemateAsNothingWhateverTheMaterial) {
    const auto samples =
        episode_of({{"max-plies", "1"}}, {"b5b6"}, chess::parse_fen("k7/8/8/1Q6/8/8/8/K7 w - - 0 1"));
    EXPECT_EQ(samples[0].outcome, Outcome::draw);
    EXPECT_EQ(samples[0].target, 0);
}

TEST(ChessActor, PlaysTheSameGamesOnAnyNumberOfThreadsAndOthersWithAnotherSeed) {
    EXPECT_EQ(play_batch(1).payload, play_batch(1, 3).payload);
    EXPECT_NE(play_batch(1).payload, play_batch(2).payload);
}

TEST(ChessActor, OpensWithRandomPliesUnlessThereAreNone) {
    const auto starts = [](const std::string& plies) {
        const PlayedBatch batch = play_batch(1, 1, {{"max-plies", "1"}, {"random-plies", plies}});
        return std::ranges::count_if(batch.samples, [](const Experience& sample) {
            return sample.position.same_as(chess::Position::start());
        });
    };
    EXPECT_EQ(starts("0"), 200);
    EXPECT_LT(starts("9"), 50);
}

TEST(ChessActor, TagsABatchWithTheOldestGenerationThatPlayedInIt) {
    const auto actor = actor_with(initial_parameters(1), {"tinychess", 4, 1, 1},
                                  {{"max-plies", "4"}, {"random-plies", "0"}});
    actor->advance();
    actor->take_weights({.generation = 9});
    EXPECT_EQ(PlayedBatch(*actor, 4).generation, 7U);
    EXPECT_EQ(PlayedBatch(*actor, 4).generation, 9U);
}

TEST(Features, AreTheSameWithTheColoursSwappedAndStayInTheirTables) {
    const auto features_of = [](const chess::Position& position) {
        std::vector<MoveFeatures> moves;
        add_move_features(position, {}, legal_moves(position), moves);
        std::vector<uint16_t> board;
        add_board_features(position, board);
        std::ranges::sort(moves);
        std::ranges::sort(board);
        EXPECT_LT(board.back(), kBoardRows);
        return std::pair(board, moves);
    };
    std::vector<std::set<uint16_t>> groups(MoveFeatures().size());
    for (const chess::Position& position : chess::varied_positions(300)) {
        chess::Position plain;
        chess::Position swapped;
        for (const chess::Square square : chess::SquaresOf(position.occupied())) {
            const chess::Piece piece = position.piece_on(square);
            plain.put(piece, square);
            swapped.put(make_piece(opposite(color_of(piece)), type_of(piece)), flip_rank(square));
        }
        swapped.set_side_to_move(chess::Color::black);
        ASSERT_EQ(features_of(plain), features_of(swapped)) << to_fen(plain);
        for (const MoveFeatures& move : features_of(position).second) {
            for (size_t group = 0; group < move.size(); ++group) {
                groups[group].insert(move[group]);
            }
        }
    }
    for (size_t group = 1; group < groups.size(); ++group) {
        EXPECT_LT(*groups[group - 1].rbegin(), *groups[group].begin());
    }
    EXPECT_LT(*groups.back().rbegin(), kMoveRows);
}

TEST(ExperienceBatch, WithAnImpossibleSampleIsRefusedAndNamesIt) {
    const auto refuses = [](const auto& damage, std::string_view cause) {
        PlayedBatch batch = play_batch(1);
        damage(batch.samples[4]);
        write_experience(batch.samples, batch.payload);
        return fails_with([&] { read_experience(batch.view(), batch.samples); }, cause);
    };
    EXPECT_TRUE(refuses([](Experience& sample) { sample.move = {}; }, "sample 5: its move is not legal"));
    EXPECT_TRUE(refuses([](Experience& sample) { sample.position = {}; }, "exactly one king"));
    EXPECT_TRUE(refuses([](Experience& sample) { sample.target = NAN; }, "not finite"));
}

TEST(ReplayBuffer, WaitsUntilItIsFullAndUsesEachSampleAsOftenAsItMay) {
    ReplayBuffer replay(parse_settings(options_with({{"replay-size", "300"}, {"max-reuse", "3"}})).replay, 50,
                        1);
    PlayedBatch batch = play_batch(1);
    std::map<float, int> uses;
    std::vector<Experience> drawn;
    for (int round = 0; round < 20; ++round) {
        for (size_t index = 0; index < batch.samples.size(); ++index) {
            batch.samples[index].target = static_cast<float>(200 * round) + static_cast<float>(index);
        }
        write_experience(batch.samples, batch.payload);
        replay.absorb(batch.view());
        while (const std::optional<stream::Batch> next = replay.draw({})) {
            ASSERT_GT(round, 0);
            read_experience(*next, drawn);
            std::set<float> names;
            for (const Experience& sample : drawn) {
                ASSERT_TRUE(names.insert(sample.target).second);
                ASSERT_LE(++uses[sample.target], 3);
            }
        }
    }
    EXPECT_GT(std::ranges::count_if(uses, [](const auto& sample) { return sample.second == 3; }), 4000 - 300);
}

TEST(ReplayBuffer, DropsTheGenerationsThatAreTooOld) {
    ReplayBuffer replay(parse_settings(options_with({{"replay-size", "1"}, {"max-lag", "10"}})).replay, 50,
                        1);
    PlayedBatch batch = play_batch(1);
    replay.absorb(batch.view());
    EXPECT_TRUE(replay.draw({.steps = 17}));
    EXPECT_FALSE(replay.draw({.steps = 18}));
    EXPECT_EQ(replay.dropped(), 150U);
    batch.generation = 8;
    replay.absorb(batch.view());
    EXPECT_TRUE(replay.draw({.steps = 18}));
}

}  // namespace
}  // namespace plyline::tinychess

#include "experiment/tournament.h"

#include <fmt/format.h>

#include "core/random.h"
#include "support/test_files.h"

namespace plyline::experiment {
namespace {

constexpr std::string_view kHeader = "# plyline rounds, format 1\nround\tnet\tgames\tfirst_opening\n";
constexpr RoundPolicy kPolicy = {.least_games = 8, .rated_games = 8, .round_games = 8, .explore_factor = 1};

// The net wins so many of them, and loses the others.
std::string games_of(const std::string& net, uint64_t games, uint64_t wins, std::string_view master = "1") {
    std::string text;
    for (uint64_t game = 0; game < games; ++game) {
        text += fmt::format(
            "[White \"{0}\"]\n[Black \"master\"]\n[Result \"{1}\"]\n[BlackSignature \"{2}\"]\n\n{1}\n\n", net,
            game < wins ? "1-0" : "0-1", master);
    }
    return text;
}

class Tournament : public testing::Test {
protected:
    void add_net(const std::string& net) {
        nets_.push_back(net);
        folder_.write(net, "");
    }

    Plan plan(const RoundPolicy& policy = kPolicy) { return plan_round(folder_.path(), policy, nets_, log_); }

    // Each net gets eight games in a round of its own.
    void play(const std::map<std::string, uint64_t>& wins) {
        for (const auto& [net, count] : wins) {
            add_net(net);
            ASSERT_EQ(plan().round.nets, Nets{net});
            folder_.write("out_temp.pgn", games_of(net, 8, count));
            ASSERT_TRUE(close_round(folder_.path(), log_));
        }
    }

    ScratchFolder folder_;
    Nets nets_;
    Log log_;
};

TEST_F(Tournament, NewNetsComeFirstAndThenTheThreeMostPromising) {
    play({{"a", 1}, {"b", 7}, {"c", 5}, {"d", 6}});
    add_net("e");
    RoundPolicy policy = kPolicy;
    policy.most_games = 11;
    policy.explore_factor = 0;
    const Round round = plan(policy).round;
    EXPECT_EQ(round.nets, (Nets{"e", "b", "d"}));
    EXPECT_EQ(round.games, 4);
    EXPECT_EQ(file_contents(folder_.path("rounds.tsv.next")),
              std::string(kHeader) + "1\ta\t8\t1\n2\tb\t8\t5\n3\tc\t8\t9\n4\td\t8\t13\n" +
                  "5\te\t4\t17\n5\tb\t4\t17\n5\td\t4\t17\n");
}

TEST_F(Tournament, AnOpenRoundWaitsForAnEngineButNotForANetThatIsGone) {
    add_net("a");
    add_net("b");
    EXPECT_EQ(plan().round.nets, (Nets{"a", "b"}));
    nets_ = {"b"};
    EXPECT_EQ(plan().round.nets, Nets());
    fs::remove(folder_.path("a"));
    EXPECT_EQ(plan().round.nets, Nets{"b"});
}

TEST_F(Tournament, PruningKeepsTheBestAndWaitsForAnOpenRound) {
    play({{"a", 2}, {"b", 6}, {"c", 4}});
    add_net("d");
    RoundPolicy policy = kPolicy;
    policy.kept_nets = 1;
    const Plan first = plan(policy);
    EXPECT_EQ(first.pruned, (Nets{"c", "a"}));
    EXPECT_EQ(first.best, Nets{"b"});
    EXPECT_EQ(plan(policy).pruned, Nets());
}

TEST_F(Tournament, ARoundAgainstAnotherMasterSetsTheEarlierGamesAside) {
    play({{"a", 4}});
    add_net("b");
    plan();
    folder_.write("out_temp.pgn", games_of("b", 8, 4, "2"));
    EXPECT_FALSE(close_round(folder_.path(), log_));
    EXPECT_EQ(file_contents(folder_.path("earlier_1/out.pgn")), games_of("a", 8, 4));
    EXPECT_EQ(plan().round.nets, (Nets{"a", "b"}));
}

TEST_F(Tournament, ADamagedRowIsNamed) {
    folder_.write("rounds.tsv", std::string(kHeader) + "1\ta\t8\t1\n2\tb\tmany\t5\n");
    EXPECT_TRUE(fails_with([&] { games_played(folder_.path()); }, "rounds.tsv: line 4"));
}

TEST(Rounds, EveryNetGetsItsGamesAndNoOpeningIsPlayedInTwoRounds) {
    for (uint64_t seed = 0; seed < 10; ++seed) {
        const auto draw = [&](uint64_t key, uint64_t most) { return 1 + random_key(seed, key) % most; };
        const RoundPolicy policy = {.least_games = 2 * draw(0, 6), .round_games = draw(1, 7)};
        const ScratchFolder folder;
        Log log;
        Nets nets;
        std::map<std::string, uint64_t> expected;
        for (uint64_t number = 0; number < draw(2, 5); ++number) {
            nets.push_back(fmt::format("net{}", number));
            folder.write(nets.back(), "");
            expected[nets.back()] = policy.least_games;
        }
        uint64_t next_opening = 1;
        for (Round round; !(round = plan_round(folder.path(), policy, nets, log).round).nets.empty();) {
            ASSERT_EQ(round.first_opening, next_opening);
            next_opening += round.games / 2;
            std::string games;
            for (const std::string& net : round.nets) {
                games += games_of(net, round.games, 1);
            }
            folder.write("out_temp.pgn", games);
            ASSERT_TRUE(close_round(folder.path(), log));
        }
        EXPECT_EQ(games_played(folder.path()), expected);
    }
}

}  // namespace
}  // namespace plyline::experiment

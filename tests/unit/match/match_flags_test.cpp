#include "commands/match/match_flags.h"

#include "match/program.h"
#include "support/test_files.h"

namespace plyline::match {
namespace {

MatchSettings settings_of(const std::string& flags) {
    return read_match_flags(split_arguments("-engine cmd=a -engine cmd=b " + flags)).match;
}

TEST(MatchFlags, EachWinsOverAnEnginesOwnKeysWhereverItStands) {
    const MatchSettings settings = settings_of(
        "-each option.Hash=1 -engine cmd=c option.hash=2 st=3 depth=4 'option.Use NNUE=a=b' -each tc=10+0.1 "
        "nodes=5k");
    EXPECT_EQ(settings.engines[0].options.at(0).value, "1");
    const EngineSettings& third = settings.engines[2];
    EXPECT_EQ(third.options, (std::vector<OptionValue>{{"Use NNUE", "a=b"}, {"Hash", "1"}}));
    EXPECT_FALSE(third.limits.move_time);
    EXPECT_EQ(third.limits.time_control, parse_time_control("10+0.1"));
    EXPECT_EQ(third.limits.depth, 4U);
    EXPECT_EQ(third.limits.nodes, 5000U);
}

TEST(MatchFlags, TakesTheSpellingsOfCChessCli) {
    const MatchSettings settings = settings_of(
        "-each movetime=0.1 -gauntlet -games 200 -repeat -openings file=b.epd order=random srand=9 "
        "-resign count=3 score=700 -draw number=34 count=8 score=10 -pgn out.pgn 0");
    EXPECT_EQ(settings.schedule.games_per_round, 200U);
    EXPECT_EQ(settings.seed, 9U);
    EXPECT_EQ(settings.adjudication.draw.first_move, 34U);
    EXPECT_EQ(settings.pgn.file, "out.pgn");
    EXPECT_FALSE(settings.pgn.has_comments);
}

TEST(MatchFlags, OnlyAGeneratorDefaultsToRandomOpenings) {
    EXPECT_FALSE(settings_of("-each depth=1 -openings file=b.epd").openings.is_shuffled);
    EXPECT_TRUE(settings_of("-each depth=1 -openings file=b.epd -pgnout file=-").openings.is_shuffled);
    EXPECT_EQ(settings_of("-each depth=1 -pgnout -").openings.random_plies, 8U);
}

TEST(MatchFlags, TakesEverySpellingOfATimeControl) {
    const std::vector<std::pair<std::string, TimeControl>> spellings = {{"inf/8+0.08", {0, 8, 0.08}},
                                                                        {"0/60+1", {0, 60, 1}},
                                                                        {"40/1:30+0.5", {40, 90, 0.5}},
                                                                        {"10s+0.1s", {0, 10, 0.1}},
                                                                        {"0+1", {0, 0, 1}}};
    for (const auto& [text, control] : spellings) {
        EXPECT_EQ(settings_of("-each tc=" + text).engines[0].limits.time_control, control);
    }
    const SearchLimits limits = settings_of("-each st=2 tc=inf nodes=0 plies=3").engines[0].limits;
    EXPECT_EQ(limits, (SearchLimits{.move_time = 2, .depth = 3}));
}

TEST(MatchFlags, ATakenNameGetsANumber) {
    EXPECT_EQ(settings_of("-each name=x depth=1").engines[1].name, "x_2");
}

// The openings of the first games.
std::vector<uint64_t> openings_of(const std::string& flags, Manner manner, uint64_t games) {
    const MatchSettings settings =
        read_match_flags(split_arguments("-engine cmd=a -engine cmd=b -each depth=1 " + flags), manner).match;
    const Schedule schedule(settings.schedule, settings.engines.size());
    std::vector<uint64_t> openings(games);
    for (uint64_t game = 0; game < games; ++game) {
        openings[game] = schedule.fixture(game).opening;
    }
    return openings;
}

TEST(MatchFlags, RepeatAndPolicyChooseTheOpeningsAsInCutechess) {
    using Openings = std::vector<uint64_t>;
    EXPECT_EQ(openings_of("-rounds 4", Manner::cutechess, 4), (Openings{0, 1, 2, 3}));
    EXPECT_EQ(openings_of("-rounds 4 -repeat", Manner::cutechess, 4), (Openings{0, 0, 1, 1}));
    EXPECT_EQ(openings_of("-games 6 -repeat 3", Manner::own, 6), (Openings{0, 0, 0, 1, 1, 1}));
    const std::string three = "-engine cmd=c -games 2 -rounds 2 -openings file=b policy=";
    EXPECT_EQ(openings_of(three + "round", Manner::cutechess, 8), (Openings{0, 0, 0, 0, 0, 0, 1, 1}));
    EXPECT_EQ(openings_of(three + "encounter", Manner::cutechess, 8), (Openings{0, 0, 1, 1, 2, 2, 3, 3}));
    EXPECT_EQ(openings_of(three + "default", Manner::cutechess, 4), (Openings{0, 1, 2, 3}));
}

TEST(MatchFlags, EachMistakeIsNamed) {
    const std::vector<std::pair<std::string, std::string>> mistakes = {
        {"-ronuds 3", "did you mean -rounds?"},
        {"ndoes=3", "did you mean nodes?"},
        {"-rounds -3", "'-3' is not an integer"},
        {"-rounds", "takes one value"},
        {"tc=fast", "'fast' is not [MOVES/]"},
        {"option.Use NNUE=true", "quote a key"},
        {"'option.Hash=1\nquit'", "control characters"},
        {"-each proto=xboard", "'xboard' is not uci"},
        {"-variant atomic", "'atomic' is not standard"},
        {"-tournament knockout", "'knockout' is not gauntlet"},
        {"-each tc=hg30", "hourglass"},
        {"-use-affinity 3-1", "not a list of processors"},
        {"-sprt elo0=0 elo1=5 alpha=0.5 beta=0.5", "add up to less than 1"},
        {"-sprt elo0=5 elo1=0", "elo0= below elo1="},
        {"-engine cmd=c -sprt elo0=0 elo1=5", "exactly two"},
        {"-draw", "needs keys"},
        {"-pgnout file=- --json", "both need standard output"},
        {"-pgnout a.pgn.zst", "plain text"},
    };
    for (const auto& mistake : mistakes) {
        EXPECT_TRUE(fails_with([&] { settings_of(mistake.first + " -each depth=1"); }, mistake.second));
    }
    EXPECT_TRUE(fails_with([] { settings_of(""); }, "has no limit"));
}

TEST(SplitArguments, HonoursQuotesAndExpandsNothing) {
    EXPECT_EQ(split_arguments(R"(a\ b "c 'd'" '' $HOME;*)"),
              (std::vector<std::string>{"a b", "c 'd'", "", "$HOME;*"}));
}

}  // namespace
}  // namespace plyline::match

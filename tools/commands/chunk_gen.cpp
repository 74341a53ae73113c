#include "commands/chunk_gen.h"

#include "commands/commands.h"
#include "commands/data_paths.h"
#include "commands/shard_flag.h"
#include "commands/teacher_flags.h"
#include "core/error.h"
#include "core/ranged_number.h"
#include "core/text.h"
#include "core/thread_pool.h"

namespace plyline {
namespace {

constexpr int kLargestLimitScore = 30000;

// The defaults that differ between games and trees. Trees teach most from short, level games with few random
// plies, and searches of 100 nodes give a weaker sf15.1 than 300.
struct GenerationRecipe {
    uint64_t nodes;
    const char* random_plies;
    int opening_score;
    match::ScoreRule win;
};

constexpr GenerationRecipe kGamesRecipe = {5000, "8-9", 500, {.moves = 3, .centipawns = 1250}};
constexpr GenerationRecipe kTreeRecipe = {300, "4-8", 300, {.moves = 2, .centipawns = 300}};
// Drawing the moves makes the games varied, and a teacher that imitates people knows their openings best.
// Won games are played out, since a student must learn to finish them.
constexpr GenerationRecipe kPolicyRecipe = {0, "0-2", 0, {.moves = 0, .centipawns = 1250}};
constexpr int kTreeScoreLimit = 500;

const GenerationRecipe& recipe_of(const Options& options) {
    if (options.is_on("policy")) {
        return kPolicyRecipe;
    }
    return options.is_on("tree") ? kTreeRecipe : kGamesRecipe;
}

int read_score(const Options& options, const std::string& flag, int64_t usual) {
    return static_cast<int>(options.count(flag, 0, kLargestLimitScore).value_or(usual));
}

void read_random_plies(const Options& options, match::OpeningSettings& openings) {
    constexpr uint64_t kMostRandomPlies = 100;
    const std::string without_genfens = options.given("book") ? "2-5" : recipe_of(options).random_plies;
    const std::string usual = options.is_on("genfens") ? "0" : without_genfens;
    const std::string text = options.text("random-plies").value_or(usual);
    const std::vector<std::string_view> ends = split(text, '-');
    const std::optional<uint64_t> least = parse_in_range<uint64_t>(ends.front(), 0, kMostRandomPlies);
    const std::optional<uint64_t> most = parse_in_range(ends.back(), least.value_or(0), kMostRandomPlies);
    if (ends.size() > 2 || !least || !most) {
        options.refuse("random-plies",
                       fmt::format("a number up to {}, or a range such as 8-9", kMostRandomPlies));
    }
    openings.random_plies = least.value_or(0);
    openings.extra_random_plies = most.value_or(0) - openings.random_plies;
}

match::OpeningSettings read_openings(const Options& options) {
    const std::string variant =
        options.choice("variant", {"standard", "chess960", "frc", "dfrc"}).value_or("standard");
    match::OpeningSettings openings = {.file = options.text("book").value_or(""),
                                       .is_shuffled = true,
                                       .is_chess960 = variant != "standard",
                                       .is_dfrc = variant == "dfrc"};
    read_random_plies(options, openings);
    return openings;
}

match::AdjudicationRules read_adjudication(const Options& options) {
    const match::ScoreRule& win = recipe_of(options).win;
    return {.draw = {.first_move = options.count("draw-from").value_or(35),
                     .moves = options.count("draw-moves").value_or(5),
                     .centipawns = read_score(options, "draw-score", 10)},
            .resign = {.moves = options.count("win-moves").value_or(win.moves),
                       .centipawns = read_score(options, "win-score", win.centipawns)},
            .is_two_sided = true,
            .most_moves = (options.count("max-plies", 1, 10000).value_or(400) + 1) / 2};
}

void refuse_given(const Options& options, std::initializer_list<std::string> flags, std::string_view reason) {
    for (const std::string& flag : flags) {
        if (options.given(flag)) {
            throw UsageError("--{} {}", flag, reason);
        }
    }
}

std::optional<datagen::PolicySettings> read_policy(const Options& options) {
    constexpr double kLeastTemperature = 0.05;
    constexpr double kMostTemperature = 20;
    if (!options.is_on("policy")) {
        refuse_given(options, {"temperature", "skip-plies", "keep-results"}, "needs --policy");
        return std::nullopt;
    }
    refuse_given(options,
                 {"tree", "engine", "engine-option", "nodes", "soft-nodes", "depth", "opening-depth"},
                 "cannot go with --policy, which plays without a search");
    return datagen::PolicySettings{
        options.real("temperature", kLeastTemperature, kMostTemperature).value_or(1),
        options.count("skip-plies").value_or(0)};
}

std::optional<datagen::TreeSettings> read_tree(const Options& options) {
    if (!options.is_on("tree")) {
        refuse_given(options, {"tree-share", "tree-score", "tree-max-score"}, "needs --tree");
        return std::nullopt;
    }
    const bool is_searched = options.choice("tree-score", {"static", "searched"}) == "searched";
    return datagen::TreeSettings{
        is_searched ? datagen::TreeScore::searched : datagen::TreeScore::static_value,
        options.real("tree-share", 1e-6, 1).value_or(1),
        read_score(options, "tree-max-score", kTreeScoreLimit)};
}

}  // namespace

Command chunk_gen_command() {
    Command command = {
        .name = "chunk-gen",
        .summary = "make training data by self-play, from games or from search trees (datagen)",
        .usage = "[FLAGS] [ROOTS...] -o OUT",
        .example =
            "chunk-gen --engine ./mine --soft-nodes 5000 --positions 100M -o games.vf\n"
            "chunk-gen --teacher big.nnue --tree --net chess768 --max-time 1m -o trees.bf\n"
            "chunk-gen --teacher maia-1900.pb.gz --policy --positions 1M -o taught.chunkpack",
        .flags = {
            {"output", "FILE", "Where to write, or to continue; - is standard output.", {"o"}},
            {"output-format", "NAME", "Its format (default: by name)."},
            {"drop-chess960-castling", "",
             "Drop Chess960 castling that the output cannot hold, rather than stop."},
            {"to", "RUN", "Send batches to the train-step --listen of this run instead."},
            {"window-size", "N", "With --to: the positions that are shuffled together."},
            {"positions", "N", "Stop once the output has this many."},
            {"games", "N", "The same for games."},
            {"max-time", "TIME", "Stop this call after so long."},
            {"seed", "N", "The same seed gives the same games (default 42)."},
            {"shard", "I/N", "Play only this share of the seed's games."},
            {"first-game", "N", "Skip so many games, or games of the ROOTS."},
            {"threads", "N", "Games at once (default: every core)."},
            {"json", "", "Print the counts as JSON."},
        }};
    command.add_flags(teacher_net_flags());
    command.add_flags(teacher_score_flags());
    command.add_flags({
        {"random-plies", "N|A-B", "Random plies that end each opening (default 8-9; after a book 2-5)."},
        {"book", "FILE", "Openings, as EPD or PGN."},
        {"genfens", "", "Have the engine make the openings, as for OpenBench."},
        {"variant", "NAME", "standard (the default), chess960 or dfrc."},
        {"max-opening-score", "CP", "Skip an opening beyond this score (default 500); 0 for no check."},
        {"opening-depth", "N", "The depth of that check (default: the search of any move)."},
        {"win-score", "CP", "Adjudicate a win beyond this score (default 1250)."},
        {"win-moves", "N", "For so many moves by each side (default 3); 0 for never."},
        {"draw-score", "CP", "Adjudicate a draw within this score (default 10)."},
        {"draw-moves", "N", "For so many moves by each side (default 5); 0 for never."},
        {"draw-from", "N", "From this move on (default 35)."},
        {"max-plies", "N", "Call a game drawn after so many plies (default 400)."},
        {"syzygy", "DIR", "End games by these tablebases."},
        {"tree", "", "Keep positions from inside the searches, and not those of the games."},
        {"tree-score", "NAME", "Their score: static (the default) or searched."},
        {"tree-share", "X", "The share of them to keep (default 1)."},
        {"tree-max-score", "CP", "Leave out those beyond this score (default 500); 0 for none."},
        {"policy", "", "Draw the moves from a Leela teacher's policy, without a search."},
        {"temperature", "X", "Above 1 those moves are more varied, and below 1 less (default 1)."},
        {"skip-plies", "N", "Leave out the first N positions of each such game (default 0)."},
        {"play-on", "", "Once the ROOTS are used up, play games."},
        {"input-format", "NAME", "The format of the ROOTS (default: by name or content)."},
        files_from_flag(),
    });
    return command;
}

datagen::TeacherSettings read_generating_teacher(const Options& options, Log& log) {
    if (options.is_on("policy")) {
        return read_policy_teacher(options, log);
    }
    datagen::TeacherSettings teacher = read_teacher_flags(options, log);
    if (!teacher.has_limit() && options.is_on("tree")) {
        teacher.limits.nodes = kTreeRecipe.nodes;
    } else if (!teacher.has_limit()) {
        set_soft_nodes(teacher.limits, kGamesRecipe.nodes);
    }
    return teacher;
}

datagen::GenerationSettings read_generation_settings(const Options& options, Log& log) {
    // An engine has checked the openings that it makes.
    const int opening_score = options.is_on("genfens") ? 0 : recipe_of(options).opening_score;
    return {.openings = read_openings(options),
            .uses_genfens = options.is_on("genfens"),
            .check = {read_score(options, "max-opening-score", opening_score),
                      options.count("opening-depth", 1, 100)},
            .adjudication = read_adjudication(options),
            .syzygy = options.text("syzygy").value_or(""),
            .tree = read_tree(options),
            .policy = read_policy(options),
            .plays_after_roots = options.is_on("play-on"),
            .first_game = options.count("first-game", 0, uint64_t{1} << 48).value_or(0),
            .seed = options.count("seed").value_or(kDefaultSeed),
            .shard = choose_shard(options, log),
            .threads = options.count("threads", 1, kMostThreads).value_or(available_cores())};
}

datagen::GenerationLimits read_generation_limits(const Options& options) {
    return {options.count("positions", 1).value_or(UINT64_MAX),
            options.count("games", 1).value_or(UINT64_MAX), options.seconds("max-time")};
}

}  // namespace plyline

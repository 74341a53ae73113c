#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>

#include "commands/script.h"
#include "commands/teacher_flags.h"
#include "core/error.h"
#include "core/thread_pool.h"
#include "families/families.h"
#include "nnue/description/shape.h"

namespace plyline {
namespace {

// The defaults for one kind of net and up to so much work. In a short run a narrow net and small batches win.
// Muon, Ranger, quantisation-aware training and roots from real games gain nothing.
struct DistilRecipe {
    bool has_one_layer = false;  // After the first.
    double core_minutes = 0;     // --max-time times --threads.
    size_t width = 0;            // The most that is trained.
    double data_share = 0;
    size_t batch_size = 0;
    double learning_rate = 0;
    double bucket_decay = 0;
};

constexpr size_t kAnyWidth = SIZE_MAX;

// The first row that fits counts.
constexpr std::array<DistilRecipe, 9> kDistilRecipes = {{
    {true, 3, 256, 0.3, 4096, 8e-3, 0.5},
    {true, 30, 512, 0.3, 8192, 6e-3, 0.2},
    {true, INFINITY, kAnyWidth, 0.25, 16384, 3e-3, 0.05},
    {false, 1, 128, 0.35, 4096, 3e-3, 3},
    {false, 5, 128, 0.35, 8192, 3e-3, 1},
    {false, 30, 256, 0.3, 8192, 3e-3, 0.4},
    {false, 120, 384, 0.25, 16384, 2.5e-3, 0.15},
    {false, 1000, 768, 0.2, 16384, 1.5e-3, 0.05},
    {false, INFINITY, kAnyWidth, 0.2, 16384, 1e-3, 0.02},
}};

// Without the warm-up and the correction, the first steps at such a rate leave many units dead. A game
// gives thousands of like positions, so the shuffle must span thousands of games.
constexpr std::string_view kDistilTraining =
    "optimizer=adamw bias-correction=true clip-norm=0 schedule=linear warmup-steps=200 lambda=1 loss=squared "
    "shuffle-memory=2G";
// It gained on Stockfish's nets of pieces alone, and not on chess768.
constexpr std::string_view kFasterDenseLayers = " optimizer-group=layer*weight:lr-scale=8,weight-decay=0.03";
// The loss takes the sigmoid of a score over so many pawns. It is the same for both nets, so the student
// keeps the teacher's centipawns, which an engine's search is tuned to.
constexpr double kPawnsOfSigmoid = 1.66;

// Tree positions have no game, no move and no result, and are seen only a few times. So nothing is filtered
// or held out, and the defaults are not those for little data.
constexpr std::string_view kTreeTraining =
    "filters=none validation-share=0 validation-size=0 data-size=1e12 keep-checkpoints=2";

// A teacher with a policy plays games. Its positions are few, so the trainer fits its defaults to their
// number.
constexpr std::string_view kGamesTraining = "keep-checkpoints=2";
// It makes about so many times fewer than a tree does, and an NNUE learns from them in no time.
constexpr double kGamesScarcity = 100;
constexpr double kGamesDataShare = 0.9;

// For a student with a policy, which sees each position about twice. The optimiser is the net's own.
constexpr std::string_view kPolicyTraining =
    "schedule=linear warmup-steps=50 skip-factor=1 shuffle-buffer-size=262144 validation-share=0 "
    "validation-size=0 keep-checkpoints=2";

// --max-time times --threads.
double core_minutes_of(const Options& options) {
    const auto threads = static_cast<double>(options.count("threads", 1).value_or(available_cores()));
    return options.text("device").value_or("cpu") == "cpu"
               ? threads * options.seconds("max-time").value_or(0) / 60
               : INFINITY;
}

const DistilRecipe& choose_recipe(const nnue::Shape& shape, double core_minutes) {
    return *std::ranges::find_if(kDistilRecipes, [&](const DistilRecipe& recipe) {
        return recipe.has_one_layer == (shape.head.layers.size() == 1) && core_minutes <= recipe.core_minutes;
    });
}

// Nothing if there is no teacher yet, or it cannot be read, which the script finds out.
std::optional<bool> teacher_has_policy(const Options& options) {
    try {
        Log silent;
        if (!std::filesystem::is_regular_file(options.text("teacher").value_or(""))) {
            return std::nullopt;
        }
        return open_teacher(options, silent).family->load_policy_teacher != nullptr;
    } catch (const Error&) {
        return std::nullopt;
    }
}

// A kill undoes no more than this much training.
double seconds_between_saves(const Options& options) {
    constexpr double kSaves = 20;
    return std::clamp(options.seconds("max-time").value_or(0) / kSaves, 30.0, 600.0);
}

void add_nnue_defaults(Options& options, bool is_by_policy) {
    if (options.given("test-positions")) {
        throw UsageError("--test-positions compares moves, and an NNUE has no policy");
    }
    const nnue::Shape shape = nnue::parse_shape(options.required_text("net"));
    options.count("train-width", 1, shape.width);
    const DistilRecipe& recipe =
        choose_recipe(shape, core_minutes_of(options) / (is_by_policy ? kGamesScarcity : 1));
    // The net of --init may be as wide as --net.
    const size_t width = options.given("init") ? shape.width : std::min(shape.width, recipe.width);
    options.set_default("train-width", fmt::to_string(width));
    options.set_default("data-share", fmt::to_string(is_by_policy ? kGamesDataShare : recipe.data_share));
    options.set_default("batch-size", fmt::to_string(recipe.batch_size));
    options.set_default("lr", fmt::to_string(recipe.learning_rate));
    options.set_default(
        "training-recipe",
        fmt::format(
            "{0} save-every={1:.0f}s {2} in-scaling={3:.0f} out-scaling={3:.0f} bucket-weight-decay={4}{5}",
            is_by_policy ? kGamesTraining : kTreeTraining, seconds_between_saves(options), kDistilTraining,
            kPawnsOfSigmoid * shape.pawn_score, recipe.bucket_decay,
            shape.has_psqt && !shape.features->has_relations() ? kFasterDenseLayers : ""));
}

// The script measures the share of the time for data.
void add_policy_student_defaults(Options& options) {
    constexpr double kShortRunMinutes = 60;
    if (options.given("train-width")) {
        throw UsageError("--train-width applies only to an NNUE");
    }
    const bool is_short = core_minutes_of(options) <= kShortRunMinutes;
    options.set_default("batch-size", is_short ? "128" : "1024");
    options.set_default("lr", is_short ? "3e-3" : "1e-3");
    options.set_default("test-positions", "8192");
    options.set_default("training-recipe", fmt::format("{} save-every={:.0f}s", kPolicyTraining,
                                                       seconds_between_saves(options)));
}

void complete_distil_flags(Options& options, Log& /*log*/) {
    constexpr double kLeastShare = 0.01;
    constexpr uint64_t kLeastDisk = uint64_t{5} << 20;
    options.real("data-share", kLeastShare, 1 - kLeastShare);
    if (options.bytes("disk").value_or(kLeastDisk) < kLeastDisk) {
        options.refuse("disk", "at least 5M");
    }
    if (options.seconds("max-time") == 0) {
        options.refuse("max-time", "a time above 0");
    }
    if (!options.given("net")) {
        return;
    }
    const Family& student = family_of(options.required_text("net"));
    const bool is_nnue = student.entry_traits != nullptr;
    const std::optional<bool> has_policy = teacher_has_policy(options);
    if (!is_nnue && (student.load_policy_teacher == nullptr || has_policy == false)) {
        options.refuse("net", "an NNUE, such as chess768 or sf15.1; a Leela net needs a Leela teacher");
    }
    const bool is_by_policy = has_policy.value_or(!is_nnue);
    options.set_default("nodes", is_nnue ? "2000" : "1");
    options.set_default("data-recipe", is_by_policy ? "--temperature=1" : "--tree-score=static");
    if (is_by_policy) {
        options.set_default("teacher-nodes", "1");
    }
    if (is_nnue) {
        add_nnue_defaults(options, is_by_policy);
    } else {
        add_policy_student_defaults(options);
    }
}

}  // namespace

Script distil_script() {
    using enum FlagKind;
    return {
        .name = "distil",
        .summary = "teach a new net the values of a strong one, in a given time and with no data",
        .usage = "--teacher FILE [FLAGS] [ROOTS...]",
        .example =
            "shell/distil --teacher strong.nnue --net chess768:hidden=256 --run runs/mine --max-time 5m\n"
            "shell/distil --teacher strong.nnue --net sf15.1 --run runs/sf --max-time 30m --engine "
            "stockfish\n"
            "shell/distil --teacher maia-1900.pb.gz --net leela:filters=32,blocks=2 --run runs/small --time "
            "10m",
        .flags =
            {
                {"teacher", path, "FILE", "", "The engine's net to learn from"},
                {"teacher-net", text, "NET", "", "Its shape, if it has neither a header nor a shape file"},
                {"net", net, "NET", "chess768:hidden=256", "The net to make"},
                {"run", text, "DIR", "runs/distil", "The folder for the net and all else"},
                {"max-time",
                 seconds,
                 "TIME",
                 "5m",
                 "The time in which the net is made, over all calls",
                 {"time"}},
                {"disk", bytes, "BYTES", "4G", "The most that the positions may take at once"},
                {"init", path, "SOURCE", "",
                 "A net, checkpoint or run to start from (default: random weights)"},
                {"threads", positive_count, "N", "", "Of each stage in turn (default: every core)"},
                {"device", text, "NAME", "cpu", "Where the net trains, and where a Leela teacher runs"},
                {"seed", count, "N", "42", "Of the positions, the weights and the openings"},
                forget_script_flag(),
                {"train-width", positive_count, "N", "",
                 "Train only N units of the first layer (default: by the net and the time, like the five "
                 "below)"},
                {"data-share", share, "X", "", "The share of the time that makes positions"},
                {"batch-size", positive_count, "N", "", "Positions in a step"},
                {"lr", amount, "X", "", "The learning rate that the schedule starts from"},
                {"data-recipe", text, "WORDS", "", "The arguments of chunk-gen, with blanks between"},
                {"training-recipe", text, "WORDS", "",
                 "KEY=VALUE for batch-stream and train-step, with blanks between"},
                {"test-positions", count, "N", "",
                 "Positions in which a Leela net's move is compared with the teacher's (default 8192)"},
                {"games", count, "N", "200", "Games against the teacher, after that time; 0 for none"},
                {"nodes", positive_count, "N", "",
                 "Nodes for each move of those (default 2000; 1 for a Leela net)"},
                {"teacher-nodes", positive_count, "N", "",
                 "The teacher's (default: the same; 1 for a Leela net)"},
                {"book", path, "FILE", "", "Their openings: EPD or PGN, perhaps zipped, or its URL"},
                {"random-plies", count, "N", "6", "Random plies that end each opening"},
                {"engine", program, "PROGRAM", "net-uci", "The UCI engine that plays the new net"},
                {"teacher-engine", program, "PROGRAM", "",
                 "The one that plays the teacher (default: the same)"},
                {"net-option", text, "NAME", "EvalFile", "The UCI option that loads a net"},
                {"engine-option", texts, "NAME=VALUE", "", "Another UCI option of --engine"},
                {"additional-gen-arg", texts, "WORD", "", "One more argument for chunk-gen"},
                {"additional-stream-arg", texts, "WORD", "", "One more argument for batch-stream"},
                {"additional-training-arg", texts, "WORD", "", "One more argument for train-step"},
                {"additional-testing-arg", texts, "WORD", "", "One more argument for match-run"},
            },
        .takes_files = true,
        .complete = complete_distil_flags,
        .passing_flags = {"run", "forget"}};
}

}  // namespace plyline

#include "commands/teacher_flags.h"

#include "commands/net_options.h"
#include "core/error.h"
#include "core/thread_pool.h"
#include "families/families.h"

namespace plyline {
namespace {

constexpr uint64_t kMostTeacherNodes = 1'000'000'000'000;
constexpr uint64_t kMostTeacherDepth = 100;

match::EngineSettings read_engine(const Options& options) {
    match::EngineSettings engine = {.command = options.required_text("engine")};
    for (const std::string& text : options.all_texts("engine-option")) {
        const size_t equals = text.find('=');
        if (equals == 0 || equals == std::string::npos || text.find_first_of("\r\n") != std::string::npos) {
            throw UsageError("--engine-option takes NAME=VALUE on one line, such as Hash=16");
        }
        engine.options.push_back({text.substr(0, equals), text.substr(equals + 1)});
    }
    return engine;
}

std::optional<double> read_unit(const Options& options) {
    constexpr double kLargestPawnScore = 10000;
    const std::optional<data::EntryTraits> student = entry_traits_of(options.text("net"));
    if (options.given("pawn-score") || !student) {
        return options.real("pawn-score", 1, kLargestPawnScore);
    }
    return student->pawn_score;
}

}  // namespace

std::vector<Flag> teacher_net_flags() {
    return with_net_option_flags({
        {"teacher", "FILE", "An engine's net, to be run in this process."},
        {"teacher-net", "NET", "Its shape, if it has neither a header nor a shape file."},
        {"net", "NET", "The net that is to learn from the data; scores are stored in its unit."},
        {"keep-results", "", "In Leela records, keep the games' results beside the teacher's values."},
    });
}

std::vector<Flag> teacher_score_flags() {
    return {
        {"engine", "COMMAND", "A UCI engine instead, one copy for each thread."},
        {"engine-option", "NAME=VALUE", "A UCI option of that engine; may be repeated."},
        {"nodes", "N", "The hard limit of a search.", {"hard-nodes"}},
        {"soft-nodes", "N", "Start no further iteration after so many nodes."},
        {"depth", "N", "The limit of a search in plies."},
        {"pawn-score", "N", "What a pawn is stored as (default: that of --net, or else the teacher's)."},
    };
}

void set_soft_nodes(match::SearchLimits& limits, uint64_t nodes) {
    constexpr uint64_t kHardOverSoft = 40;
    limits.soft_nodes = nodes;
    limits.nodes = limits.nodes.value_or(kHardOverSoft * nodes);
}

ChessNetFile open_teacher(const Options& options, Log& log) {
    return open_chess_net(options.required_text("teacher"), options.text("teacher-net"), "--teacher-net",
                          log);
}

datagen::TeacherSettings read_policy_teacher(const Options& options, Log& log) {
    ChessNetFile teacher = open_teacher(options, log);
    if (!teacher.family->load_policy_teacher) {
        throw UsageError("{}: this needs a teacher with a policy, which only a Leela net is",
                         teacher.file.path);
    }
    datagen::TeacherSettings settings = {.net_checksum = match::checksum_of_file(teacher.file.path),
                                         .net_options = read_net_options(options, available_cores()),
                                         .pawn_score = read_unit(options)};
    settings.policy = teacher.family->load_policy_teacher(teacher.file, settings.net_options);
    return settings;
}

datagen::TeacherSettings read_teacher_flags(const Options& options, Log& log) {
    datagen::TeacherSettings settings = {.net_options = read_net_options(options, available_cores())};
    settings.limits.nodes = options.count("nodes", 1, kMostTeacherNodes);
    settings.limits.depth = options.count("depth", 1, kMostTeacherDepth);
    if (const std::optional<uint64_t> soft_nodes = options.count("soft-nodes", 1, kMostTeacherNodes)) {
        set_soft_nodes(settings.limits, *soft_nodes);
    }
    settings.pawn_score = read_unit(options);
    if (options.given("engine")) {
        if (options.given("teacher")) {
            throw UsageError(
                "give --teacher or --engine, not both; an engine takes its net by --engine-option "
                "EvalFile=FILE");
        }
        settings.engine = read_engine(options);
    } else if (options.given("engine-option")) {
        throw UsageError("--engine-option needs --engine");
    } else if (options.given("teacher")) {
        ChessNetFile teacher = open_teacher(options, log);
        settings.net = teacher.family->load_chess_net(teacher.file);
        settings.net_checksum = match::checksum_of_file(teacher.file.path);
    }
    return settings;
}

}  // namespace plyline

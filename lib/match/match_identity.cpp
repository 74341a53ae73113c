#include "match/match_identity.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include "core/checksum.h"
#include "core/input_file.h"
#include "core/text.h"
#include "match/program.h"

namespace plyline::match {
namespace {

// 0 for anything but a file that we may read.
uint64_t checksum_of_file(const std::filesystem::path& path) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored) || access(path.c_str(), R_OK) != 0) {
        return 0;
    }
    InputFile file(path);
    RunningChecksum sum;
    std::vector<std::byte> buffer(size_t{1} << 18);
    while (const size_t count = file.read_some(buffer)) {
        sum.add(std::span(buffer).first(count));
    }
    return sum.value();
}

// Other files that an engine is told of, such as its log, change as it plays.
bool may_name_net(std::string_view option, std::string_view value) {
    constexpr std::array kSuffixes = {".nnue", ".bin", ".safetensors", ".pb", ".pb.gz", ".onnx"};
    const std::string name = to_lower(option);
    return name.starts_with("evalfile") || name == "weightsfile" ||
           std::ranges::any_of(kSuffixes, [value](const char* suffix) { return value.ends_with(suffix); });
}

std::string describe_engine(const EngineSettings& engine) {
    const Program program = find_program(engine);
    const SearchLimits& limits = engine.limits;
    std::string text =
        fmt::format("engine {} {} {} {} {} {} {}\n", engine.name, checksum_of_file(program.path),
                    engine.folder, time_control_tag(limits), limits.nodes.value_or(0),
                    limits.depth.value_or(0), engine.restarts_every_game);
    const auto add = [&](std::string_view option, const std::string& value) {
        const uint64_t net =
            may_name_net(option, value) ? checksum_of_file(std::filesystem::path(engine.folder) / value) : 0;
        // A net is known by its bytes, as a program is, so that a match survives the move of its folder.
        text += fmt::format("{}={} {}\n", option, net == 0 ? value : "", net);
    };
    for (const std::string& argument : program.arguments) {
        add("", argument);
    }
    for (const auto& [name, value] : engine.options) {
        add(name, value);
    }
    return text;
}

}  // namespace

uint64_t match_fingerprint(const MatchSettings& settings, const Book& book) {
    const OpeningSettings& openings = settings.openings;
    const ScheduleSettings& schedule = settings.schedule;
    const AdjudicationRules& rules = settings.adjudication;
    std::string text;
    for (const EngineSettings& engine : settings.engines) {
        text += describe_engine(engine);
    }
    text += fmt::format("openings {} {} {} {} {}\n", book.fingerprint(), openings.is_shuffled, openings.first,
                        openings.random_plies, openings.is_chess960);
    text += fmt::format("schedule {} {} {} {}\n", schedule.games_per_round, schedule.gauntlet_seeds,
                        schedule.swaps_colors, schedule.first_plays_black);
    for (const ScoreRule& rule : {rules.draw, rules.resign}) {
        text += fmt::format("rule {} {} {}\n", rule.first_move, rule.moves, rule.centipawns);
    }
    text += fmt::format("rules {} {}\n", rules.winner_must_agree, rules.most_moves);
    return checksum(text);
}

}  // namespace plyline::match

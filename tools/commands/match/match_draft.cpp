#include "commands/match/match_draft.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "commands/match/engine_flags.h"
#include "core/error.h"
#include "core/text.h"

namespace plyline::match {
namespace {

constexpr uint64_t kGeneratorRandomPlies = 8;
constexpr uint64_t kFastchessReportInterval = 10;
constexpr uint64_t kSprtReportInterval = 20;

void settle_engines(Draft& draft, size_t fewest_engines) {
    if (draft.engines.size() < fewest_engines) {
        throw UsageError("{}; see --help", fewest_engines == 1 ? "there is no -engine"
                                                               : "a match needs -engine at least twice");
    }
    std::set<std::string> names;
    for (const std::vector<FlagValue>& keys : draft.engines) {
        EngineSettings& engine =
            draft.match.engines.emplace_back(read_engine_keys(draft.engine_defaults, draft.each, keys));
        if (engine.name.empty() && draft.config.manner == Manner::fastchess) {
            engine.name = std::filesystem::path(engine.command).stem();
        }
        const std::string given_name = engine.name;
        for (int copy = 2; !engine.name.empty() && !names.insert(engine.name).second; ++copy) {
            engine.name = fmt::format("{}_{}", given_name, copy);
        }
        // The engine will write castling that way, so it must be told the moves that way.
        for (const auto& [name, value] : engine.options) {
            draft.match.openings.is_chess960 |= to_lower(name) == "uci_chess960" && value == "true";
        }
    }
}

// fastchess plays one opening in a round, takes a large -games for -rounds, and keeps only as many openings
// as rounds.
void settle_schedule_as_fastchess(ScheduleSettings& schedule) {
    if (schedule.games_per_round > 2 && schedule.rounds.value_or(2) <= 2) {
        schedule.games_per_round = std::exchange(schedule.rounds, schedule.games_per_round).value_or(2);
    }
    schedule.games_per_opening = std::min<uint64_t>(schedule.games_per_round, 2);
    schedule.most_openings = schedule.rounds.value_or(UINT64_MAX);
}

void settle_schedule(Draft& draft) {
    MatchSettings& match = draft.match;
    ScheduleSettings& schedule = match.schedule;
    if (match.sprt && match.engines.size() != 2) {
        throw UsageError("-sprt compares exactly two engines, not {}", match.engines.size());
    }
    schedule.gauntlet_seeds = draft.is_gauntlet ? std::min(draft.seeds, match.engines.size() - 1) : 0;
    const bool is_fastchess = draft.config.manner == Manner::fastchess;
    if (!schedule.rounds && !match.sprt && !match.max_seconds) {
        schedule.rounds = is_fastchess ? 2 : 1;
    }
    if (is_fastchess) {
        settle_schedule_as_fastchess(schedule);
    } else if (!schedule.swaps_colors && schedule.games_per_round == 2 && !schedule.games_per_opening) {
        schedule.games_per_opening = 2;
    }
}

// Games on standard output are training data, and a second run should bring new ones.
void settle_openings(Draft& draft) {
    OpeningSettings& openings = draft.match.openings;
    const bool is_generator = draft.match.pgn.file == "-";
    openings.is_shuffled = draft.is_shuffled.value_or(is_generator);
    openings.random_plies =
        draft.random_plies.value_or(is_generator && openings.file.empty() ? kGeneratorRandomPlies : 0);
    const std::string name = to_lower(openings.file);
    const bool seems_polyglot = name.ends_with(".bin") || name.find(".bin.") != std::string::npos;
    if (openings.format == BookFormat::by_content ? seems_polyglot
                                                  : openings.format == BookFormat::polyglot) {
        for (EngineSettings& engine : draft.match.engines) {
            engine.polyglot_book = openings.file;
            engine.polyglot_plies = openings.book_plies;
        }
        openings.file.clear();
    }
}

void settle_output(Draft& draft) {
    MatchSettings& match = draft.match;
    if (draft.wants_json && draft.wants_tsv) {
        throw UsageError("--json and --tsv both need standard output");
    }
    if (match.pgn.file == "-" && (draft.wants_json || draft.wants_tsv)) {
        throw UsageError("--{} and -pgnout file=- both need standard output",
                         draft.wants_json ? "json" : "tsv");
    }
    const bool is_of_fastchess =
        match.layout == Layout::fastchess || match.layout == Layout::fastchess_as_cutechess;
    const bool has_pair_model = !match.sprt || match.sprt->model == Sprt::Model::normalized ||
                                match.sprt->model == Sprt::Model::logistic;
    match.counts_pairs = match.counts_pairs && has_pair_model &&
                         (match.layout == Layout::own || match.layout == Layout::fastchess);
    match.checks_pvs = is_of_fastchess || match.checks_mate_pvs || match.log.is_strict;
    const uint64_t own_interval = match.sprt && draft.has_stdout() ? kSprtReportInterval : 0;
    draft.games_between_reports =
        draft.report_interval.value_or(is_of_fastchess ? kFastchessReportInterval : own_interval);
}

}  // namespace

Draft new_draft(Manner manner) {
    Draft draft;
    MatchSettings& match = draft.match;
    draft.config.manner = manner;
    match.openings.shuffles_as_fastchess = true;
    if (manner == Manner::own) {
        return draft;
    }
    draft.engine_defaults.limits.margin = 0;
    draft.engine_defaults.skips_unknown_options = true;
    match.recovers = false;
    match.continues_pgn = false;
    match.probes_engines = false;
    match.schedule.policy = OpeningPolicy::in_turn;
    match.layout = manner == Manner::fastchess ? Layout::fastchess : Layout::cutechess;
    if (manner == Manner::cutechess) {
        match.schedule.games_per_round = 1;
        match.schedule.games_per_opening = 1;
        match.adjudication.follows_cutechess = true;
    }
    return draft;
}

void settle(Draft& draft, size_t fewest_engines) {
    settle_engines(draft, draft.wants_signatures ? 1 : fewest_engines);
    if (!draft.wants_signatures) {
        settle_schedule(draft);
        settle_openings(draft);
        settle_output(draft);
    }
}

}  // namespace plyline::match

#include "imitation_actions.h"

#include "commands/tool_main.h"
#include "core/error.h"
#include "core/json_output.h"
#include "core/numbers.h"
#include "core/output_file.h"
#include "data/data_input.h"
#include "data/input_paths.h"
#include "families/families.h"
#include "leela/data/convert/move_accuracy.h"
#include "search/question.h"

namespace plyline {
namespace {

using leela::MoveAccuracy;
using leela::ShareEstimate;

// A net learns a player's openings first, so the later moves are also measured alone.
constexpr size_t kOpeningMoves = 10;

std::vector<leela::PlayedGame> held_out_games(const std::string& data, const Options& options) {
    return leela::read_held_out_moves(data, options.real("share").value(), options.count("moves").value());
}

std::string describe_margin(const ShareEstimate& estimate) {
    return estimate.margin ? fmt::format(" +/- {:.1f}", 100 * *estimate.margin) : "";
}

std::string describe_accuracy(const MoveAccuracy& accuracy) {
    const std::string sample = fmt::format("{} of {}{}", format_count(accuracy.positions, "position"),
                                           format_count(accuracy.games, "game"),
                                           accuracy.after.margin ? "" : ", too few for an error bar");
    const std::string after =
        fmt::format("{:.1f}%{}", 100 * accuracy.after.share, describe_margin(accuracy.after));
    if (!accuracy.before || !accuracy.gain) {
        return fmt::format("{} ({})", after, sample);
    }
    return fmt::format("{:.1f}%{} before, {} after, gain {:+.1f}{} ({})", 100 * accuracy.before->share,
                       describe_margin(*accuracy.before), after, 100 * accuracy.gain->share,
                       describe_margin(*accuracy.gain), sample);
}

Json estimate_json(const std::optional<ShareEstimate>& estimate) {
    return estimate ? Json{{"value", estimate->share}, {"margin", json_or_null(estimate->margin)}} : Json();
}

Json accuracy_json(const MoveAccuracy& accuracy) {
    if (accuracy.games == 0) {
        return {};
    }
    return {{"games", accuracy.games},
            {"positions", accuracy.positions},
            {"before", estimate_json(accuracy.before)},
            {"after", estimate_json(accuracy.after)},
            {"gain", estimate_json(accuracy.gain)}};
}

}  // namespace

bool holds_pgn(const std::string& path) {
    try {
        Log silent;
        const std::string file = data::find_data_files({path}, all_family_data(), silent).front();
        return !data::family_input(all_family_data(), file, "") &&
               data::open_data(file, nullptr).format->name == "pgn";
    } catch (const Error&) {
        return false;
    }
}

void list_held_out_positions(const std::string& data, const Options& options) {
    for (const leela::PlayedGame& game : held_out_games(data, options)) {
        for (const leela::PlayedMove& played : game) {
            search::Question question(played.before.start());
            question.game = played.before;
            print_output(question.text() + "\n");
        }
    }
}

void report_move_accuracy(const std::string& data, const Options& options, Log& log) {
    const std::vector<leela::PlayedGame> games = held_out_games(data, options);
    const leela::MoveHits after = read_move_hits(games, options.required_text("after"));
    std::optional<leela::MoveHits> before;
    if (const std::optional<std::string> path = options.text("before")) {
        before = read_move_hits(games, *path);
    }
    const MoveAccuracy all = measure_accuracy(games, before, after, 0);
    const MoveAccuracy later = measure_accuracy(games, before, after, 2 * kOpeningMoves);
    log.info("held-out move accuracy: {}", describe_accuracy(all));
    if (later.games > 0) {
        log.info("after move {}: {}", kOpeningMoves, describe_accuracy(later));
    }
    write_whole_file(options.required_text("json"),
                     json_line({{"all_moves", accuracy_json(all)}, {"after_opening", accuracy_json(later)}}));
}

}  // namespace plyline

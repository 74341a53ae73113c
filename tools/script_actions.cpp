#include "script_actions.h"

#include <ranges>

#include <fmt/ranges.h>

#include "commands/tool_main.h"
#include "core/json_input.h"
#include "core/json_output.h"
#include "core/line_reader.h"
#include "core/text.h"
#include "experiment/distil_progress.h"
#include "experiment/tournament.h"
#include "imitation_actions.h"
#include "match/book.h"
#include "train/run/run_checkpoints.h"
#include "train/run/settings_record.h"

namespace plyline {
namespace {

using namespace experiment;

void answer(std::string_view name, const auto& value) {
    print_output(fmt::format("{} {}\n", name, value));
}

void answer(std::string_view name, const Nets& nets) {
    print_output(fmt::format("{} {}\n", name, fmt::join(nets, " ")));
}

void print_answers(const auto& values) {
    for (const auto& [name, value] : values) {
        answer(name, value);
    }
}

void print_json_values(const std::string& key) {
    const nlohmann::json::json_pointer pointer("/" + key);
    for (LineReader lines("-"); const std::optional<std::string_view> line = lines.next();) {
        const nlohmann::json object = parse_json(*line);
        if (!object.is_object()) {
            throw Error("{}: {} is not a JSON object", lines.where(), quote(*line));
        }
        if (const nlohmann::json value = object.value(pointer, nlohmann::json()); !value.is_null()) {
            print_output((value.is_string() ? value.get<std::string>() : json_text(value)) + "\n");
        }
    }
}

// `signatures` are the lines of match-run --signatures.
void check_players(const fs::path& folder, const Options& options, Log& log) {
    const std::string text = options.text("signatures").value_or("");
    const std::vector<std::string_view> words = split_words(text);
    Signatures players;
    for (size_t word = 1; word < words.size(); word += 2) {
        players[std::string(words[word - 1])].emplace(words[word]);
    }
    confirm_players(folder, players, options.is_on("flags-changed"), log);
}

void print_plan(const fs::path& folder, const Options& options, Log& log) {
    const auto count = [&](const char* name) { return options.count(name).value(); };
    const RoundPolicy policy = {
        count("least"), count("most"), count("rated"), count("round"), options.real("explore").value(),
        count("keep")};
    const Plan plan = plan_round(folder, policy, options.all_texts("net"), log);
    answer("round", plan.round.number);
    answer("nets", plan.round.nets);
    answer("games", plan.round.games);
    answer("opening", plan.round.first_opening);
    answer("pruned", plan.pruned);
    answer("unrated", plan.unrated);
    answer("best", plan.best.empty() ? "" : plan.best.front());
}

void print_data_share(const std::string& teacher_speed, Options options) {
    options.add("teacher", teacher_speed);
    const auto speed = [&](const char* name) { return options.real(name, 0).value_or(0); };
    answer("share", fmt::format("{:.2f}", balanced_data_share(speed("teacher"), speed("student"))));
}

void recover_run(const std::string& run, Log& log) {
    train::set_aside_checkpoints(run, train::open_checkpoint(run, {}, log).count("step"));
}

void choose_weights(const std::string& run, Log& log) {
    const fs::path file = train::open_checkpoint(run, {.avoids_overfit = true}, log).name();
    answer("file", file.lexically_relative(run).native());
}

// The newest two stay, in case the newest proves damaged, and so does the best.
void prune_run(const std::string& run, const std::vector<std::string>& needless_steps) {
    const std::vector<uint64_t> steps = train::checkpoint_steps(run);
    const std::optional<train::BestWeights> best = train::best_of_run(run);
    for (const uint64_t step : steps | std::views::drop(2)) {
        if (std::ranges::count(needless_steps, std::to_string(step)) > 0 && (!best || step != best->step)) {
            fs::remove(train::checkpoint_path(run, step));
        }
    }
}

}  // namespace

bool run_script_action(std::span<const std::string> arguments, Log& log) {
    if (arguments.size() < 2) {
        return false;
    }
    const std::string& operand = arguments[1];
    Options options;
    for (size_t index = 3; index < arguments.size(); index += 2) {
        options.add(arguments[index - 1], arguments[index]);
    }
    Log silent;
    const std::map<std::string, std::function<void()>> actions = {
        {"json-value", [&] { print_json_values(operand); }},
        {"check-book", [&] { match::Book({.file = operand, .book_plies = 0}, silent).size(); }},
        {"keep-last-match", [&] { keep_last_match(operand, log); }},
        {"rank", [&] { update_ranking(operand, log); }},
        {"list-best", [&] { answer("nets", ranked_names(rank_games(operand), -1)); }},
        {"count-games", [&] { print_answers(games_played(operand)); }},
        {"read-settings", [&] { print_answers(train::read_settings(operand)); }},
        {"read-progress", [&] { print_answers(read_distil_progress(operand)); }},
        {"write-progress", [&] { write_distil_progress(operand, options); }},
        {"balance-share", [&] { print_data_share(operand, options); }},
        {"check-players", [&] { check_players(operand, options, log); }},
        {"plan-round", [&] { print_plan(operand, options, log); }},
        {"close-round", [&] { answer("counts", close_round(operand, log)); }},
        {"prune-run", [&] { prune_run(operand, options.all_texts("step")); }},
        {"recover-run", [&] { recover_run(operand, log); }},
        {"choose-weights", [&] { choose_weights(operand, silent); }},
        {"find-pgn", [&] { answer("is-pgn", holds_pgn(operand)); }},
        {"list-held-out", [&] { list_held_out_positions(operand, options); }},
        {"report-accuracy", [&] { report_move_accuracy(operand, options, log); }},
    };
    const auto action = actions.find(arguments[0]);
    if (action != actions.end()) {
        action->second();
    }
    return action != actions.end();
}

}  // namespace plyline

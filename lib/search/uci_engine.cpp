#include "search/uci_engine.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/ranges.h>

#include "core/device_name.h"
#include "core/error.h"
#include "core/ranged_number.h"
#include "core/text.h"
#include "core/version.h"
#include "search/alpha_beta.h"
#include "search/bench.h"
#include "search/material.h"
#include "search/score.h"

namespace plyline::search {
namespace {

constexpr std::array<std::string_view, 12> kUciCommands = {"uci",      "debug",      "isready",  "setoption",
                                                           "register", "ucinewgame", "position", "go",
                                                           "stop",     "ponderhit",  "quit",     "bench"};

constexpr size_t kMostEngineThreads = 1024;

// How UCI writes an empty text.
constexpr std::string_view kEmptyOption = "<empty>";

// Lines of progress are held back this long, so that a short search costs one write.
constexpr double kSilentSeconds = 0.02;

bool needs_searcher(std::string_view command) {
    return command == "go" || command == "bench";
}

// The words as they stood in their line, with the blanks between them.
std::string_view text_spanning(Words words) {
    return words.empty() ? "" : std::string_view(words.front().begin(), words.back().end());
}

std::string_view shown_option(std::string_view text) {
    return text.empty() ? kEmptyOption : text;
}

std::string on_one_line(std::string text) {
    std::ranges::replace_if(text, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
    return text;
}

size_t parse_spin(std::string_view name, std::string_view value, size_t most, size_t least = 1) {
    const std::optional<uint64_t> number = parse_in_range<uint64_t>(value, least, most);
    if (!number) {
        throw UsageError("{} must be between {} and {}, not {}", name, least, most, quote(value));
    }
    return *number;
}

bool parse_check(std::string_view name, std::string_view value) {
    const std::optional<bool> is_on = parse_boolean(value);
    if (!is_on) {
        throw UsageError("{} must be true or false, not {}", name, quote(value));
    }
    return *is_on;
}

std::string parse_combo(std::string_view name, std::string_view value, std::span<const std::string> choices) {
    std::string choice = to_lower(value);
    if (std::ranges::find(choices, choice) == choices.end()) {
        throw UsageError("{} must be one of {}, not {}", name, fmt::join(choices, ", "), quote(value));
    }
    return choice;
}

std::string parse_device(std::string_view name, std::string_view value) {
    const std::optional<std::string> device = parse_device_name(value);
    if (!device) {
        throw UsageError("{} must be {}, not {}", name, kDeviceNames, quote(value));
    }
    return *device;
}

}  // namespace

UciEngine::UciEngine(EngineSettings settings, NetLoader load, Output output)
    : defaults_(settings),
      settings_(std::move(settings)),
      load_(std::move(load)),
      output_(std::move(output)),
      queue_([this](std::string_view line) { obey_in_turn(line); }) {}

bool UciEngine::obey(std::string_view line) {
    const std::vector<std::string_view> all_words = split_words(line);
    const auto known = std::ranges::find_first_of(all_words, kUciCommands);
    if (known != all_words.begin()) {
        say(fmt::format("info string ignoring the unknown command {}\n", quote(all_words.front())));
    }
    const Words words(known, all_words.end());
    if (words.empty()) {
        return true;
    }
    const std::string_view command = words.front();
    if (command == "debug") {
        is_debugging_ = words.back() != "off";
    }
    if (is_debugging_) {
        say(fmt::format("info string received {}\n", fmt::join(words, " ")));
    }
    if (command == "isready") {
        if (queue_.is_idle()) {
            prepare_searcher();
        }
        say("readyok\n");
    } else if (command == "stop") {
        queue_.stop();
    } else if (command == "ponderhit") {
        queue_.ponder_hit();
    } else if (command == "quit") {
        queue_.quit();
    } else if (command != "debug" && command != "register") {
        obey_or_queue(command, text_spanning(words));
    }
    return command != "quit";
}

void UciEngine::obey_or_queue(std::string_view command, std::string_view line) {
    if (!queue_.is_idle()) {
        queue_.add(line, needs_searcher(command));
    } else if (command == "go") {
        prepare_searcher();  // On this thread, where a failure ends the engine without waiting for input.
        queue_.add(line, true);
    } else {
        obey_in_turn(line);
    }
}

void UciEngine::obey_in_turn(std::string_view line) {
    const std::vector<std::string_view> words = split_words(line);
    const std::string_view command = words.front();
    const Words arguments = Words(words).subspan(1);
    if (needs_searcher(command)) {
        prepare_searcher();
    }
    try {
        if (command == "uci") {
            introduce();
        } else if (command == "setoption") {
            set_option(arguments);
        } else if (command == "ucinewgame") {
            if (searcher_) {
                searcher_->start_game();
            }
        } else if (command == "position") {
            game_.reset();
            game_ = parse_position_command(arguments);
        } else if (command == "go") {
            go(arguments);
        } else if (command == "bench") {
            bench(arguments);
        }
    } catch (const Error& problem) {
        complain(problem.what());
        if (command == "go") {
            say("bestmove 0000\n");
        }
    }
}

void UciEngine::introduce() {
    const NetOptions& options = defaults_.options;
    say(fmt::format(
        "id name plyline net-uci {}\n"
        "id author the plyline project\n"
        "option name EvalFile type string default {}\n"
        "option name Net type string default {}\n"
        "option name Hash type spin default {} min 1 max {}\n"
        "option name Threads type spin default {} min 1 max {}\n"
        "option name UCI_Chess960 type check default false\n"
        "option name Ponder type check default false\n"
        "option name SoftNodes type check default false\n"
        "option name UseSoftNodes type check default false\n"
        "option name PolicyOnly type check default {}\n"
        "option name HistoryFill type combo default {} var {}\n"
        "option name MinibatchSize type spin default {} min 0 max {}\n"
        "option name Device type string default {}\n"
        "option name PolicyHead type string default {}\n"
        "option name ValueHead type string default {}\n"
        "uciok\n",
        version(), shown_option(on_one_line(defaults_.net_path)),
        shown_option(on_one_line(defaults_.net_shape)), options.hash_mebibytes, kLargestHashMebibytes,
        options.threads, kMostEngineThreads, options.is_policy_only, options.history_fill,
        fmt::join(history_fill_names, " var "), options.search_batch_size, kLargestSearchBatch,
        options.device, on_one_line(options.policy_head), on_one_line(options.value_head)));
}

void UciEngine::set_option(Words words) {
    if (words.size() < 2 || words.front() != "name") {
        throw UsageError("setoption needs 'name NAME value VALUE'");
    }
    const auto value_word = std::ranges::find(words, "value");
    const std::string_view name = text_spanning({words.begin() + 1, value_word});
    const std::string_view value =
        value_word == words.end() ? "" : text_spanning({value_word + 1, words.end()});
    const std::string key = to_lower(name);
    if (key == "evalfile" || key == "net") {
        (key == "net" ? settings_.net_shape : settings_.net_path) = value == kEmptyOption ? "" : value;
        net_.reset();
        searcher_.reset();
    } else if (key == "uci_chess960") {
        is_chess960_ = parse_check(name, value);
    } else if (key == "ponder") {
        may_ponder_ = parse_check(name, value);
    } else if (key == "softnodes" || key == "usesoftnodes") {
        has_soft_nodes_ = parse_check(name, value);
    } else {
        set_net_option(name, value);
    }
}

void UciEngine::set_net_option(std::string_view name, std::string_view value) {
    const std::string key = to_lower(name);
    NetOptions options = settings_.options;
    if (key == "hash") {
        options.hash_mebibytes = parse_spin(name, value, kLargestHashMebibytes);
    } else if (key == "threads") {
        options.threads = parse_spin(name, value, kMostEngineThreads);
    } else if (key == "minibatchsize") {
        options.search_batch_size = parse_spin(name, value, kLargestSearchBatch, 0);
    } else if (key == "policyonly") {
        options.is_policy_only = parse_check(name, value);
    } else if (key == "historyfill") {
        options.history_fill = parse_combo(name, value, history_fill_names);
    } else if (key == "device") {
        options.device = parse_device(name, value);
    } else if (key == "policyhead") {
        options.policy_head = to_lower(value);
    } else if (key == "valuehead") {
        options.value_head = to_lower(value);
    } else {
        throw UsageError("there is no option {}", quote(name));
    }
    // Setting Hash is the usual way to clear the table.
    if (options != settings_.options || key == "hash") {
        settings_.options = options;
        searcher_.reset();
    }
}

void UciEngine::prepare_searcher() {
    if (searcher_) {
        return;
    }
    try {
        const std::string& shape = settings_.net_shape;
        if (!net_ && !settings_.net_path.empty()) {
            net_ = load_(settings_.net_path, shape.empty() ? std::nullopt : std::optional(shape));
        }
        const size_t hash_bytes = settings_.options.hash_mebibytes << 20;
        searcher_ = net_ ? net_->make_searcher(settings_.options)
                         : make_alpha_beta(std::make_unique<MaterialEvaluator>(), hash_bytes);
    } catch (const std::exception& problem) {
        complain(problem.what());
        throw Error("{}", problem.what());
    }
    say(net_ ? fmt::format("info string evaluating with the {} net {}\n", net_->name(),
                           on_one_line(settings_.net_path))
             : "info string evaluating by material alone\n");
}

void UciEngine::go(Words words) {
    if (!game_) {
        throw Error("there is no position to search, since the last was refused");
    }
    search_and_answer(parse_go_command(words, game_->position(), has_soft_nodes_));
}

void UciEngine::search_and_answer(GoCommand command) {
    if (!command.ignored_words.empty()) {
        say(fmt::format("info string ignoring {}\n", fmt::join(command.ignored_words, " ")));
    }
    queue_.begin_search(command.is_infinite, command.ponders);
    if (command.ponders) {
        command.limits.is_pondering = &queue_.is_pondering();
    }
    std::string unsaid;
    const auto report = [&](const Finding& finding) {
        unsaid += info_line(finding, is_chess960_);
        if (finding.seconds >= kSilentSeconds) {
            say(std::exchange(unsaid, ""));
        }
    };
    const Finding last = searcher_->search(*game_, command.limits, queue_.is_stopped(), report);
    const std::string last_line = info_line(last, is_chess960_);
    if (queue_.is_holding()) {
        say(std::exchange(unsaid, "") + last_line);
    }
    queue_.end_search();
    say(unsaid + last_line + best_move_line(last, is_chess960_, may_ponder_ || command.ponders));
}

void UciEngine::bench(Words words) {
    const size_t depth =
        words.empty() ? kBenchDepth : parse_spin("the depth", text_spanning(words), kMostPlies);
    const BenchResult result = run_bench(*searcher_, static_cast<int>(depth));
    say(fmt::format("{} nodes {:.0f} nps\n", result.nodes,
                    static_cast<double>(result.nodes) / result.seconds));
}

void UciEngine::say(std::string_view lines) {
    const std::scoped_lock lock(output_mutex_);
    output_(lines);
}

void UciEngine::complain(std::string_view problem) {
    say(fmt::format("info string ERROR: {}\n", on_one_line(std::string(problem))));
}

}  // namespace plyline::search

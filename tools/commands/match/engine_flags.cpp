#include "commands/match/engine_flags.h"

#include <algorithm>
#include <map>

#include "commands/match/engine_list.h"
#include "core/collect.h"
#include "core/error.h"
#include "core/text.h"
#include "match/program.h"

namespace plyline::match {
namespace {

constexpr std::string_view kOptionPrefix = "option.";
constexpr double kShortestSeconds = 0.001;
constexpr double kLongestSeconds = 1e6;

// A line break would end a UCI command and start another.
void refuse_control_bytes(const FlagValue& value) {
    if (std::ranges::any_of(value.key + value.text, [](unsigned char letter) { return letter < ' '; })) {
        value.refuse("free of control characters");
    }
}

void set_engine_option(EngineSettings& engine, const FlagValue& value) {
    refuse_control_bytes(value);
    const std::string name = value.key.substr(kOptionPrefix.size());
    std::erase_if(engine.options,
                  [&name](const OptionValue& option) { return to_lower(option.name) == to_lower(name); });
    engine.options.push_back({name, value.text});
}

void set_time_control(SearchLimits& limits, const FlagValue& value) {
    limits.time_control = parse_time_control(value.text);
    if (value.text.find("hg") != std::string::npos) {
        throw UsageError("tc={}: hourglass clocks are not supported", value.text);
    }
    if (limits.time_control) {
        limits.move_time.reset();
    } else if (value.text != "inf" && value.text != "infinite" && value.text != "0" && value.text != "0+0") {
        value.refuse("[MOVES/]SECONDS[+INCREMENT] or inf");
    }
}

void set_move_time(SearchLimits& limits, const FlagValue& value) {
    limits.move_time = parse_clock_time(value.text);
    if (limits.move_time == 0) {
        limits.move_time.reset();
    } else if (limits.move_time >= kShortestSeconds) {
        limits.time_control.reset();
    } else {
        value.refuse("a number of seconds from 0.001");
    }
}

void add_first_lines(EngineSettings& engine, const FlagValue& value) {
    refuse_control_bytes(value);
    std::string lines = value.text;
    for (size_t at = lines.find("\\n"); at != std::string::npos; at = lines.find("\\n", at)) {
        lines.replace(at, 2, "\n");
    }
    engine.first_lines += lines + '\n';
}

void scale_timeouts(SearchLimits& limits, const FlagValue& value) {
    limits.timeout =
        std::min(kLongestSeconds, SearchLimits().timeout * value.real(kShortestSeconds, kLongestSeconds));
}

void set_engine_key(EngineSettings& engine, const FlagValue& value) {
    using Engine = EngineSettings&;
    using Value = const FlagValue&;
    const auto set_depth = [](Engine e, Value v) { e.limits.depth = v.limit(INT32_MAX); };
    const auto set_st = [](Engine e, Value v) { set_move_time(e.limits, v); };
    static const std::map<std::string, void (*)(Engine, Value)> keys = {
        {"cmd", [](Engine e, Value v) { e.command = v.text; }},
        {"name",
         [](Engine e, Value v) {
             refuse_control_bytes(v);
             e.name = trim(v.text);
         }},
        {"dir", [](Engine e, Value v) { e.folder = v.text; }},
        {"arg", [](Engine e, Value v) { e.arguments.push_back(v.text); }},
        {"args", [](Engine e, Value v) { e.arguments = split_arguments(v.text); }},
        {"restart", [](Engine e, Value v) { e.restarts_every_game = v.choice({"on", "off", "auto"}) == 0; }},
        {"proto", [](Engine, Value v) { v.choice({"uci"}); }},
        {"tc", [](Engine e, Value v) { set_time_control(e.limits, v); }},
        {"st", set_st},
        {"movetime", set_st},
        {"nodes", [](Engine e, Value v) { e.limits.nodes = v.limit(INT64_MAX); }},
        {"depth", set_depth},
        {"plies", set_depth},
        {"timemargin", [](Engine e, Value v) { e.limits.margin = v.real(0, 1000 * kLongestSeconds) / 1000; }},
        {"timeout", [](Engine e, Value v) { e.limits.timeout = v.real(kShortestSeconds, kLongestSeconds); }},
        {"tscale", [](Engine e, Value v) { scale_timeouts(e.limits, v); }},
        {"initstr", add_first_lines},
        {"stderr", [](Engine e, Value v) { e.stderr_file = v.text; }},
        {"book", [](Engine e, Value v) { e.polyglot_book = v.text; }},
        {"bookdepth", [](Engine e, Value v) { e.polyglot_plies = 2 * v.count(1, INT32_MAX); }},
        {"ponder", [](Engine e, Value v) { e.ponders = v.boolean(); }},
        {"whitepov", [](Engine e, Value v) { e.scores_for_white = v.boolean(); }},
        {"debug", [](Engine e, Value v) { e.is_in_debug_mode = v.boolean(); }},
        {"trust", [](Engine, Value v) { v.boolean(); }},  // UCI engines claim no results.
        {"conf",
         [](Engine e, Value v) {
             for (const FlagValue& stored : configured_engine(v.text)) {
                 set_engine_key(e, stored);
             }
         }},
    };
    if (value.key.starts_with(kOptionPrefix)) {
        set_engine_option(engine, value);
    } else if (const auto found = keys.find(value.key); found != keys.end()) {
        found->second(engine, value);
    } else {
        std::vector<std::string> known = keys_of(keys);
        known.emplace_back("option.NAME");
        value.refuse_key(known);
    }
}

}  // namespace

std::vector<FlagValue> engine_keys(const GivenFlag& flag) {
    return flag.pairs({"ponder", "whitepov", "debug", "trust"});
}

EngineSettings read_engine_keys(EngineSettings engine, const std::vector<FlagValue>& each,
                                const std::vector<FlagValue>& own) {
    for (const std::vector<FlagValue>* values : {&own, &each}) {
        for (const FlagValue& value : *values) {
            set_engine_key(engine, value);
        }
    }
    if (engine.command.empty()) {
        throw UsageError("an -engine has no cmd=");
    }
    const SearchLimits& limits = engine.limits;
    if (!limits.time_control && !limits.move_time && !limits.nodes && !limits.depth) {
        throw UsageError("engine {} has no limit; give tc=, st=, nodes= or depth=",
                         engine.name.empty() ? engine.command : engine.name);
    }
    return engine;
}

}  // namespace plyline::match

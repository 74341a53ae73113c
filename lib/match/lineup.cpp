#include "match/lineup.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/checksum.h"
#include "core/text.h"
#include "match/net_check.h"

namespace plyline::match {
namespace {

// The arguments, with "--weights=FILE" as a name and a value, and then the options in a fixed order.
std::vector<OptionValue> named_values(const Player& player) {
    std::vector<OptionValue> values;
    for (const std::string& argument : player.program.arguments) {
        const size_t value_start = argument.find('=') + 1;
        values.push_back({argument.substr(0, value_start), argument.substr(value_start)});
    }
    for (const auto& [name, value] : player.settings.options) {
        values.push_back({to_lower(name), value});
    }
    std::ranges::sort(std::span(values).last(player.settings.options.size()), {}, &OptionValue::name);
    return values;
}

// All but the name.
bool is_same_engine(const Player& one, const Player& other) {
    return one.program == other.program && one.settings.options == other.settings.options &&
           one.settings.limits == other.settings.limits &&
           one.settings.first_lines == other.settings.first_lines;
}

}  // namespace

Lineup::Lineup(std::deque<Player>& players, EnginePool& engines, const Prober& prober)
    : players_(players), prober_(prober), findings_(players.size()) {
    for (size_t index = 0; index < players_.size(); ++index) {
        for (const OptionValue& named : named_values(players_[index])) {
            findings_[index].named_files.emplace_back(path_for(players_[index].settings, named.value));
        }
    }
    for (size_t index = 0; index < players_.size(); ++index) {
        Player& player = players_[index];
        const Engine& engine = engines.get(index);
        give_name(player);
        findings_[index].nets = net_options(player, engine);
        player.fixed_files.emplace_back(player.program.path);
        for (const OptionValue& net : findings_[index].nets) {
            player.fixed_files.emplace_back(path_for(player.settings, net.value));
        }
    }
}

void Lineup::give_name(Player& player) {
    const std::string stem = player.own_name.empty() ? player.settings.command : player.own_name;
    for (int copy = 1; player.name.empty(); ++copy) {
        const std::string name = copy == 1 ? stem : fmt::format("{} #{}", stem, copy);
        if (std::ranges::find(players_, name, &Player::name) == players_.end()) {
            player.name = name;
        }
    }
}

const std::optional<Answers>& Lineup::answers_of(size_t index) {
    size_t first = 0;
    while (!is_same_engine(players_[first], players_[index])) {
        ++first;
    }
    if (!std::exchange(findings_[first].is_asked, true)) {
        findings_[first].answers = prober_.ask_twice(players_[first].settings);
    }
    return findings_[first].answers;
}

void Lineup::check_nets() {
    for (size_t index = 0; index < players_.size(); ++index) {
        if (findings_[index].nets.empty()) {
            continue;
        }
        const std::optional<Answers>& exact = answers_of(index);
        if (const std::optional<Answers> answers =
                exact ? exact : prober_.ask_roughly(players_[index].settings)) {
            for (const OptionValue& net : findings_[index].nets) {
                check_net_is_loaded(players_[index], net, *answers, prober_);
            }
        }
    }
}

void Lineup::sign(bool probes) {
    for (size_t index = 0; index < players_.size(); ++index) {
        players_[index].signature = signature_of(index, probes);
    }
}

uint64_t Lineup::signature_of(size_t index, bool probes) {
    const Player& player = players_[index];
    const SearchLimits& limits = player.settings.limits;
    std::string text =
        fmt::format("{} {} {} {}\n", checksum_of_file(player.program.path), time_control_tag(limits),
                    limits.nodes.value_or(0), limits.depth.value_or(0));
    // An engine that varies its moves on purpose may still repeat them by chance, so scores come first.
    if (const std::optional<Answers> answers = probes ? answers_of(index) : std::nullopt) {
        text += fmt::format("{}", fmt::join(answers->scores, " "));
        text += answers->has_varied_scores() ? "" : fmt::format("{}", fmt::join(answers->moves, " "));
    } else {
        text += player.settings.folder;
    }
    // A file that the engine reads is known by its bytes, so that it may move. One that it writes, such as a
    // log, has changed by now, and is known by its name.
    const std::vector<OptionValue> values = named_values(player);
    for (size_t place = 0; place < values.size(); ++place) {
        const auto& [name, value] = values[place];
        const FileWatch& file = findings_[index].named_files[place];
        const bool is_output = file.has_changed() || name.find("log") != std::string::npos;
        const uint64_t bytes = is_output ? 0 : checksum_of_file(file.path());
        text += fmt::format("\n{}={} {}", name, bytes == 0 ? value : "", bytes);
    }
    if (const EngineSettings& engine = player.settings;
        engine.ponders || engine.scores_for_white || !engine.first_lines.empty()) {
        text += fmt::format("\n{} {} {}", engine.ponders, engine.scores_for_white, engine.first_lines);
    }
    return checksum(text);
}

}  // namespace plyline::match

#include "tune/result_text.h"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "core/numbers.h"

namespace plyline::tune {
namespace {

std::string shell_word(const std::string& word) {
    const auto is_plain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 ||
               std::string_view("_.=+-").find(static_cast<char>(letter)) != std::string_view::npos;
    };
    if (std::ranges::all_of(word, is_plain)) {
        return word;
    }
    std::string quoted = "'";
    for (const char letter : word) {
        quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    }
    return quoted + "'";
}

}  // namespace

std::string option_words(std::span<const Parameter> parameters, std::span<const double> values) {
    std::string words;
    for (size_t index = 0; index < parameters.size(); ++index) {
        const Parameter& parameter = parameters[index];
        words += index == 0 ? "" : " ";
        words += shell_word(fmt::format("option.{}={}", parameter.name, parameter.text_of(values[index])));
    }
    return words;
}

std::string result_text(const TuneState& state) {
    const std::vector<Parameter>& parameters = state.settings.parameters;
    std::string text = option_words(parameters, state.values) + "\n\n";
    for (size_t index = 0; index < parameters.size(); ++index) {
        text +=
            fmt::format("{}, {}\n", parameters[index].name, parameters[index].text_of(state.values[index]));
    }
    return text;
}

std::string progress_text(const TuneState& state, bool is_running) {
    const GameCounts& counts = state.counts;
    std::string text = fmt::format("{} of {}, {}", format_count(state.iterations_done()),
                                   format_count(state.settings.schedule.iterations, "iteration"),
                                   format_count(counts.games(), "game"));
    if (counts.time_forfeits > 0) {
        text += fmt::format(", {} lost on time", format_count(counts.time_forfeits));
    }
    if (counts.breakdowns > 0) {
        text +=
            fmt::format(", {} lost to a crash, a hang or an illegal move", format_count(counts.breakdowns));
    }
    if (const std::optional<double> left = state.seconds_left(); left && is_running) {
        text += fmt::format(", {} left", format_duration(*left));
    }
    return text;
}

}  // namespace plyline::tune

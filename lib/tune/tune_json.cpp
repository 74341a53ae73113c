#include "tune/tune_json.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/json_input.h"
#include "core/json_output.h"

namespace plyline::tune {
namespace {

constexpr uint64_t kTuneFormatVersion = 1;

void require_sound(bool holds) {
    if (!holds) {
        throw Error("it is damaged, or is not a file of match-tune");
    }
}

// Calls `read` with the object, once its version is known to be ours.
template <typename Read>
void read_versioned(std::string_view text, const Read& read) {
    try {
        const nlohmann::json object = parse_json(text);
        if (const uint64_t version = json_count(object.at("format_version")); version != kTuneFormatVersion) {
            throw Error("it has format version {}, and this plyline reads version {}", version,
                        kTuneFormatVersion);
        }
        read(object);
    } catch (const nlohmann::json::exception&) {
        require_sound(false);
    }
}

Json parameter_json(const Parameter& parameter, double value) {
    return {
        {"name", parameter.name},
        {"type", parameter.is_integer ? "int" : "float"},
        {"result", parameter.is_integer ? Json(static_cast<int64_t>(parameter.rounded(value))) : Json(value)},
        {"value", value},
        {"start", parameter.start},
        {"min", parameter.min},
        {"max", parameter.max},
        {"c_end", parameter.c_end},
        {"r_end", parameter.r_end}};
}

void read_parameter(const nlohmann::json& object, TuneState& state) {
    const Parameter parameter = {object.at("name"), object.at("type") == "int", object.at("start"),
                                 object.at("min"),  object.at("max"),           object.at("c_end"),
                                 object.at("r_end")};
    const double value = object.at("value");
    require_sound(!parameter.objection() && value >= parameter.min && value <= parameter.max);
    state.settings.parameters.push_back(parameter);
    state.values.push_back(value);
}

Schedule read_schedule(const nlohmann::json& object) {
    const Schedule schedule = {json_count(object.at("iterations")), json_count(object.at("pairs_per")),
                               object.at("alpha"), object.at("gamma"), object.at("a_ratio")};
    require_sound(schedule.iterations >= 1 && schedule.iterations <= Schedule::kMostIterations &&
                  schedule.pairs_per >= 1 && schedule.pairs_per <= Schedule::kMostPairsPer);
    for (const double share : {schedule.alpha, schedule.gamma, schedule.a_ratio}) {
        require_sound(share >= 0 && share <= 1);
    }
    return schedule;
}

void read_open_iteration(const nlohmann::json& object, TuneState& state) {
    const uint64_t pairs_per = state.settings.schedule.pairs_per;
    const uint64_t number = json_count(object.at("number"));
    OpenIteration iteration = {.centre = object.at("centre")};
    for (const nlohmann::json& pair : object.at("finished")) {
        require_sound(json_count(pair) / pairs_per == number);
        iteration.finished.insert(json_count(pair));
    }
    const double lead = object.at("lead");
    require_sound(iteration.centre.size() == state.values.size() && iteration.finished.size() < pairs_per &&
                  std::abs(lead) <= 2 * static_cast<double>(iteration.finished.size()));
    iteration.lead = static_cast<int64_t>(lead);
    state.open[number] = std::move(iteration);
}

}  // namespace

std::string state_json(const TuneState& state) {
    const auto& [parameters, schedule, conditions, seed] = state.settings;
    Json listed = Json::array();
    for (size_t index = 0; index < parameters.size(); ++index) {
        listed.push_back(parameter_json(parameters[index], state.values[index]));
    }
    Json open = Json::array();
    for (const auto& [number, iteration] : state.open) {
        open.push_back({{"number", number},
                        {"centre", iteration.centre},
                        {"finished", iteration.finished},
                        {"lead", iteration.lead}});
    }
    return json_line({{"format_version", kTuneFormatVersion},
                      {"finished", state.is_finished()},
                      {"iterations_done", state.iterations_done()},
                      {"iterations", schedule.iterations},
                      {"pairs_per", schedule.pairs_per},
                      {"alpha", schedule.alpha},
                      {"gamma", schedule.gamma},
                      {"a_ratio", schedule.a_ratio},
                      {"seed", seed},
                      {"seconds", state.seconds},
                      {"games", state.counts.games()},
                      {"wins", state.counts.wins},
                      {"draws", state.counts.draws},
                      {"losses", state.counts.losses},
                      {"time_forfeits", state.counts.time_forfeits},
                      {"breakdowns", state.counts.breakdowns},
                      {"parameters", listed},
                      {"conditions", conditions},
                      {"open_iterations", open}});
}

TuneState parse_state(std::string_view text) {
    constexpr double kMostSeconds = 1e10;
    TuneState state;
    read_versioned(text, [&state](const nlohmann::json& object) {
        state.settings = {.schedule = read_schedule(object),
                          .conditions = object.at("conditions"),
                          .seed = json_count(object.at("seed"))};
        for (const nlohmann::json& parameter : object.at("parameters")) {
            read_parameter(parameter, state);
        }
        for (const nlohmann::json& iteration : object.at("open_iterations")) {
            read_open_iteration(iteration, state);
        }
        const auto count = [&object](const char* key) { return json_count(object.at(key)); };
        state.counts = {count("wins"), count("draws"), count("losses"), count("time_forfeits"),
                        count("breakdowns")};
        state.seconds = object.at("seconds");
        state.begun = std::min(count("iterations_done"), Schedule::kMostIterations) + state.open.size();
    });
    require_sound(!state.values.empty() && state.begun <= state.settings.schedule.iterations &&
                  (state.open.empty() || state.open.rbegin()->first < state.begun) && state.seconds >= 0 &&
                  state.seconds <= kMostSeconds);
    return state;
}

std::string paths_json(const Paths& paths) {
    Json points = Json::array();
    for (const auto& [iterations_done, values] : paths.points) {
        points.push_back({{"iterations_done", iterations_done}, {"values", values}});
    }
    return json_line({{"format_version", kTuneFormatVersion}, {"points", points}});
}

Paths parse_paths(std::string_view text, size_t parameters) {
    Paths paths;
    read_versioned(text, [&](const nlohmann::json& object) {
        for (const nlohmann::json& point : object.at("points")) {
            std::vector<double> values = point.at("values");
            require_sound(values.size() == parameters);
            paths.points[json_count(point.at("iterations_done"))] = std::move(values);
        }
    });
    return paths;
}

}  // namespace plyline::tune

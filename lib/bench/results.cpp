#include "bench/results.h"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "core/collect.h"
#include "core/error.h"
#include "core/json_input.h"
#include "core/json_output.h"
#include "core/line_reader.h"
#include "core/numbers.h"

namespace plyline::bench {
namespace {

constexpr int kResultsFormat = 1;
constexpr size_t kLargestResultsFile = size_t{16} << 20;

Json run_json(const Results& results, const Run& run) {
    const Point& point = run.point;
    Json object = {{"threads", point.threads},
                   {"batch", point.batch},
                   {"arms", point.arms},
                   {"ms_per_update", nullptr},
                   {"oversubscribed", results.is_oversubscribed(point)},
                   {"out_of_memory", !run.timing}};
    if (run.timing) {
        object["ms_per_update"] = run.timing->ms_per_update;
        object["spread"] = run.timing->spread;
        object["samples_per_second"] = run.samples_per_second();
        object["fresh_samples"] = run.timing->fresh_samples;
        object["producer_speed"] = run.timing->producer_speed;
        object["end_to_end"] = results.end_to_end(run);
        object["learner"] = run.timing->learner;
    }
    return object;
}

Run run_from(const nlohmann::json& object) {
    Run run = {
        {json_count(object.at("batch")), json_count(object.at("threads")), json_count(object.at("arms"))}};
    if (!object.at("out_of_memory").get<bool>()) {
        run.timing = {object.at("ms_per_update"), object.at("spread"), object.at("fresh_samples"),
                      object.at("producer_speed"), object.at("learner")};
        run.timing->mean_ms *= run.samples_per_second() / object.at("samples_per_second").get<double>();
    }
    return run;
}

std::string_view precision_of(std::string_view learner) {
    for (const std::string_view reduced : {"bfloat16", "float16", "int16"}) {
        if (learner.find(reduced) != std::string_view::npos) {
            return reduced;
        }
    }
    return "float32";
}

// Line by line, which undoes an editor's byte-order mark or UTF-16.
std::string results_text(const std::string& path) {
    LineReader lines(path);
    std::string text;
    while (const auto line = lines.next()) {
        text.append(*line).push_back('\n');
        if (text.size() > kLargestResultsFile) {
            throw Error("{}: not the results of bench-threads: it is too long", path);
        }
    }
    return text;
}

}  // namespace

std::string Point::name() const {
    return fmt::format("batch {}, {}, {}", batch, format_count(threads, "thread"), format_count(arms, "arm"));
}

double Run::samples_per_second() const {
    return static_cast<double>(point.batch * point.arms) * 1000 / timing->mean_ms;
}

double Run::producer_cores() const {
    return samples_per_second() * timing->fresh_samples / static_cast<double>(point.batch) /
           timing->producer_speed;
}

const Run* Results::find(const Point& point) const {
    const auto found = std::ranges::find(runs, point, &Run::point);
    return found == runs.end() ? nullptr : &*found;
}

double Results::end_to_end(const Run& run) const {
    const auto cores = static_cast<double>(conditions.cpu_count);
    const double wanted = std::min(static_cast<double>(run.point.cores()), cores) + run.producer_cores();
    return run.samples_per_second() * std::min(1.0, cores / wanted);
}

const Run* Results::best(size_t most_arms) const {
    const Run* best = nullptr;
    for (const Run& run : runs) {
        const bool counts = run.timing && !is_oversubscribed(run.point) && run.point.arms <= most_arms;
        if (counts && (!best || end_to_end(run) > end_to_end(*best))) {
            best = &run;
        }
    }
    return best;
}

std::pair<double, double> median_and_spread(std::vector<double> values) {
    std::ranges::sort(values);
    const auto quantile = [&](double share) {
        const double place = share * static_cast<double>(values.size() - 1);
        return std::lerp(values[static_cast<size_t>(place)], values[static_cast<size_t>(std::ceil(place))],
                         place - std::floor(place));
    };
    return {quantile(0.5), (quantile(0.75) - quantile(0.25)) / quantile(0.5)};
}

std::string results_json(const Results& results) {
    const Conditions& conditions = results.conditions;
    const Run* best = results.best();
    Json object = {{"format_version", kResultsFormat},
                   {"complete", results.is_complete},
                   {"version", results.version},
                   {"cpu", conditions.cpu},
                   {"cpu_count", conditions.cpu_count},
                   {"load", results.load},
                   {"net", conditions.net},
                   {"precision", nullptr},
                   {"workload", conditions.workload},
                   {"settings", conditions.settings},
                   {"reps", results.reps},
                   {"batch", nullptr},
                   {"runs", Json::array()},
                   {"best", best ? run_json(results, *best) : Json()}};
    for (const Run& run : results.runs) {
        object["runs"].push_back(run_json(results, run));
        object["batch"] = (best ? *best : results.runs.front()).point.batch;
        if (run.timing) {
            object["precision"] = precision_of(run.timing->learner);
        }
    }
    return json_line(object);
}

Results read_results(const std::string& path) {
    const std::string text = results_text(path);
    if (is_nested_too_deeply(text)) {
        throw Error("{}: not the results of bench-threads: it is nested too deeply", path);
    }
    try {
        const nlohmann::json object = parse_json_or_throw(text);
        if (object.at("format_version") != kResultsFormat) {
            throw Error("{}: has format {}, and this release reads {}", path,
                        json_text(object["format_version"]), kResultsFormat);
        }
        Results results = {.conditions = {object.at("cpu"), json_count(object.at("cpu_count")),
                                          object.at("net"), object.at("workload"), object.at("settings")},
                           .version = object.at("version"),
                           .load = object.at("load"),
                           .reps = json_count(object.at("reps")),
                           .is_complete = object.at("complete")};
        results.runs = map_to_vector(object.at("runs"), run_from);
        return results;
    } catch (const nlohmann::json::exception& error) {
        const std::string_view cause = error.what();
        throw Error("{}: not the results of bench-threads:{}", path, cause.substr(cause.find(']') + 1));
    }
}

}  // namespace plyline::bench

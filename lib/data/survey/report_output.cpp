#include "data/survey/report_output.h"

#include <algorithm>
#include <cmath>
#include <span>

#include <fmt/format.h>

#include "core/collect.h"
#include "core/json_output.h"
#include "core/numbers.h"

namespace plyline::data {
namespace {

std::string name_as_words(std::string name) {
    std::ranges::replace(name, '_', ' ');
    return name;
}

std::string figure_text(const DataReport::Figure& figure) {
    if (const auto* count = std::get_if<uint64_t>(&figure.value)) {
        return format_count(*count);
    }
    const auto* real = std::get_if<double>(&figure.value);
    return real ? fmt::format("{:.6g}", *real) : std::get<std::string>(figure.value);
}

// Without the empty bins at either end.
std::string histogram_text(const DataReport::Histogram& histogram) {
    constexpr double kLongestBar = 40;
    std::span<const DataReport::Bin> bins = histogram.bins;
    while (!bins.empty() && (bins.front().count == 0 || bins.back().count == 0)) {
        bins = bins.front().count == 0 ? bins.subspan(1) : bins.first(bins.size() - 1);
    }
    double total = 0;
    double highest = 0;
    size_t width = 16;
    for (const DataReport::Bin& bin : bins) {
        total += static_cast<double>(bin.count);
        highest = std::max(highest, static_cast<double>(bin.count));
        width = std::max(width, bin.label.size());
    }
    std::string text = bins.empty() ? "" : fmt::format("\n{}\n", name_as_words(histogram.name));
    for (const DataReport::Bin& bin : bins) {
        const auto count = static_cast<double>(bin.count);
        const std::string bar(std::lround(kLongestBar * count / highest), '#');
        text += fmt::format("  {:>{}} {:>14} {:5.1f}%{}{}\n", bin.label, width, format_count(bin.count),
                            100 * count / total, bar.empty() ? "" : " ", bar);
    }
    return text;
}

}  // namespace

std::string report_as_text(const DataReport& report) {
    size_t width = 0;
    for (const DataReport::Figure& figure : report.figures) {
        width = std::max(width, figure.name.size());
    }
    std::string text;
    for (const DataReport::Figure& figure : report.figures) {
        text += fmt::format("{:{}}  {}\n", name_as_words(figure.name), width, figure_text(figure));
    }
    return text + sum_of(report.histograms, histogram_text);
}

std::string report_as_json(const DataReport& report) {
    Json json = Json::object();
    for (const DataReport::Figure& figure : report.figures) {
        std::visit([&](const auto& value) { json[figure.name] = value; }, figure.value);
    }
    Json histograms = Json::object();
    for (const DataReport::Histogram& histogram : report.histograms) {
        Json bins = Json::object();
        for (const DataReport::Bin& bin : histogram.bins) {
            bins[bin.label] = bin.count;
        }
        histograms[histogram.name] = bins;
    }
    json["histograms"] = histograms;
    json["warnings"] = report.warnings;
    json["faults"] = report.faults;
    return json_line(json);
}

}  // namespace plyline::data

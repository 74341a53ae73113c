#include "leela/engine/export_report.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/numbers.h"

namespace plyline::leela {
namespace {

// A tenth of a move's chance, or a hundredth of a point: far beyond what rounding usually costs.
constexpr double kAlarmingLogitError = 0.1;
constexpr double kAlarmingValueError = 0.02;

struct ErrorSizes {
    double total = 0;
    double largest = 0;
    size_t count = 0;

    void add(double error) {
        total += std::abs(error);
        largest = std::max(largest, std::abs(error));
        ++count;
    }

    void report_as(const std::string& key, std::string_view subject, train::ExportReport& report) const {
        const double mean = total / static_cast<double>(std::max<size_t>(count, 1));
        report.figures.push_back({"error/" + key + "/mean", mean});
        report.figures.push_back({"error/" + key + "/largest", largest});
        report.lines.push_back(
            fmt::format("error in {}: mean {:.1e}, largest {:.1e}", subject, mean, largest));
    }
};

}  // namespace

train::ExportReport report_export(const Shape& shape, std::span<const Reading> exact,
                                  std::span<const Reading> rounded) {
    ErrorSizes logits;
    ErrorSizes values;
    ErrorSizes plies;
    int64_t changed = 0;
    for (size_t position = 0; position < exact.size(); ++position) {
        const Reading& before = exact[position];
        const Reading& after = rounded[position];
        for (const MoveChance& one : before.moves) {
            logits.add(std::ranges::find(after.moves, one.index, &MoveChance::index)->logit - one.logit);
        }
        values.add(after.value - before.value);
        plies.add(after.plies_left.value_or(0) - before.plies_left.value_or(0));
        changed += !before.moves.empty() && before.moves.front().index != after.moves.front().index ? 1 : 0;
    }
    size_t weights = 0;
    for (const Parameter& parameter : parameters_of(shape)) {
        weights += parameter.is_trained() ? parameter.tensor.size() : 0;
    }
    train::ExportReport report;
    report.figures = {{"positions", static_cast<int64_t>(exact.size())},
                      {"weights/count", static_cast<int64_t>(weights)},
                      {"first_choices_changed", changed}};
    report.lines.push_back(
        fmt::format("weights: {}; against the float net, the first choice differs in {} of {} positions",
                    format_count(weights), format_count(changed), format_count(exact.size())));
    logits.report_as("logit", "the logits of legal moves", report);
    values.report_as("value", "the value", report);
    if (shape.has_moves_left()) {
        plies.report_as("moves_left", "moves left", report);
    }
    if (logits.largest > kAlarmingLogitError || values.largest > kAlarmingValueError) {
        report.warnings.emplace_back(
            "16 bits are too few for this net, so lc0 will play it differently; a few of its weights are "
            "probably far larger than the rest, so export an earlier step, or train with a lower --lr");
    }
    return report;
}

}  // namespace plyline::leela

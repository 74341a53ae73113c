#include "nnue/engine/export_report.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/error.h"
#include "core/numbers.h"
#include "nnue/engine/fixed_point.h"

namespace plyline::nnue {
namespace {

constexpr int64_t kLargestAccumulator = std::numeric_limits<int16_t>::max();
constexpr int64_t kLargestSum = std::numeric_limits<int32_t>::max();

void add_count(train::ExportReport& report, std::string key, size_t count) {
    report.figures.push_back({std::move(key), static_cast<int64_t>(count)});
}

void report_clipping(const QuantisedNet& quantised, train::ExportReport& report) {
    const std::vector<TensorClipping>& tensors = quantised.tensors;
    const Shape& shape = quantised.net.shape;
    TensorClipping total;
    for (const TensorClipping& tensor : tensors) {
        total.values += tensor.values;
        total.at_limit += tensor.at_limit;
        total.clipped += tensor.clipped;
    }
    const auto add_counts = [&](const std::string& key, const TensorClipping& counts) {
        add_count(report, key + "/count", counts.values);
        add_count(report, key + "/at_limit", counts.at_limit);
        add_count(report, key + "/clipped", counts.clipped);
    };
    add_counts("weights", total);
    for (const TensorClipping& tensor : tensors) {
        add_counts("tensors/" + tensor.name, tensor);
        if (tensor.clipped > 0) {
            report.warnings.push_back(
                fmt::format("{} of the {} values of {} do not fit the file and were clipped",
                            format_count(tensor.clipped), format_count(tensor.values), tensor.name));
        } else if (tensor.beyond_limit > 0 && shape.needs_shape_file() && !shape.file_layout().is_bullets) {
            report.warnings.push_back(
                fmt::format("{} values of {} are beyond the clip that the description gives them",
                            format_count(tensor.beyond_limit), tensor.name));
        }
    }
    report.lines.push_back(fmt::format("weights: {}; {} clipped, {} at the limit that training keeps",
                                       format_count(total.values), format_count(total.clipped),
                                       format_count(total.at_limit)));
}

// One kind of the engine's integers.
struct Register {
    int64_t Peaks::* peak;
    int64_t limit;
    std::string key;
    std::string_view subject;

    size_t overflows(std::span<const Comparison> comparisons) const {
        return std::ranges::count_if(comparisons,
                                     [&](const Comparison& one) { return one.integer.peaks.*peak > limit; });
    }

    std::string describe_overflow(std::span<const Comparison> comparisons) const {
        return fmt::format(
            "this net overflows the engine's {} in {} of {} positions, and the engine will misjudge those",
            subject, format_count(overflows(comparisons)), format_count(comparisons.size()));
    }
};

Register accumulators_of(const Shape& shape) {
    return {&Peaks::accumulator, kLargestAccumulator >> TransformerArithmetic(shape).spare_bits,
            "accumulator", "16-bit accumulators"};
}

Register later_sums() {
    return {&Peaks::sum, kLargestSum, "sums", "32-bit sums"};
}

void report_peaks(std::span<const Comparison> comparisons, const Register& held,
                  train::ExportReport& report) {
    int64_t largest = 0;
    for (const Comparison& comparison : comparisons) {
        largest = std::max(largest, comparison.integer.peaks.*held.peak);
    }
    const size_t overflows = held.overflows(comparisons);
    add_count(report, held.key + "/overflows", overflows);
    add_count(report, held.key + "/largest", largest);
    report.lines.push_back(fmt::format("{}: {} overflows; the largest is {} of {}", held.subject,
                                       format_count(overflows), format_count(largest),
                                       format_count(held.limit)));
    if (overflows > 0) {
        report.warnings.push_back(held.describe_overflow(comparisons));
    }
}

void report_overflow(const IntegerNet& net, std::span<const Comparison> comparisons,
                     train::ExportReport& report) {
    report_peaks(comparisons, accumulators_of(net.shape), report);
    if (const std::optional<int64_t> bound = accumulator_bound(net)) {
        add_count(report, "accumulator/bound", *bound);
        report.lines.back() += fmt::format(", and no position can exceed {}", format_count(*bound));
    }

    report_peaks(comparisons, later_sums(), report);

    const size_t too_wide = count_weights_too_wide(net);
    add_count(report, "weights/too_wide", too_wide);
    if (too_wide > 0) {
        report.warnings.push_back(
            fmt::format("{} output weights overflow in engines that multiply them by an activation in 16 "
                        "bits, as most do",
                        format_count(too_wide)));
    }
}

// Of the integer net against the float net.
struct ValueErrors {
    explicit ValueErrors(std::span<const Comparison> comparisons) {
        const auto count = static_cast<double>(comparisons.size());
        for (const Comparison& comparison : comparisons) {
            const double error = comparison.integer.value - comparison.float_value;
            mean += std::abs(error) / count;
            bias += error / count;
            largest = std::max(largest, std::abs(error));
            mean_size += std::abs(comparison.float_value) / count;
        }
    }

    double mean = 0;
    double bias = 0;
    double largest = 0;
    double mean_size = 0;
};

void report_error(std::span<const Comparison> comparisons, train::ExportReport& report) {
    const auto [mean, bias, largest, mean_size] = ValueErrors(comparisons);
    report.figures.insert(report.figures.end(), {{"error/mean", mean},
                                                 {"error/bias", bias},
                                                 {"error/largest", largest},
                                                 {"mean_value_size", mean_size}});
    report.lines.push_back(
        fmt::format("error against the float net on {} positions: mean {:.1f}, largest {:.1f}, where values "
                    "average {:.1f} in size",
                    format_count(comparisons.size()), mean, largest, mean_size));
}

}  // namespace

std::vector<Comparison> compare_nets(const FloatNet& floats, const IntegerNet& integers,
                                     std::span<const chess::Position> positions) {
    std::vector<Comparison> comparisons;
    for (const chess::Position& position : positions) {
        const ActiveRows rows(*integers.shape.features, position);
        comparisons.push_back({evaluate_plainly(integers, rows), floats.evaluate(rows)});
    }
    return comparisons;
}

void refuse_misjudging(const std::string& path, const QuantisedNet& quantised,
                       std::span<const Comparison> comparisons) {
    // Twice what rounding costs the coarsest of the nets.
    constexpr double kMostErrorShare = 0.2;
    const auto refuse = [&](const std::string& cause) {
        throw Error(
            "{}: not written: {}; export an earlier --step, train with a lower --lr or more --weight-decay, "
            "or "
            "give --allow-overflow",
            path == "-" ? "standard output" : path, cause);
    };
    const Register squares = {
        &Peaks::square, kLargestSum, "",
        "32-bit squares in csqr or dual (unless it clamps first: say squares = clamped)"};
    for (const Register& held : {accumulators_of(quantised.net.shape), squares, later_sums()}) {
        if (held.overflows(comparisons) > 0) {
            refuse(held.describe_overflow(comparisons));
        }
    }
    const TensorClipping& worst = *std::ranges::max_element(quantised.tensors, {}, &TensorClipping::clipped);
    if (const ValueErrors errors(comparisons);
        worst.clipped > 0 && errors.mean > kMostErrorShare * errors.mean_size) {
        refuse(fmt::format(
            "{} weights of {} overflow the file's integers, which changes values of about {:.0f} by {:.0f}",
            format_count(worst.clipped), worst.name, errors.mean_size, errors.mean));
    }
}

train::ExportReport report_export(const QuantisedNet& quantised, std::span<const Comparison> comparisons) {
    train::ExportReport report;
    add_count(report, "positions", comparisons.size());
    report_clipping(quantised, report);
    report_overflow(quantised.net, comparisons, report);
    report_error(comparisons, report);
    return report;
}

}  // namespace plyline::nnue

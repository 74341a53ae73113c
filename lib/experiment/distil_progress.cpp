#include "experiment/distil_progress.h"

#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "core/error.h"
#include "core/line_reader.h"
#include "core/output_file.h"
#include "core/ranged_number.h"
#include "core/text.h"

namespace plyline::experiment {
namespace {

constexpr std::string_view kProgressHeading = "# plyline distil, format 1";
constexpr std::array<std::string_view, 9> kProgressColumns = {
    "stage", "round", "used", "round_start", "data_end", "margin", "spare_bytes", "positions", "total"};
constexpr std::array<std::string_view, 4> kDistilStages = {"data", "training", "export", "finished"};
// The script multiplies them by 1000.
constexpr uint64_t kLargestProgressNumber = 1'000'000'000'000'000;

}  // namespace

std::map<std::string, std::string> read_distil_progress(const std::string& path) {
    const auto require = [&](bool holds) {
        if (!holds) {
            throw Error("{}: not the progress of distil in format 1", path);
        }
    };
    LineReader lines(path);
    require(trim(lines.next().value_or("")) == kProgressHeading);
    require(std::ranges::equal(split_words(lines.next().value_or("")), kProgressColumns));
    const std::vector<std::string_view> row = split_words(lines.next().value_or(""));
    require(row.size() == kProgressColumns.size() && std::ranges::count(kDistilStages, row.front()) > 0);
    std::map<std::string, std::string> values = {{"stage", std::string(row.front())}};
    for (size_t column = 1; column < row.size(); ++column) {
        const auto number = parse_in_range<uint64_t>(row[column], 0, kLargestProgressNumber);
        require(number.has_value());
        values.emplace(kProgressColumns[column], std::to_string(number.value_or(0)));
    }
    return values;
}

void write_distil_progress(const std::string& path, const Options& values) {
    std::vector<std::string> row;
    row.reserve(kProgressColumns.size());
    for (const std::string_view column : kProgressColumns) {
        row.push_back(values.required_text(std::string(column)));
    }
    write_whole_file(path, fmt::format("{}\n{}\n{}\n", kProgressHeading, fmt::join(kProgressColumns, "\t"),
                                       fmt::join(row, "\t")));
}

double balanced_data_share(double teacher_speed, double student_speed) {
    // A whole policy has much to teach, so a second look at a position is nearly as good as a new one.
    constexpr double kPasses = 2;
    constexpr double kLeastShare = 0.05;
    constexpr double kMostShare = 0.7;
    const double share = student_speed / std::max(student_speed + kPasses * teacher_speed, 1.0);
    return std::clamp(share, kLeastShare, kMostShare);
}

}  // namespace plyline::experiment

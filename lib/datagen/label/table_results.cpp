#include "datagen/label/table_results.h"

#include <algorithm>

namespace plyline::datagen {
namespace {

// Filters leave short gaps. Beyond this, two entries are more likely neighbours in shuffled data.
constexpr int kLongestGapInPlies = 12;

void correct_run(const syzygy::Tablebases& tables, std::span<data::Entry> run, LabelCounts& counts) {
    if (chess::count(run.back().position.occupied()) > tables.most_pieces()) {
        return;
    }
    std::vector<chess::Position> positions(run.size());
    std::ranges::transform(run, positions.begin(), &data::Entry::position);
    const std::vector<TableResult> found = table_results(tables, positions);
    for (size_t index = 0; index < run.size(); ++index) {
        data::Entry& entry = run[index];
        const auto& [result, is_own] = found[index];
        const bool had_result = entry.labels != data::LabelSet::score_only;
        if (!result || !(had_result || is_own)) {
            continue;
        }
        counts.in_tables += is_own ? 1 : 0;
        counts.changed_results += !had_result || entry.result != *result ? 1 : 0;
        entry.result = static_cast<int8_t>(*result);
        entry.labels = had_result ? entry.labels : data::LabelSet::both;
    }
}

}  // namespace

std::vector<TableResult> table_results(const syzygy::Tablebases& tables,
                                       std::span<const chess::Position> game) {
    std::vector<TableResult> results(game.size());
    std::optional<int> for_white;
    for (size_t index = game.size(); index-- > 0;) {
        const int sign = game[index].side_to_move() == chess::Color::white ? 1 : -1;
        const std::optional<int> own = tables.result(game[index]);
        if (own) {
            for_white = sign * *own;
        }
        if (for_white) {
            results[index] = {sign * *for_white, own.has_value()};
        }
    }
    return results;
}

void correct_results(const syzygy::Tablebases& tables, std::span<data::Entry> game, LabelCounts& counts) {
    size_t start = 0;
    for (size_t end = 1; end <= game.size(); ++end) {
        if (end == game.size() || game[end].ply - game[end - 1].ply > kLongestGapInPlies) {
            correct_run(tables, game.subspan(start, end - start), counts);
            start = end;
        }
    }
}

}  // namespace plyline::datagen

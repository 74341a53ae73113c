#include "leela/data/rescore/outcomes.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "datagen/label/table_results.h"
#include "leela/data/packed_record.h"

namespace plyline::leela {
namespace {

// Returns how many records come before the first position in the tables.
size_t take_table_results(std::span<const datagen::TableResult> found, std::span<RecordTail> tails) {
    for (size_t index = 0; index < tails.size(); ++index) {
        if (const std::optional<int> result = found[index].result) {
            tails[index].result_q = static_cast<float>(*result);
            tails[index].result_d = *result == 0 ? 1 : 0;
        }
    }
    return std::ranges::find_if(found, &datagen::TableResult::is_own) - found.begin();
}

// Self-play never writes 0, but a conversion from V4 does.
void fill_plies_left(std::span<RecordTail> tails) {
    for (size_t index = 0; index < tails.size(); ++index) {
        if (tails[index].plies_left == 0) {
            tails[index].plies_left = static_cast<float>(tails.size() - index);
        }
    }
}

// With a queen or a rook against a bare king, the next zeroing move is the mate, so DTZ is the game's length.
void take_table_plies(const syzygy::Tablebases& tables, std::span<const chess::Position> positions,
                      std::span<RecordTail> tails) {
    int plies = 0;  // Until a mate is known.
    for (size_t index = positions.size(); index-- > 0;) {
        const chess::Position& position = positions[index];
        const bool is_bare =
            chess::count(position.occupied()) <= 3 && position.pieces(chess::PieceType::pawn) == 0;
        if (is_bare) {
            const int to_mate = tables.plies_to_zeroing(position).value_or(0);
            plies = tails[index].result_q == 0 ? 0 : to_mate;
        } else if (plies > 0) {
            ++plies;
        }
        if (plies > 0) {
            tails[index].plies_left = static_cast<float>(plies);
        }
    }
}

// From 0 for a sound move to 1.
double blunder_share(const RecordTail& tail, const DeblunderSettings& settings) {
    constexpr uint8_t kBestIsProven = 8;
    if (tail.visits == 0 || !is_outcome(tail.best_q, tail.best_d)) {
        return 0;
    }
    const bool misses_win = tail.best_q == 1 && (tail.flags & kBestIsProven) != 0 && tail.played_q < 1;
    const bool enters_loss = tail.played_q == -1 && tail.best_q > -1;
    if (misses_win || enters_loss) {
        return 1;
    }
    const double excess = tail.best_q - tail.played_q - settings.threshold;
    if (!(excess > -settings.width / 2)) {
        return 0;
    }
    return settings.width > 0 ? std::min(1.0, excess / settings.width + 0.5) : 1;
}

// From the last blunder backwards, the outcome is what the search expected of the best move. Returns how
// many.
uint64_t deblunder(std::span<RecordTail> tails, const DeblunderSettings& settings) {
    uint64_t blunders = 0;
    const RecordTail* next = nullptr;
    for (RecordTail& tail : std::views::reverse(tails)) {
        if (blunders > 0) {
            tail.result_q = 0 - next->result_q;
            tail.result_d = next->result_d;
            tail.plies_left = next->plies_left + 1;
        }
        if (const auto share = static_cast<float>(blunder_share(tail, settings)); share > 0) {
            tail.result_q = std::lerp(tail.result_q, tail.best_q, share);
            tail.result_d = std::lerp(tail.result_d, tail.best_d, share);
            tail.plies_left = std::lerp(tail.plies_left, tail.best_m, share);
            ++blunders;
        }
        next = &tail;
    }
    return blunders;
}

}  // namespace

void correct_outcomes(std::span<const chess::Position> positions, std::span<RecordTail> tails,
                      const OutcomeSettings& settings, datagen::LabelCounts& counts) {
    size_t before_tables = tails.size();
    fill_plies_left(tails);
    if (settings.tables) {
        const std::vector<datagen::TableResult> found = datagen::table_results(*settings.tables, positions);
        counts.in_tables += std::ranges::count_if(found, &datagen::TableResult::is_own);
        before_tables = take_table_results(found, tails);
        take_table_plies(*settings.tables, positions, tails);
    }
    if (settings.deblunder) {
        counts.blunders += deblunder(tails.first(before_tables), *settings.deblunder);
    }
}

}  // namespace plyline::leela

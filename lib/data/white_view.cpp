#include "data/white_view.h"

#include "core/error.h"
#include "core/numbers.h"

namespace plyline::data {

uint16_t ply_of_move_number(int number, chess::Color mover) {
    const int ply = 2 * std::max(number - 1, 0) + index_of(mover);
    if (ply > UINT16_MAX) [[unlikely]] {
        throw Error("its move number is {}", number);
    }
    return static_cast<uint16_t>(ply);
}

std::optional<Entry> WhiteViewFitter::fit(Entry entry) {
    if (entry.score == kNoScore) {
        ++unscored_;
        if (!limits_.has_moves) {
            return std::nullopt;
        }
    }
    if (!limits_.has_moves && !entry.move.is_none()) {
        has_lost_moves_ = true;
        entry.move = {};
    }
    chess::Position& position = entry.position;
    // Where they disagree the ply wins, since filters go by it.
    if (position.ply() != entry.ply || position.fullmove_number() == 0) {
        ++changed_numbers_;
        position.set_fullmove_number(entry.ply / 2 + 1);
        entry.ply = static_cast<uint16_t>(position.ply());
    }
    if (position.halfmove_clock() > limits_.highest_clock) {
        ++changed_clocks_;
        position.set_halfmove_clock(limits_.highest_clock);
    }
    if (entry.score == INT16_MIN && position.side_to_move() == chess::Color::black) {
        ++changed_scores_;
        ++entry.score;
    }
    return entry;
}

std::vector<std::string> WhiteViewFitter::losses() const {
    std::vector<std::string> losses;
    const auto add = [&](uint64_t count, std::string_view loss) {
        if (count > 0) {
            losses.push_back(fmt::format("{} {} {}", limits_.format, loss, format_count(count)));
        }
    };
    if (has_lost_moves_) {
        losses.push_back(fmt::format("{} keeps no move", limits_.format));
    }
    add(unscored_,
        limits_.has_moves
            ? "has no mark for a position without a score: wrote the size 32002, which its default "
              "filter drops, for"
            : "cannot mark a position as having no score: left out");
    add(changed_numbers_, "works out the ply from the move number and the colour: changed");
    add(changed_clocks_, fmt::format("has no halfmove clock above {}: changed", limits_.highest_clock));
    add(changed_scores_, "has no score of 32768 for White: changed");
    return losses;
}

}  // namespace plyline::data

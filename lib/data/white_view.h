// What marlinformat, viriformat and text share: scores and results as White sees them, and no ply but the
// position's own.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "data/entry.h"

namespace plyline::data {

// From the mover's view to White's, or back. The lowest score has no opposite, and becomes the highest.
inline int16_t turn_score(int score, chess::Color mover) {
    const int sign = 1 - 2 * index_of(mover);
    return static_cast<int16_t>(std::min(score * sign, INT16_MAX));
}

inline int8_t turn_result(int result, chess::Color mover) {
    return static_cast<int8_t>(result * (1 - 2 * index_of(mover)));
}

// A move number of 0 counts as 1. Throws Error with the bare cause if the ply would not fit an entry.
uint16_t ply_of_move_number(int number, chess::Color mover);

// Makes entries fit such a format, and counts what that changes.
class WhiteViewFitter {
public:
    struct Limits {
        std::string_view format;
        bool has_moves = false;
        int highest_clock = UINT8_MAX;
    };

    explicit WhiteViewFitter(Limits limits) : limits_(limits) {}

    // The entry as it will be read back. Nothing if it must be left out: a format without moves has no game
    // to keep whole, and other trainers would take the mark of no score for a score.
    std::optional<Entry> fit(Entry entry);

    std::vector<std::string> losses() const;

private:
    Limits limits_;
    uint64_t unscored_ = 0;
    uint64_t changed_numbers_ = 0;
    uint64_t changed_clocks_ = 0;
    uint64_t changed_scores_ = 0;
    bool has_lost_moves_ = false;
};

}  // namespace plyline::data

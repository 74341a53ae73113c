// Syzygy endgame tablebases: the results of positions with few pieces, under perfect play.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "chess/position.h"

namespace plyline::syzygy {

class Fathom;

// Fathom keeps its tables in globals, so a process has one of these at a time. All its threads may share it.
class Tablebases {
public:
    // Colons separate the folders, whose tables may lie at any depth. Throws UsageError if Fathom is not
    // installed, and Error for a folder without tables or for a damaged table.
    explicit Tablebases(const std::string& folders);
    ~Tablebases();

    // In the largest table, with the kings.
    int most_pieces() const { return most_pieces_; }

    // Which tables there are, wherever they lie. Equal numbers give equal answers.
    uint64_t fingerprint() const { return fingerprint_; }

    // -1, 0 or 1 for the side to move, with the fifty-move rule. Nothing if a table is missing, or if a side
    // may castle. A win or loss needs the DTZ table too, unless the fifty-move count is 0.
    std::optional<int> result(const chess::Position& position) const;

    // The same, if there were no such rule. It needs no DTZ table.
    std::optional<int> result_without_fifty_moves(const chess::Position& position) const;

    // DTZ: in a win or a loss, the plies until the next capture, pawn move or mate, and over 100 if the
    // fifty-move rule comes first. 0 in a draw and when mated. It ignores the position's own count.
    std::optional<int> plies_to_zeroing(const chess::Position& position) const;

private:
    bool may_cover(const chess::Position& position) const;

    std::unique_ptr<Fathom> fathom_;
    int most_pieces_ = 0;
    uint64_t fingerprint_ = 0;
};

}  // namespace plyline::syzygy

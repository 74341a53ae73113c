// An engine's evaluation as text states it, and the score that it is stored as.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace plyline::data {

// Stockfish writes a mate in n plies as this less n. Other scores stay well below.
inline constexpr int kStoredMate = 32000;

// For the side to move.
struct Evaluation {
    int value = 0;  // Centipawns, or plies to mate: above 0 for the side that gives it.
    bool is_mate = false;

    static Evaluation of_centipawns(double centipawns) {
        constexpr double kMost = 1e6;
        return {static_cast<int>(std::lround(std::clamp(centipawns, -kMost, kMost)))};
    }

    static Evaluation mate_in_moves(int moves) { return {moves > 0 ? 2 * moves - 1 : 2 * moves, true}; }

    int16_t stored(double pawn_score) const {
        constexpr double kLargest = 30000;
        if (is_mate) {
            return static_cast<int16_t>((value > 0 ? kStoredMate : -kStoredMate) - value);
        }
        return static_cast<int16_t>(std::lround(std::clamp(value * pawn_score / 100, -kLargest, kLargest)));
    }

    bool operator==(const Evaluation&) const = default;
};

// In moves or plies. Anything longer is not a mate's distance.
inline constexpr int kLongestMate = 500;

// ChessBase, c-chess-cli and EPD write a mate as this many centipawns less its distance.
inline constexpr int kMateInCentipawns = 32767;

inline constexpr const char* kUnscaledNote =
    "scores are in centipawns; if your net trains on another unit, give --net or --pawn-score";

}  // namespace plyline::data

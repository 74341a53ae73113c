// The scale of the search's scores: centipawns in the middle, and mates by distance at the ends.
#pragma once

#include <optional>

namespace plyline::search {

inline constexpr int kMostPlies = 128;
inline constexpr int kMateScore = 32000;  // Less the plies from the root to the mate.
inline constexpr int kBeyondScores = kMateScore + 1;
inline constexpr int kLargestEvaluation = 30000;

constexpr int mated_at(int ply) {
    return -kMateScore + ply;
}
constexpr bool is_mated(int score) {
    return score < -kLargestEvaluation;
}
constexpr bool is_mate(int score) {
    return is_mated(score) || is_mated(-score);
}

// The same score counted from a position that many plies further down, as the hash table keeps it.
constexpr int seen_from(int ply, int score) {
    if (!is_mate(score)) {
        return score;
    }
    return score > 0 ? score + ply : score - ply;
}

constexpr std::optional<int> moves_to_mate(int score) {
    if (!is_mate(score)) {
        return std::nullopt;
    }
    return score > 0 ? (kMateScore - score + 1) / 2 : -(kMateScore + score) / 2;
}

}  // namespace plyline::search

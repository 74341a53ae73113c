// Whatever chooses a move. The UCI dialogue knows a search only through this.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "chess/game.h"

namespace plyline::search {

// The first that is reached ends the search.
struct Limits {
    std::optional<uint64_t> nodes;
    std::optional<int> depth;
    std::optional<double> most_seconds;
    std::optional<double> enough_seconds;  // After this, no new iteration starts.
    std::optional<uint64_t> enough_nodes;  // Likewise: soft nodes.
    // Moves. The search ends with such a mate, or with the proof that there is none.
    std::optional<int> mate;
    // The only moves to choose from, all legal. Empty for any.
    std::vector<chess::Move> root_moves;
    // While another thread keeps this set, no time is counted.
    const std::atomic<bool>* is_pondering = nullptr;

    bool allows(chess::Move move) const {
        return root_moves.empty() || std::ranges::find(root_moves, move) != root_moves.end();
    }
};

struct Finding {
    std::vector<chess::Move> line;  // Starts with the move to play. Empty if the game is over.
    int centipawns = 0;             // For the side to move.
    std::optional<int> mate_in;     // Moves; negative when losing, and 0 when mated.
    int depth = 0;
    uint64_t nodes = 0;
    double seconds = 0;
    uint64_t kept_nodes = 0;  // Those of `nodes` that earlier searches made.
};

using FindingListener = std::function<void(const Finding&)>;

class Searcher {
public:
    virtual ~Searcher() = default;

    // Forgets all that earlier searches learnt.
    virtual void start_game() = 0;

    // Tells `listener` of progress on the way. Another thread may set `stop`. Without that or a limit of
    // time, the result depends only on the searches since start_game().
    virtual Finding search(const chess::Game& game, const Limits& limits, const std::atomic<bool>& stop,
                           const FindingListener& listener) = 0;
};

}  // namespace plyline::search

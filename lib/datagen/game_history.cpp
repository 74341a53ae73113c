#include "datagen/game_history.h"

#include <algorithm>
#include <optional>

#include "chess/move_generation.h"

namespace plyline::datagen {
namespace {

// Usually the stored one, but that may be missing, or be the best move and not the one played.
std::optional<chess::Move> move_between(const data::Entry& last, const chess::Position& next) {
    const auto leads_on = [&](chess::Move move) {
        const chess::Position after = last.position.after(move);
        return after.same_as(next) && after.halfmove_clock() == next.halfmove_clock();
    };
    if (!last.move.is_none() && leads_on(last.move)) {
        return last.move;
    }
    const chess::MoveList moves = legal_moves(last.position);
    const chess::Move* found = std::ranges::find_if(moves, leads_on);
    return found == moves.end() ? std::nullopt : std::optional(*found);
}

}  // namespace

void follow_game(std::span<const data::Entry> game, size_t index, chess::Game& history) {
    if (index == 0) {
        return;
    }
    if (const std::optional<chess::Move> move = move_between(game[index - 1], game[index].position)) {
        history.play(*move);
    } else {
        history = chess::Game(game[index].position);
    }
}

}  // namespace plyline::datagen

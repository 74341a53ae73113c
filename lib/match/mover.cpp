#include "match/mover.h"

#include <algorithm>

#include "chess/fen.h"
#include "chess/uci_move.h"
#include "core/text.h"

namespace plyline::match {

void UciMover::start_game(bool is_chess960) {
    is_chess960_ = is_chess960;
    engine_.start_game(is_chess960);
}

void UciMover::update_position_command(const chess::Game& game) {
    if (game.start() != start_ || std::ranges::mismatch(moves_, game.moves()).in1 != moves_.end()) {
        start_ = game.start();
        moves_.clear();
        position_command_ =
            start_ == chess::Position::start() ? "position startpos" : "position fen " + to_fen(start_);
    }
    for (const chess::Move move : std::span(game.moves()).subspan(moves_.size())) {
        position_command_ += moves_.empty() ? " moves " : " ";
        position_command_ += to_uci(move, is_chess960_);
        moves_.push_back(move);
    }
}

Turn UciMover::think(const chess::Game& game) {
    const chess::Position& position = game.position();
    update_position_command(game);
    const std::string go =
        clock_.go_command(position.side_to_move(), opponents_clock_ ? *opponents_clock_ : clock_);
    const SearchResult result = engine_.search(position_command_ + '\n' + go, clock_.time_allowed());
    clock_.spend(result.seconds);
    const std::optional<chess::Move> move = parse_uci(position, result.move);
    if (!move) {
        throw EngineFault(Fault::illegal_move, fmt::format("{} in {}", quote(result.move), to_fen(position)));
    }
    return {*move, {result.summary, result.seconds}};
}

}  // namespace plyline::match

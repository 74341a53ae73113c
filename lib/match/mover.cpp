#include "match/mover.h"

#include <algorithm>

#include "chess/fen.h"
#include "chess/uci_move.h"
#include "core/text.h"
#include "match/position_text.h"

namespace plyline::match {

void UciMover::start_game(bool is_chess960) {
    is_chess960_ = is_chess960;
    engine_.start_game(is_chess960);
}

void UciMover::update_position_command(const chess::Game& game) {
    if (game.start() != start_ || std::ranges::mismatch(moves_, game.moves()).in1 != moves_.end()) {
        start_ = game.start();
        moves_.clear();
        position_command_ = "position " + start_text(start_, is_chess960_);
    }
    for (const chess::Move move : std::span(game.moves()).subspan(moves_.size())) {
        position_command_ += moves_.empty() ? " moves " : " ";
        position_command_ += to_uci(move, is_chess960_);
        moves_.push_back(move);
    }
}

std::string UciMover::go_command(chess::Color own) const {
    return clock_.go_command(own, opponent_ ? opponent_->clock_ : clock_);
}

// The time that it takes to give up a wrong guess is not charged.
std::string UciMover::search_commands(const chess::Game& game) {
    if (engine_.is_pondering()) {
        if (to_uci(game.moves().back(), is_chess960_) == expected_reply_) {
            return "ponderhit\n";
        }
        engine_.stop_pondering();
    }
    update_position_command(game);
    return position_command_ + '\n' + go_command(game.position().side_to_move());
}

Turn UciMover::think(const chess::Game& game) {
    constexpr size_t kLongestMoveShown = 20;
    const chess::Position& position = game.position();
    SearchResult result = engine_.search(search_commands(game), clock_.time_allowed(), inspector_ != nullptr);
    clock_.spend(result.seconds);
    const std::optional<chess::Move> move = parse_uci(position, result.move);
    if (!move) {
        throw EngineFault(
            Fault::illegal_move, fmt::format("{} in {}", quote(result.move), to_fen(position)),
            result.move.empty() ? "<none>" : plain_ascii(result.move.substr(0, kLongestMoveShown)));
    }
    if (engine_.player().settings.scores_for_white && position.side_to_move() == chess::Color::black) {
        result.summary.negate_score();
    }
    expected_reply_ = std::move(result.expected_reply);
    return {*move, {result.summary, result.seconds, inspector_ ? inspect(game, result, *move) : ""}};
}

std::string UciMover::inspect(const chess::Game& game, const SearchResult& search, chess::Move move) {
    findings_ = inspector_->inspect(game, is_chess960_, engine_.player(), search, clock_.time_left());
    if (opponent_ && findings_.score && findings_.score->unit == Score::Unit::moves_to_mate) {
        chess::Game played = game;
        played.play(move);
        inspector_->compare(played, is_chess960_, opponent_->engine_.player(), opponent_->findings_,
                            engine_.player(), findings_);
    }
    return findings_.details;
}

void UciMover::await_reply(const chess::Game& game) {
    const std::optional<chess::Move> reply =
        engine_.can_ponder() ? parse_uci(game.position(), expected_reply_) : std::nullopt;
    if (!reply) {
        return;
    }
    chess::Game expected = game;
    expected.play(*reply);
    if (expected.ending() != chess::Ending::none) {
        return;
    }
    expected_reply_ = to_uci(*reply, is_chess960_);
    update_position_command(game);
    const std::string go = go_command(expected.position().side_to_move());
    engine_.ponder(fmt::format("{} {}\ngo ponder{}", position_command_, expected_reply_,
                               go.substr(std::string_view("go").size())));
}

}  // namespace plyline::match

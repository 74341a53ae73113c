#include "tinychess/episode.h"

#include <cmath>

#include "chess/exchange.h"
#include "chess/move_generation.h"
#include "search/material.h"

namespace plyline::tinychess {
namespace {

constexpr float kDecisiveLeadPawns = 8;

float in_pawns(int centipawns) {
    return static_cast<float>(centipawns) / chess::piece_value(chess::PieceType::pawn);
}

}  // namespace

chess::Game random_opening(size_t most_plies, Random& random) {
    chess::Game game;
    for (const uint64_t plies = random.below(most_plies + 1); game.moves().size() < plies;) {
        const chess::MoveList moves = legal_moves(game.position());
        game.play(moves[random.below(moves.size())]);
        if (game.ending() != chess::Ending::none) {
            game = chess::Game();
        }
    }
    return game;
}

chess::Move previous_own_move(std::span<const chess::Move> moves) {
    return moves.size() >= 2 ? moves[moves.size() - 2] : chess::Move();
}

bool Episode::play(chess::Move move, float log_probability, float value) {
    samples_.push_back({game_.position(), previous_own_move(game_.moves()), move, log_probability, value});
    game_.play(move);
    const std::optional<Outcome> ending = outcome();
    if (ending) {
        assign_returns(*ending);
    }
    return ending.has_value();
}

std::optional<Outcome> Episode::outcome() const {
    const chess::Ending ending = game_.ending();
    if (ending != chess::Ending::none) {
        return ending == chess::Ending::checkmate ? Outcome::mate : Outcome::draw;
    }
    return samples_.size() >= settings_.max_plies ? std::optional(Outcome::adjudicated) : std::nullopt;
}

// Lambda-returns, with the sign turned at each ply.
void Episode::assign_returns(Outcome ending) {
    float future = ending == Outcome::mate ? 1 : 0;
    if (ending == Outcome::adjudicated) {
        const float lead = -in_pawns(search::MaterialEvaluator().centipawns(game_.position()));
        future = settings_.adjudication_weight * std::tanh(lead / kDecisiveLeadPawns);
    }
    for (size_t left = 0; left < samples_.size(); ++left) {
        Experience& sample = samples_[samples_.size() - 1 - left];
        sample.outcome = ending;
        sample.plies_left = static_cast<uint16_t>(left);
        sample.target =
            future + settings_.material_reward * in_pawns(chess::material_gain(sample.position, sample.move));
        future = -settings_.discount * std::lerp(sample.value, sample.target, settings_.gae_lambda);
    }
}

}  // namespace plyline::tinychess

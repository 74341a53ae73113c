#include "match/openings.h"

#include <numeric>

#include "chess/fen.h"
#include "chess/move_generation.h"
#include "core/error.h"
#include "core/random.h"
#include "core/text.h"

namespace plyline::match {
namespace {

constexpr size_t kChess960Starts = 960;
constexpr int kMostRandomAttempts = 1000;

// What the seed is keyed with.
enum class Draw : uint8_t { order, plies };

// Returns whether the game still goes on.
bool play_random_plies(chess::Game& game, uint64_t plies, Random& random) {
    for (uint64_t ply = 0; ply < plies; ++ply) {
        const chess::MoveList moves = legal_moves(game.position());
        game.play(moves[random.below(moves.size())]);
        if (game.ending() != chess::Ending::none) {
            return false;
        }
    }
    return true;
}

}  // namespace

chess::Position chess960_start(int number) {
    constexpr std::array<std::string_view, 10> kOtherFive = {"NNRKR", "NRNKR", "NRKNR", "NRKRN", "RNNKR",
                                                             "RNKNR", "RNKRN", "RKNNR", "RKNRN", "RKRNN"};
    std::string rank(kOtherFive[number / 96]);
    rank.insert(number / 16 % 6, 1, 'Q');
    const int light_file = 2 * (number % 4) + 1;
    const int dark_file = 2 * (number / 4 % 4);
    rank.insert(std::min(light_file, dark_file), 1, 'B');
    rank.insert(std::max(light_file, dark_file), 1, 'B');
    return chess::parse_fen(fmt::format("{}/pppppppp/8/8/8/8/PPPPPPPP/{} w KQkq -", to_lower(rank), rank));
}

Openings::Openings(OpeningSettings settings, const Book& book, uint64_t seed)
    : settings_(std::move(settings)),
      book_(book),
      seed_(seed),
      order_(book.size() > 0 ? book.size() : kChess960Starts) {
    std::iota(order_.begin(), order_.end(), 0);
    if (settings_.is_shuffled || book.size() == 0) {
        Random(random_key(seed, Draw::order)).shuffle(std::span(order_));
    }
}

Opening Openings::before_random_plies(uint64_t number) const {
    const size_t index = order_[number % order_.size()];
    if (book_.size() > 0) {
        return book_.opening(index);
    }
    return {chess::Game(settings_.is_chess960 ? chess960_start(static_cast<int>(index))
                                              : chess::Position::start())};
}

Opening Openings::opening(uint64_t number) const {
    number += settings_.first;
    Opening base = before_random_plies(number);
    base.is_chess960 = base.is_chess960 || settings_.is_chess960;
    Random random(random_key(seed_, Draw::plies, number));
    for (int attempt = 0; attempt < kMostRandomAttempts; ++attempt) {
        Opening opening = base;
        if (play_random_plies(opening.game, settings_.random_plies, random)) {
            return opening;
        }
    }
    throw Error("the game always ends within {} random plies of {}", settings_.random_plies,
                to_fen(base.game.position()));
}

}  // namespace plyline::match

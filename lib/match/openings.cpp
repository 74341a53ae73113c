#include "match/openings.h"

#include <numeric>
#include <random>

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
enum class Draw : uint8_t { order, plies, extra_plies, black_start, polyglot };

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

void play_polyglot_moves(chess::Game& game, const PolyglotSides& sides, Random random) {
    while (true) {
        const auto& [book, plies] = sides[index_of(game.position().side_to_move())];
        const auto move = book != nullptr && game.moves().size() < plies ? book->pick(game.position(), random)
                                                                         : std::nullopt;
        if (!move) {
            return;
        }
        chess::Game longer = game;
        longer.play(*move);
        if (longer.ending() != chess::Ending::none) {
            return;
        }
        game = std::move(longer);
    }
}

// So that a seed gives the same openings in both programs, as the workers that share a test need.
void shuffle_as_fastchess(std::vector<size_t>& order, uint64_t seed) {
    std::mt19937_64 twister(seed);
    for (size_t place = 0; place + 1 < order.size(); ++place) {
        std::swap(order[place], order[place + twister() % (order.size() - place)]);
    }
}

std::string chess960_rank(int number) {
    constexpr std::array<std::string_view, 10> kOtherFive = {"NNRKR", "NRNKR", "NRKNR", "NRKRN", "RNNKR",
                                                             "RNKNR", "RNKRN", "RKNNR", "RKNRN", "RKRNN"};
    std::string rank(kOtherFive[number / 96]);
    rank.insert(number / 16 % 6, 1, 'Q');
    const int light_file = 2 * (number % 4) + 1;
    const int dark_file = 2 * (number / 4 % 4);
    rank.insert(std::min(light_file, dark_file), 1, 'B');
    rank.insert(std::max(light_file, dark_file), 1, 'B');
    return rank;
}

}  // namespace

chess::Position dfrc_start(int white_number, int black_number) {
    return chess::parse_fen(fmt::format("{}/pppppppp/8/8/8/8/PPPPPPPP/{} w KQkq -",
                                        to_lower(chess960_rank(black_number)), chess960_rank(white_number)));
}

chess::Position chess960_start(int number) {
    return dfrc_start(number, number);
}

Openings::Openings(OpeningSettings settings, const Book& book, uint64_t seed)
    : settings_(std::move(settings)),
      book_(book),
      seed_(seed),
      order_(book.size() > 0 ? book.size() : kChess960Starts) {
    std::iota(order_.begin(), order_.end(), 0);
    if (settings_.is_shuffled && settings_.shuffles_as_fastchess && book.size() > 0) {
        shuffle_as_fastchess(order_, seed);
    } else if (settings_.is_shuffled || book.size() == 0) {
        Random(random_key(seed, Draw::order)).shuffle(std::span(order_));
    }
}

Opening Openings::before_random_plies(uint64_t number) const {
    const size_t index = order_[number % order_.size()];
    if (book_.size() > 0) {
        return book_.opening(index);
    }
    if (settings_.is_dfrc) {
        // Every pair comes once before any comes again.
        const uint64_t black =
            (number / kChess960Starts + random_key(seed_, Draw::black_start, index) % kChess960Starts) %
            kChess960Starts;
        return {chess::Game(dfrc_start(static_cast<int>(index), static_cast<int>(black)))};
    }
    return {chess::Game(settings_.is_chess960 ? chess960_start(static_cast<int>(index))
                                              : chess::Position::start())};
}

uint64_t Openings::starts() const {
    if (book_.size() > 0) {
        return book_.size();
    }
    return (settings_.is_chess960 ? kChess960Starts : 1) * (settings_.is_dfrc ? kChess960Starts : 1);
}

Opening Openings::opening(uint64_t number, const PolyglotSides& sides) const {
    number += settings_.first;
    Opening base = before_random_plies(number);
    play_polyglot_moves(base.game, sides, Random(random_key(seed_, Draw::polyglot, number)));
    return with_random_plies(std::move(base), number);
}

Opening Openings::with_random_plies(Opening base, uint64_t number) const {
    base.is_chess960 = base.is_chess960 || settings_.is_chess960;
    Random random(random_key(seed_, Draw::plies, number));
    const uint64_t plies = settings_.random_plies +
                           random_key(seed_, Draw::extra_plies, number) % (settings_.extra_random_plies + 1);
    for (int attempt = 0; attempt < kMostRandomAttempts; ++attempt) {
        Opening opening = base;
        if (play_random_plies(opening.game, plies, random)) {
            return opening;
        }
    }
    throw Error("the game always ends within {} random plies of {}", plies, to_fen(base.game.position()));
}

}  // namespace plyline::match

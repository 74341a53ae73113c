#include "rating/pair_finder.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <utility>

#include "core/checksum.h"
#include "core/random.h"

namespace plyline::rating {
namespace {

// Most runners give both games one round. c-chess-cli writes ROUND.GAME, and pairs games 1 and 2, 3 and 4...
uint64_t round_key(std::string_view round) {
    const size_t dot = round.rfind('.');
    uint64_t game = 0;
    if (dot != std::string_view::npos &&
        std::from_chars(round.begin() + dot + 1, round.end(), game).ptr == round.end()) {
        return checksum(round.substr(0, dot)) + (game + 1) / 2;
    }
    return checksum(round);
}

}  // namespace

uint64_t PairFinder::opening_key(const chess::PgnTags& tags) {
    const std::string_view round = tags.find("Round").value_or("");
    const std::string_view fen = tags.find("FEN").value_or("");
    if (fen.empty() && (round.empty() || round == "?" || round == "-")) {
        return 0;
    }
    return fen.empty() ? round_key(round) : checksum(fen, round_key(round));
}

uint64_t PairFinder::pair_key(uint64_t opening, Player white, Player black) {
    const auto [low, high] = std::minmax(white, black);
    return random_key(opening, low, high);
}

void PairFinder::add(uint64_t opening, uint32_t pairing, int white_half_points) {
    games_.push_back({opening, pairing, static_cast<uint8_t>(white_half_points)});
    if (games_.size() == 4 * kReach) {
        pair_up();
        games_.erase(games_.begin(), games_.end() - kReach);
        std::erase_if(games_, [](const Game& game) { return game.is_paired; });
    }
}

std::vector<OpeningPairs> PairFinder::finish() {
    pair_up();
    return std::move(pairs_);
}

void PairFinder::pair_up() {
    // Games wait for their partners in lists, one for each value of the key's low bits. Those that wait with
    // one key all have the same colours, so a search ends at the first of them.
    constexpr uint32_t kNoGame = UINT32_MAX;
    heads_.assign(std::bit_ceil(games_.size()), kNoGame);
    next_.resize(games_.size());
    for (uint32_t index = 0; index < games_.size(); ++index) {
        Game& game = games_[index];
        uint32_t& head = heads_[game.opening & (heads_.size() - 1)];
        uint32_t* link = &head;
        while (*link != kNoGame && games_[*link].opening != game.opening) {
            link = &next_[*link];
        }
        if (*link == kNoGame || games_[*link].pairing == game.pairing) {
            next_[index] = std::exchange(head, index);
            continue;
        }
        Game& partner = games_[std::exchange(*link, next_[*link])];
        game.is_paired = true;
        partner.is_paired = true;
        const Game& first = game.pairing < partner.pairing ? game : partner;
        const Game& second = game.pairing < partner.pairing ? partner : game;
        const uint32_t matchup = matchups_.number(scramble(first.pairing));
        if (matchup == pairs_.size()) {
            pairs_.push_back({first.pairing, second.pairing});
        }
        ++pairs_[matchup].counts[first.white_half_points][second.white_half_points];
    }
}

}  // namespace plyline::rating

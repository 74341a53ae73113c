#include "match/scoreboard.h"

#include "core/random.h"

namespace plyline::match {

size_t white_half_points(chess::PgnResult result) {
    if (result == chess::PgnResult::drawn) {
        return 1;
    }
    return result == chess::PgnResult::white_won ? 2 : 0;
}

Scoreboard::Scoreboard(const Schedule& schedule, std::vector<std::string> names, bool counts_pairs)
    : schedule_(schedule),
      names_(std::move(names)),
      has_pairs_(counts_pairs && schedule.is_paired()),
      standing_{std::vector<PairingScore>(schedule.pairings().size()),
                std::vector<FaultCounts>(names_.size())} {}

bool Scoreboard::add(const GameRecord& record) {
    const Fixture fixture = schedule_.fixture(record.game);
    const size_t for_white = white_half_points(record.result);
    const bool is_first_white = fixture.white == schedule_.pairings()[fixture.pairing].first;
    const size_t half_points = is_first_white ? for_white : 2 - for_white;
    PairingScore& score = standing_.scores[fixture.pairing];
    ++score.games[half_points];
    score.games_as_white[half_points] += is_first_white ? 1 : 0;
    standing_.later_games.insert(record.game);
    while (standing_.later_games.erase(standing_.first_unplayed) > 0) {
        ++standing_.first_unplayed;
    }
    ++games_without_news_;
    score.breakdowns += record.is_breakdown() ? 1 : 0;
    const Outcome game{half_points,
                       random_key(record.moves_checksum, fixture.white, fixture.black, for_white),
                       record.is_breakdown()};
    rate(game, score.rated_games);
    if (const auto partner = standing_.half_played_pairs.extract(fixture.pair)) {
        const Outcome& other = partner.mapped();
        ++score.pairs[other.half_points + half_points];
        score.split_pairs += other.half_points + half_points == 2 && half_points != 1 ? 1 : 0;
        rate({other.half_points + half_points, other.key + game.key, other.is_breakdown || game.is_breakdown},
             score.rated_pairs);
    } else if (schedule_.is_paired()) {
        standing_.half_played_pairs.emplace(fixture.pair, game);
    }
    if (record.fault) {
        const bool is_whites = record.side_at_fault == chess::Color::white;
        ++standing_.faults[is_whites ? fixture.white : fixture.black][static_cast<size_t>(*record.fault)];
        return false;
    }
    const bool is_repeat = !move_checksums_.insert(record.moves_checksum).second;
    standing_.repeated_games += is_repeat ? 1 : 0;
    return is_repeat;
}

void Scoreboard::rate(const Outcome& outcome, std::span<uint64_t> counts) {
    if (!outcome.is_breakdown && rated_keys_.insert(outcome.key).second) {
        ++counts[outcome.half_points];
        games_without_news_ = 0;
    }
}

OutcomeCounts Scoreboard::outcomes(size_t pairing) const {
    static constexpr PairingScore kNoGames;
    const PairingScore& rated = score(pairing).is_spoiled() ? kNoGames : score(pairing);
    return has_pairs_ ? OutcomeCounts(rated.rated_pairs) : OutcomeCounts(rated.rated_games);
}

}  // namespace plyline::match

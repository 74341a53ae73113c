#include "leela/data/convert/move_accuracy.h"

#include <cmath>

#include "chess/uci_move.h"
#include "core/error.h"
#include "core/line_reader.h"
#include "core/text.h"

namespace plyline::leela {
namespace {

// Student's 97.5% quantile by its series in 1 / degrees, which is within 0.2% from 9 degrees of freedom on.
double student_quantile(double degrees) {
    constexpr double kNormal = 1.95996;
    constexpr double kFirstTerm = 2.37227;
    constexpr double kSecondTerm = 2.82250;
    return kNormal + kFirstTerm / degrees + kSecondTerm / (degrees * degrees);
}

// Of the games that have a move after the skipped plies.
std::vector<GameCount> count_by_game(std::span<const PlayedGame> games, const MoveHits& hits,
                                     size_t skipped_plies) {
    std::vector<GameCount> counts;
    size_t next = 0;
    for (const PlayedGame& game : games) {
        GameCount count;
        for (const PlayedMove& played : game) {
            const bool is_hit = hits.at(next++);
            if (played.before.moves().size() >= skipped_plies) {
                count.hits += is_hit ? 1 : 0;
                ++count.moves;
            }
        }
        if (count.moves > 0) {
            counts.push_back(count);
        }
    }
    return counts;
}

GameCount total_of(std::span<const GameCount> games) {
    GameCount total;
    for (const GameCount& game : games) {
        total.hits += game.hits;
        total.moves += game.moves;
    }
    return total;
}

}  // namespace

MoveHits read_move_hits(std::span<const PlayedGame> games, const std::string& path) {
    constexpr size_t kPolicyField = 3;
    LineReader lines(path);
    MoveHits hits;
    for (const PlayedGame& game : games) {
        for (const PlayedMove& played : game) {
            const std::vector<std::string_view> fields = split(lines.next().value_or(""), '\t');
            const std::string_view policy = fields.size() > kPolicyField ? fields[kPolicyField] : "";
            const std::optional<chess::Move> choice =
                chess::parse_uci(played.before.position(), policy.substr(0, policy.find(':')));
            if (!choice) {
                throw Error("{}: expected a Leela net's policy for held-out position {}", lines.where(),
                            hits.size() + 1);
            }
            hits.push_back(*choice == played.move);
        }
    }
    return hits;
}

// The variance of a ratio under cluster sampling.
ShareEstimate estimate_share(std::span<const GameCount> games) {
    constexpr size_t kLeastGames = 10;
    const GameCount total = total_of(games);
    ShareEstimate estimate = {.share = games.empty() ? 0 : total.hits / total.moves};
    if (games.size() >= kLeastGames) {
        double squares = 0;
        for (const GameCount& game : games) {
            squares += std::pow(game.hits - estimate.share * game.moves, 2);
        }
        const auto degrees = static_cast<double>(games.size() - 1);
        estimate.margin =
            student_quantile(degrees) * std::sqrt(squares * (degrees + 1) / degrees) / total.moves;
    }
    return estimate;
}

MoveAccuracy measure_accuracy(std::span<const PlayedGame> games, const std::optional<MoveHits>& before,
                              const MoveHits& after, size_t skipped_plies) {
    std::vector<GameCount> counts = count_by_game(games, after, skipped_plies);
    MoveAccuracy accuracy = {.games = counts.size(),
                             .positions = static_cast<uint64_t>(total_of(counts).moves),
                             .after = estimate_share(counts)};
    if (before) {
        const std::vector<GameCount> earlier = count_by_game(games, *before, skipped_plies);
        for (size_t game = 0; game < counts.size(); ++game) {
            counts[game].hits -= earlier[game].hits;
        }
        accuracy.before = estimate_share(earlier);
        accuracy.gain = estimate_share(counts);
    }
    return accuracy;
}

}  // namespace plyline::leela

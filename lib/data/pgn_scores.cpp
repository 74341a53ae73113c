#include "data/pgn_scores.h"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "core/numbers.h"

namespace plyline::data {
namespace {

constexpr std::string_view kCommentBlanks = " \t\n";
constexpr std::string_view kAnalysisMark = "[%eval";

struct ScoreUnits {
    double centipawns;  // In one unit of the written number.
    bool counts_mates_in_moves;
};

constexpr ScoreUnits kPawnsAndPlies = {100, false};
constexpr ScoreUnits kPawnsAndMoves = {100, true};
constexpr ScoreUnits kCentipawnsAndMoves = {1, true};

// Such as "+0.31", "-31", "+M5" or "#-4". `view` is -1 if it is written for the side not to move.
std::optional<PgnScore> parse_written_score(std::string_view text, ScoreUnits units, int view) {
    constexpr double kMostCentipawns = 1e6;
    constexpr int64_t kLongestMate = 500;
    const size_t mark = text.find_first_of("M#");
    if (mark == std::string_view::npos) {
        const std::optional<double> number = parse_real(text);
        if (!number) {
            return std::nullopt;
        }
        const double centipawns = std::clamp(*number * units.centipawns, -kMostCentipawns, kMostCentipawns);
        return PgnScore{view * static_cast<int>(std::lround(centipawns))};
    }
    const std::optional<int64_t> written = parse_integer(text.substr(mark + 1));
    if (!written || *written == 0 || *written < -kLongestMate || *written > kLongestMate ||
        text.find_first_not_of("+-") != mark) {
        return std::nullopt;
    }
    const int distance = static_cast<int>(*written) * (text.starts_with('-') ? -view : view);
    const int plies = distance > 0 ? 2 * distance - 1 : 2 * distance;
    return PgnScore{units.counts_mates_in_moves ? plies : distance, true};
}

std::string_view first_comment_word(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(kCommentBlanks), text.size()));
    return text.substr(0, text.find_first_of(" \t\n,]"));
}

// The value after "KEY=", as TCEC writes them.
std::optional<std::string_view> keyed_value(std::string_view comment, std::string_view key) {
    for (size_t at = comment.find(key); at != std::string_view::npos; at = comment.find(key, at + 1)) {
        if (at == 0 || comment[at - 1] == ',' ||
            kCommentBlanks.find(comment[at - 1]) != std::string_view::npos) {
            return first_comment_word(comment.substr(at + key.size()));
        }
    }
    return std::nullopt;
}

std::optional<PgnScore> tcec_score(std::string_view comment, int white_view) {
    if (const auto value = keyed_value(comment, "wv=")) {
        return parse_written_score(*value, kPawnsAndPlies, white_view);
    }
    // The early seasons give book moves a score of 0, and write mates as about 327 pawns of either sign.
    constexpr int kLeastMateMark = 30000;
    const auto value = keyed_value(comment, "ev=");
    if (!value || (keyed_value(comment, "d=") == "1" && keyed_value(comment, "mt=") == "00:00:00")) {
        return std::nullopt;
    }
    const std::optional<PgnScore> score = parse_written_score(*value, kPawnsAndMoves, white_view);
    return score && std::abs(score->value) < kLeastMateMark ? score : std::nullopt;
}

// The score of a comment that starts with SCORE/DEPTH, or else nothing.
std::string_view score_before_depth(std::string_view comment) {
    const std::string_view word = first_comment_word(comment);
    const size_t slash = word.find('/');
    return slash != std::string_view::npos && parse_integer(word.substr(slash + 1)) ? word.substr(0, slash)
                                                                                    : "";
}

// "-M4" alone could be from either kind of runner, so the game's other scores decide.
ScoreUnits runner_units(const chess::PgnMainLine& line) {
    for (const chess::PgnMove& move : line.moves) {
        const std::string_view score = score_before_depth(move.comment);
        if (score.find('.') != std::string_view::npos || score.starts_with("+M")) {
            return kPawnsAndPlies;
        }
    }
    return kCentipawnsAndMoves;
}

}  // namespace

PgnScores read_pgn_scores(const chess::PgnMainLine& line) {
    PgnScores scores{std::vector<std::optional<PgnScore>>(line.moves.size() + 1)};
    const ScoreUnits units = runner_units(line);
    int white_view = line.start.side_to_move() == chess::Color::white ? 1 : -1;
    for (size_t ply = 0; ply < line.moves.size(); ++ply, white_view = -white_view) {
        const std::string_view comment = line.moves[ply].comment;
        if (const size_t mark = comment.find(kAnalysisMark); mark != std::string_view::npos) {
            const std::string_view value = first_comment_word(comment.substr(mark + kAnalysisMark.size()));
            scores.by_ply[ply + 1] = parse_written_score(value, kPawnsAndMoves, -white_view);
            scores.is_analysis = true;
        } else if (const std::string_view score = score_before_depth(comment); !score.empty()) {
            // Among scores in pawns, a whole number is someone's remark, such as "1/2".
            const bool fits =
                units.counts_mates_in_moves || score.find_first_of(".M") != std::string_view::npos;
            scores.by_ply[ply] = fits ? parse_written_score(score, units, 1) : std::nullopt;
        } else if (const std::optional<PgnScore> keyed = tcec_score(comment, white_view)) {
            scores.by_ply[ply] = keyed;
        }
    }
    return scores;
}

}  // namespace plyline::data

#include "match/inspector.h"

#include <algorithm>
#include <ranges>
#include <regex>

#include <fmt/ranges.h>

#include "chess/uci_move.h"
#include "core/collect.h"
#include "core/error.h"
#include "core/text.h"
#include "match/position_text.h"

namespace plyline::match {
namespace {

bool looks_like_move(std::string_view word) {
    const auto is_square = [&](size_t at) {
        return word[at] >= 'a' && word[at] <= 'h' && word[at + 1] >= '1' && word[at + 1] <= '8';
    };
    return (word.size() == 4 || word.size() == 5) && is_square(0) && is_square(2);
}

std::vector<std::string_view> pv_moves(const InfoLine& info) {
    std::vector<std::string_view> moves;
    std::string_view rest = info.pv;
    for (auto word = take_word(rest); looks_like_move(word); word = take_word(rest)) {
        moves.push_back(word);
    }
    return moves;
}

// These and the other complaints are worded as fishtest's worker expects them.
std::optional<std::string> fault_in_pv(chess::Game game, const InfoLine& info, bool checks_mates) {
    // By Ending. An engine need not know that the material is insufficient.
    constexpr std::array<std::string_view, 6> kEndings = {"", "checkmate",       "stalemate",
                                                          "", "fifty-move rule", "threefold repetition"};
    const std::vector<std::string_view> moves = pv_moves(info);
    for (const std::string_view text : moves) {
        if (const std::string_view ending = kEndings[static_cast<size_t>(named_ending(game))];
            !ending.empty()) {
            return fmt::format("PV continues after {} - move {}", ending, text);
        }
        const std::optional<chess::Move> move = parse_uci(game.position(), text);
        if (!move) {
            return fmt::format("Illegal PV move - move {}", text);
        }
        game.play(*move);
    }
    if (!checks_mates || moves.empty() || !info.is_exact || info.score->unit != Score::Unit::moves_to_mate) {
        return std::nullopt;
    }
    if (std::cmp_not_equal(moves.size(), info.score->plies_to_mate())) {
        return std::cmp_less(moves.size(), info.score->plies_to_mate()) ? "Incomplete mating PV -"
                                                                        : "Too long mating PV -";
    }
    if (game.ending() != chess::Ending::checkmate) {
        return "Mating PV does not end with checkmate -";
    }
    return std::nullopt;
}

std::vector<std::string> evidence_in(const chess::Game& game, bool is_chess960, std::string info) {
    const auto moves =
        map_to_vector(game.moves(), [&](chess::Move move) { return to_uci(move, is_chess960); });
    return {std::move(info), "Position; " + start_text(game.start(), is_chess960),
            fmt::format("Moves; {}", fmt::join(moves, " "))};
}

std::string detail_text(MoveDetail detail, const InfoLine& info, double time_left, double latency) {
    switch (detail) {
        case MoveDetail::timeleft:
            return fmt::format(", tl={:.3f}s", time_left);
        case MoveDetail::latency:
            return fmt::format(", latency={:.3f}s", latency);
        case MoveDetail::nodes:
            return fmt::format(", n={}", *info.nodes);
        case MoveDetail::seldepth:
            return fmt::format(", sd={}", info.seldepth);
        case MoveDetail::nps:
            return fmt::format(", nps={}", info.nps);
        case MoveDetail::hashfull:
            return fmt::format(", hashfull={}", info.hashfull);
        case MoveDetail::tbhits:
            return fmt::format(", tbhits={}", info.tbhits);
        case MoveDetail::pv:
            return fmt::format(", pv=\"{}\"", fmt::join(pv_moves(info), " "));
    }
    return "";
}

}  // namespace

struct Inspector::Patterns : std::vector<std::regex> {};

Inspector::Inspector(const MatchSettings& settings, MatchLog& log)
    : settings_(settings), log_(log), patterns_(std::make_unique<Patterns>()) {
    for (const std::string& pattern : settings.pgn.line_patterns) {
        try {
            patterns_->emplace_back(pattern);
        } catch (const std::regex_error& error) {
            throw UsageError("-pgnout match_line: {} is no regular expression: {}", quote(pattern),
                             error.what());
        }
    }
}

Inspector::~Inspector() = default;

bool Inspector::is_needed() const {
    return settings_.checks_pvs || settings_.log.shows_latency || !settings_.pgn.details.empty() ||
           !patterns_->empty();
}

Inspector::Findings Inspector::inspect(const chess::Game& game, bool is_chess960, const Player& mover,
                                       const SearchResult& search, double time_left) const {
    const auto complain = [&](std::string_view fault, std::string_view line) {
        log_.complain(fmt::format("{} from {}", fault, mover.name),
                      evidence_in(game, is_chess960, fmt::format("Info; {}", line)));
    };
    Findings findings{.score = search.summary.score()};
    SearchSummary summary;
    InfoLine scored;
    InfoLine last;  // Of the best line, even if it is only a bound.
    std::string_view last_line;
    int64_t reported_milliseconds = 0;
    for (const std::string& line : search.lines) {
        std::string_view fields = line;
        const InfoLine info = take_word(fields) == "info" ? parse_info(fields) : InfoLine();
        reported_milliseconds = info.milliseconds.value_or(reported_milliseconds);
        if (summary.add_info(info)) {
            scored = info;
            findings.line = line;
        }
        if (!info.score || !settings_.checks_pvs) {
            continue;
        }
        if (const auto fault = fault_in_pv(game, info, settings_.checks_mate_pvs)) {
            complain(*fault, line);
        }
        if (info.is_best_line) {
            last = info;
            last_line = line;
        }
    }
    if (settings_.checks_pvs && !scored.score && search.lines.size() > 1) {
        log_.complain("No info line available to extract score from engine " + mover.name);
    }
    if (const auto moves = pv_moves(last); last.is_exact && !moves.empty() && moves.front() != search.move) {
        complain("Bestmove does not match beginning of last PV - move " + search.move, last_line);
    }

    const double latency = search.seconds - static_cast<double>(reported_milliseconds) / 1000;
    if (settings_.log.shows_latency) {
        const std::string message =
            fmt::format("Engine {} latency: {:.0f}ms (elapsed: {:.0f}, reported: {})", mover.name,
                        1000 * latency, 1000 * search.seconds, reported_milliseconds);
        settings_.log.file.empty() ? log_.info(message) : log_.record(LogLevel::info, message);
    }
    scored.nodes = scored.nodes.value_or(summary.nodes());
    for (const MoveDetail detail : settings_.pgn.details) {
        findings.details += detail_text(detail, scored, time_left, latency);
    }
    findings.details += quoted_lines(search.lines);
    return findings;
}

std::string Inspector::quoted_lines(const std::vector<std::string>& lines) const {
    std::string text;
    for (const std::regex& pattern : *patterns_) {
        const auto latest_first = std::views::reverse(lines);
        const auto found = std::ranges::find_if(
            latest_first, [&](const std::string& line) { return std::regex_search(line, pattern); });
        if (found != latest_first.end()) {
            text += fmt::format(", line=\"{}\"", *found);
        }
    }
    return text;
}

void Inspector::compare(const chess::Game& game, bool is_chess960, const Player& earlier_mover,
                        const Findings& earlier, const Player& mover, const Findings& latest) const {
    const auto mate_of = [](const Findings& findings) {
        return findings.score && findings.score->unit == Score::Unit::moves_to_mate ? findings.score->value
                                                                                    : 0;
    };
    if (!settings_.checks_pvs || mate_of(earlier) * mate_of(latest) <= 0) {
        return;
    }
    const chess::Color waiting = game.position().side_to_move();
    log_.complain(fmt::format("Sign mismatch in mate scores {} and {} from {} ({}) and {} ({})",
                              mate_of(earlier), mate_of(latest), earlier_mover.name, color_name(waiting),
                              mover.name, color_name(opposite(waiting))),
                  evidence_in(game, is_chess960, fmt::format("Infos; {} ; {}", earlier.line, latest.line)));
}

}  // namespace plyline::match

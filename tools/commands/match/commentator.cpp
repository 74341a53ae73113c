#include "commands/match/commentator.h"

#include "core/text.h"
#include "match/local_time.h"
#include "match/peer_report.h"
#include "match/report.h"

namespace plyline::match {
namespace {

bool is_multiple(uint64_t count, uint64_t interval) {
    return interval > 0 && count % interval == 0;
}

}  // namespace

Commentator::Commentator(const MatchRequest& request, const Match& match, Log& log, MatchLog::Printer print)
    : request_(request),
      match_(match),
      board_(match.scoreboard()),
      layout_(request.match.layout),
      log_(log),
      print_(std::move(print)),
      outcomes_(board_.names().size()) {
    const OpeningSettings& openings = request.match.openings;
    if (layout_ != Layout::own && openings.is_shuffled && !openings.file.empty() && !request.is_quiet) {
        say("Indexing opening suite...\n");
    }
}

void Commentator::announce_start(const Fixture& fixture) const {
    if (layout_ != Layout::own && request_.has_stdout() && !request_.is_quiet) {
        print_(fmt::format("Started game {} of {} ({} vs {})\n", fixture.game + 1,
                           board_.schedule().games().value_or(0), board_.names()[fixture.white],
                           board_.names()[fixture.black]));
    }
}

bool Commentator::is_report_due(const Fixture& fixture) const {
    if (layout_ == Layout::fastchess && board_.has_pairs()) {
        return !board_.standing().half_played_pairs.contains(fixture.pair) &&
               is_multiple(fixture.pair + 1, request_.games_between_reports);
    }
    return is_multiple(board_.games(), request_.games_between_reports);
}

bool Commentator::shows_score() const {
    switch (layout_) {
        case Layout::fastchess:
            return false;
        case Layout::cutechess:
            return board_.names().size() == 2;
        case Layout::own:
        case Layout::fastchess_as_cutechess:
            break;
    }
    return is_multiple(board_.games(), request_.games_between_scores) ||
           board_.games() == board_.schedule().games();
}

void Commentator::announce_result(const GameRecord& record, std::string_view reason) {
    const Fixture fixture = board_.schedule().fixture(record.game);
    constexpr std::array kPrefixes = {"Loss: ", "", "Win: "};
    const size_t for_white = white_half_points(record.result);
    ++outcomes_[fixture.white][kPrefixes[for_white] + std::string(reason)];
    ++outcomes_[fixture.black][kPrefixes[2 - for_white] + std::string(reason)];
    if (request_.is_quiet) {
        return;
    }
    const std::string score = score_line(board_, fixture.pairing);
    if (request_.has_stdout()) {
        const std::optional<uint32_t> crc = match_.pgn_crc();
        print_(fmt::format(
            "{}{}\n{}", crc ? fmt::format("File {} has CRC32: {:#x}\n", request_.match.pgn.file, *crc) : "",
            finished_line(board_, record, reason), shows_score() ? score + '\n' : ""));
    } else {
        const std::optional<Sprt>& sprt = request_.match.sprt;
        const std::optional<uint64_t> total = board_.schedule().games();
        log_.progress(sprt ? fmt::format("{}, {}", score, llr_line(*sprt, board_.outcomes(0))) : score,
                      total ? std::optional(static_cast<double>(board_.games()) / static_cast<double>(*total))
                            : std::nullopt);
    }
    if (is_report_due(fixture)) {
        say(report());
        reported_games_ = board_.games();
    }
    if (is_multiple(board_.games(), request_.games_between_outcomes) &&
        board_.games() != board_.schedule().games()) {
        say(outcomes());
    }
}

std::string Commentator::report() const {
    return layout_ == Layout::own ? text_report(board_, request_.match.sprt)
                                  : peer_report(request_.match, match_.players(), board_);
}

std::string Commentator::outcomes() const {
    std::string text = "\n";
    for (size_t engine = 0; engine < outcomes_.size(); ++engine) {
        text += fmt::format("Player: {}\n", board_.names()[engine]);
        for (const auto& [outcome, games] : outcomes_[engine]) {
            text += fmt::format("   \"{}\": {}\n", outcome, games);
        }
    }
    return text;
}

std::string Commentator::peer_ending(bool is_finished) const {
    std::string text = reported_games_ == board_.games() ? "" : report();
    if (layout_ == Layout::cutechess) {
        return text + outcomes() + (is_finished ? "Finished match\n" : "");
    }
    const std::optional<Sprt>& sprt = request_.match.sprt;
    if (const SprtVerdict verdict = sprt ? sprt->verdict(board_.outcomes(0)) : SprtVerdict::undecided;
        verdict != SprtVerdict::undecided) {
        text =
            layout_ == Layout::fastchess
                ? report() + fmt::format("SPRT ([{:.2f}, {:.2f}]) completed - H{} was accepted\n", sprt->elo0,
                                         sprt->elo1, verdict == SprtVerdict::accepts_h1 ? 1 : 0)
                : score_line(board_, 0) + '\n' + report() + "Tournament finished\n";
    }
    text += layout_ == Layout::fastchess ? fastchess_forfeits(board_) : "";
    if (!is_finished) {
        text += request_.config_file.empty() ? "Tournament was interrupted.\n"
                                             : fmt::format(
                                                   "Tournament was interrupted. To resume the tournament, "
                                                   "run: {} -config file={}\n",
                                                   request_.program, request_.config_file);
    }
    return text + fmt::format("Finished match\nTotal Time: {} (hours:minutes:seconds)\n\n",
                              duration_text(static_cast<int64_t>(running_.seconds())));
}

void Commentator::print_results(bool is_finished) const {
    if (request_.wants_json) {
        print_(json_report(board_, request_.match.sprt, match_.seed()));
    } else if (request_.wants_tsv) {
        print_(tsv_report(board_, request_.match.sprt));
    } else if (layout_ != Layout::own) {
        say(peer_ending(is_finished));
    } else {
        say((request_.games_between_outcomes > 0 ? outcomes() : "") + report());
    }
}

void Commentator::say(const std::string& lines) const {
    if (request_.has_stdout()) {
        print_(lines);
        return;
    }
    for (const std::string_view line : split(trim(lines), '\n')) {
        log_.info("{}", line);
    }
}

}  // namespace plyline::match

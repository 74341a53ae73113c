#include "match/report.h"

#include <fmt/ranges.h>

#include "chess/pgn_writer.h"
#include "core/json_output.h"

namespace plyline::match {
namespace {

constexpr std::array<const char*, kFaultKinds> kFaultNames = {"time_forfeits", "illegal_moves", "crashes",
                                                              "hangs"};

std::string figure(std::optional<double> value, double scale = 1) {
    const std::string text = value ? fmt::format("{:.2f}", *value * scale) : "n/a";
    return text == "-0.00" ? "0.00" : text;
}

const char* model_name(const Sprt& sprt) {
    return Sprt::kModelNames[static_cast<size_t>(sprt.model)];
}

std::string pairing_text(const Scoreboard& board, size_t pairing) {
    const EloEstimate estimate = estimate_elo(board.outcomes(pairing));
    std::string text = score_line(board, pairing) + '\n';
    text += fmt::format("Elo: {} +/- {}, nElo: {} +/- {}\n", figure(estimate.elo), figure(estimate.elo_error),
                        figure(estimate.normalised_elo), figure(estimate.normalised_elo_error));
    text += fmt::format("LOS: {} %\n", figure(estimate.superiority, 100));
    if (board.has_pairs()) {
        text += fmt::format("Ptnml(0-2): [{}]\n", fmt::join(board.score(pairing).pairs, ", "));
    }
    if (const PairingScore& score = board.score(pairing); score.is_spoiled()) {
        text += fmt::format("No Elo: {} of {} games ended in a crash, a hang or an illegal move\n",
                            score.breakdowns, score.played());
    }
    return text;
}

std::string sprt_text(const Sprt& sprt, OutcomeCounts counts) {
    constexpr std::array kVerdicts = {"no verdict yet", "H0 was accepted", "H1 was accepted"};
    return fmt::format("{}\nSPRT ({}): {}\n", llr_line(sprt, counts), model_name(sprt),
                       kVerdicts[static_cast<size_t>(sprt.verdict(counts))]);
}

Json pairing_json(const Scoreboard& board, size_t pairing) {
    const auto [first, second] = board.schedule().pairings()[pairing];
    const PairingScore& score = board.score(pairing);
    const EloEstimate estimate = estimate_elo(board.outcomes(pairing));
    return {{"player", board.names()[first]},
            {"opponent", board.names()[second]},
            {"wins", score.wins()},
            {"losses", score.losses()},
            {"draws", score.draws()},
            {"pentanomial", board.has_pairs() ? Json(score.pairs) : Json()},
            {"score", json_or_null(estimate.score)},
            {"elo", json_or_null(estimate.elo)},
            {"elo_error", json_or_null(estimate.elo_error)},
            {"nelo", json_or_null(estimate.normalised_elo)},
            {"nelo_error", json_or_null(estimate.normalised_elo_error)},
            {"los", json_or_null(estimate.superiority)}};
}

const char* verdict_name(const Sprt& sprt, OutcomeCounts counts) {
    constexpr std::array kVerdicts = {"none", "H0", "H1"};
    return kVerdicts[static_cast<size_t>(sprt.verdict(counts))];
}

Json sprt_json(const Sprt& sprt, OutcomeCounts counts) {
    return {{"model", model_name(sprt)},
            {"elo0", sprt.elo0},
            {"elo1", sprt.elo1},
            {"llr", sprt.log_likelihood_ratio(counts)},
            {"lower_bound", sprt.lower_bound()},
            {"upper_bound", sprt.upper_bound()},
            {"verdict", verdict_name(sprt, counts)}};
}

}  // namespace

std::string finished_line(const Scoreboard& board, const GameRecord& record, std::string_view reason) {
    const Fixture fixture = board.schedule().fixture(record.game);
    return fmt::format("Finished game {} ({} vs {}): {} {{{}}}", record.game + 1,
                       board.names()[fixture.white], board.names()[fixture.black],
                       chess::result_text(record.result), reason);
}

std::string score_line(const Scoreboard& board, size_t pairing) {
    const auto [first, second] = board.schedule().pairings()[pairing];
    const PairingScore& score = board.score(pairing);
    return fmt::format("Score of {} vs {}: {} - {} - {}  [{:.3f}] {}", board.names()[first],
                       board.names()[second], score.wins(), score.losses(), score.draws(),
                       estimate_elo(score.games).score.value_or(0.5), score.played());
}

std::string llr_line(const Sprt& sprt, OutcomeCounts counts) {
    const double ratio = sprt.log_likelihood_ratio(counts);
    const double bound = ratio < 0 ? -sprt.lower_bound() : sprt.upper_bound();
    return fmt::format("LLR: {:.2f} ({:.1f}%) ({:.2f}, {:.2f}) [{:.2f}, {:.2f}]", ratio, 100 * ratio / bound,
                       sprt.lower_bound(), sprt.upper_bound(), sprt.elo0, sprt.elo1);
}

std::string text_report(const Scoreboard& board, const std::optional<Sprt>& sprt) {
    std::string text;
    for (size_t pairing = 0; pairing < board.schedule().pairings().size(); ++pairing) {
        text += pairing_text(board, pairing);
    }
    if (sprt) {
        text += sprt_text(*sprt, board.outcomes(0));
    }
    for (size_t engine = 0; engine < board.names().size(); ++engine) {
        if (const FaultCounts& faults = board.faults(engine); faults != FaultCounts{}) {
            text += fmt::format("Forfeits by {}: {} on time, {} illegal moves, {} crashes, {} hangs\n",
                                board.names()[engine], faults[0], faults[1], faults[2], faults[3]);
        }
    }
    if (board.repeated_games() > 0) {
        text += fmt::format(
            "Repeated games: {} of {} are identical to an earlier one; a repeat adds nothing to the Elo\n",
            board.repeated_games(), board.games());
    }
    return text;
}

std::string tsv_report(const Scoreboard& board, const std::optional<Sprt>& sprt) {
    std::string text;
    for (size_t pairing = 0; pairing < board.schedule().pairings().size(); ++pairing) {
        const auto [first, second] = board.schedule().pairings()[pairing];
        const PairingScore& score = board.score(pairing);
        const EloEstimate estimate = estimate_elo(board.outcomes(pairing));
        text += fmt::format("{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\n", board.names()[first], board.names()[second],
                            score.wins(), score.losses(), score.draws(), figure(estimate.elo),
                            figure(estimate.elo_error),
                            sprt ? verdict_name(*sprt, board.outcomes(pairing)) : "none");
    }
    return text;
}

std::string json_report(const Scoreboard& board, const std::optional<Sprt>& sprt, uint64_t seed) {
    Json report = {{"format_version", 1},
                   {"seed", seed},
                   {"games", board.games()},
                   {"repeated_games", board.repeated_games()}};
    for (size_t engine = 0; engine < board.names().size(); ++engine) {
        Json entry = {{"name", board.names()[engine]}};
        for (size_t fault = 0; fault < kFaultKinds; ++fault) {
            entry[kFaultNames[fault]] = board.faults(engine)[fault];
        }
        report["engines"].push_back(entry);
    }
    for (size_t pairing = 0; pairing < board.schedule().pairings().size(); ++pairing) {
        report["pairings"].push_back(pairing_json(board, pairing));
    }
    report["sprt"] = sprt ? sprt_json(*sprt, board.outcomes(0)) : Json();
    return json_line(report);
}

}  // namespace plyline::match

// A match's results as text, in the lines that scripts for cutechess and fastchess parse, and as JSON.
#pragma once

#include <optional>
#include <string>

#include "match/scoreboard.h"

namespace plyline::match {

// "Finished game 7 (A vs B): 1-0 {White mates}"
std::string finished_line(const Scoreboard& board, const GameRecord& record, std::string_view reason);

// "Score of A vs B: 12 - 10 - 28  [0.520] 50"
std::string score_line(const Scoreboard& board, size_t pairing);

// "LLR: 1.20 (40.8%) (-2.94, 2.94) [0.00, 5.00]"
std::string llr_line(const Sprt& sprt, OutcomeCounts counts);

std::string text_report(const Scoreboard& board, const std::optional<Sprt>& sprt);

// A line for each pairing: the two names, wins, losses, draws, Elo, its error and the verdict.
std::string tsv_report(const Scoreboard& board, const std::optional<Sprt>& sprt);

std::string json_report(const Scoreboard& board, const std::optional<Sprt>& sprt, uint64_t seed);

}  // namespace plyline::match

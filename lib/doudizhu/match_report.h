// The results of duplicate matches as a table, as JSON, and as games that a rating program reads.
#pragma once

#include <span>
#include <string>

#include "doudizhu/duplicate.h"

namespace plyline::doudizhu {

struct Pairing {
    std::string first;
    std::string second;
    MatchScore score;
};

std::string report_table(std::span<const Pairing> pairings, uint64_t deals);
std::string report_json(std::span<const Pairing> pairings, uint64_t deals, uint64_t seed);

// The deal's two games as PGN without moves. The landlord is White.
std::string deal_as_pgn(const Pairing& pairing, uint64_t deal, const DealOutcomes& outcomes);

}  // namespace plyline::doudizhu

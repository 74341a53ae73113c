// What makes two runs the same match, so that the second may continue the first.
#pragma once

#include <cstdint>
#include <deque>

#include "match/book.h"
#include "match/engine.h"
#include "match/settings.h"

namespace plyline::match {

// Version 1 has a shuffle of its own, and a new opening for every game of -noswap.
inline constexpr uint64_t kMatchVersion = 2;

struct MatchIdentity {
    uint64_t fingerprint = 0;
    uint64_t seed = 0;
    uint64_t version = kMatchVersion;

    bool operator==(const MatchIdentity&) const = default;
};

// Covers all that decides how a game goes, the players' signatures included, so that a new net under an old
// name starts a new match. Leaves out how many games are played, and how many at once.
uint64_t match_fingerprint(const MatchSettings& settings, const Book& book,
                           const std::deque<Player>& players);

// What the same match has in a file of plyline 0.1.0, whose games have no signatures.
uint64_t unsigned_match_fingerprint(const MatchSettings& settings, const Book& book,
                                    const std::deque<Player>& players);

}  // namespace plyline::match

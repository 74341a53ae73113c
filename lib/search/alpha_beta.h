// A small alpha-beta search: iterative deepening, a hash table, quiescence and the common prunings.
#pragma once

#include <memory>

#include "search/evaluator.h"
#include "search/searcher.h"

namespace plyline::search {

// Is told of each quiet position whose moves have been searched, and of its value in centipawns. Where the
// search has found only a bound, that is the value nearest to the static one that the bound allows.
using NodeListener = std::function<void(const chess::Position& position, int centipawns)>;

std::unique_ptr<Searcher> make_alpha_beta(std::unique_ptr<Evaluator> evaluator, size_t hash_bytes,
                                          NodeListener listener = {});

}  // namespace plyline::search

// A small alpha-beta search: iterative deepening, a hash table, quiescence and the common prunings.
#pragma once

#include <memory>

#include "search/evaluator.h"
#include "search/searcher.h"

namespace plyline::search {

std::unique_ptr<Searcher> make_alpha_beta(std::unique_ptr<Evaluator> evaluator, size_t hash_bytes);

}  // namespace plyline::search

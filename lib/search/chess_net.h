// The part of a net family that answers for chess positions and plays.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "chess/position.h"
#include "search/searcher.h"

namespace plyline::search {

struct Answer {
    std::string text;                                         // Fields with tabs between.
    std::vector<std::pair<std::string, std::string>> fields;  // By name, each as a JSON value.
};

class ChessNet {
public:
    virtual ~ChessNet() = default;

    // Its shape: "chess768:hidden=512".
    virtual std::string name() const = 0;

    // As the net's own engine computes it.
    virtual Answer answer(const chess::Position& position) = 0;

    // The result may outlive this.
    virtual std::unique_ptr<Searcher> make_searcher(size_t hash_bytes) const = 0;
};

}  // namespace plyline::search

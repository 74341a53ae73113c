// An evaluator that goes by the customary worth of the pieces alone.
#pragma once

#include "search/evaluator.h"

namespace plyline::search {

class MaterialEvaluator final : public Evaluator {
public:
    int32_t value(const chess::Position& position) override;
};

}  // namespace plyline::search

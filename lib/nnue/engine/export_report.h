// What quantising cost a net: clipped weights, overflow, and its error against the float net.
#pragma once

#include <span>
#include <vector>

#include "nnue/engine/plain_inference.h"
#include "nnue/engine/quantise.h"

namespace plyline::nnue {

// Both nets' answers for one position.
struct Comparison {
    PlainResult integer;
    double float_value;
};

std::vector<Comparison> compare_nets(const FloatNet& floats, const IntegerNet& integers,
                                     std::span<const chess::Position> positions);

// There must be at least one comparison.
train::ExportReport report_export(const QuantisedNet& quantised, std::span<const Comparison> comparisons);

}  // namespace plyline::nnue

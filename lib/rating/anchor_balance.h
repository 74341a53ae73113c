// The last stage of Ordo's default fit when several anchors are fixed.
#pragma once

#include "rating/problem.h"

namespace plyline::rating {

// Fixed anchors rarely score just what their ratings expect. This moves all other players by one amount, to
// where the sum over everyone of (points - expected points)^2 / games is least.
void balance_against_anchors(const Problem& problem, Estimate& estimate);

}  // namespace plyline::rating

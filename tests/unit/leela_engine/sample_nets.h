// Random Leela nets, positions of every kind, and a way to compare what two nets make of them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "leela/engine/reading.h"

namespace plyline::leela {

// Small, with every option of a shape among them, and widths on both sides of a panel's.
std::vector<std::string> sample_shapes();

// Unlike a new net, it has biases and batch norms that all differ.
FloatNet random_net(const std::string& net);

std::vector<search::Question> sample_questions();

struct Tolerances {
    double logit;
    double value;
    double plies;
};

void expect_same_answers(const FloatNet& net, const FloatNet& other, const Tolerances& within);

}  // namespace plyline::leela

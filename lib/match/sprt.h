// The generalised sequential probability ratio test, as fishtest and fastchess run it.
#pragma once

#include <array>

#include "match/elo.h"

namespace plyline::match {

enum class SprtVerdict { undecided, accepts_h0, accepts_h1 };

struct Sprt {
    // The last two need counts of single games. That of cutechess has its bounds in logistic Elo.
    enum class Model { normalized, logistic, bayesian, cutechess };
    static constexpr std::array kModelNames = {"normalized", "logistic", "bayesian", "cutechess"};

    // Much further from 0, the fit of the normalized model does not converge.
    static constexpr double kLargestElo = 200;

    double elo0 = 0;
    double elo1 = 0;
    double alpha = 0.05;
    double beta = 0.05;
    Model model = Model::normalized;

    double lower_bound() const;
    double upper_bound() const;
    double log_likelihood_ratio(OutcomeCounts counts) const;
    SprtVerdict verdict(OutcomeCounts counts) const;
};

}  // namespace plyline::match

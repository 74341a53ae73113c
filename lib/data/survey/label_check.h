// Finds scores and results that are for the wrong side, or unrelated, by setting them against each other and
// against the material on the board.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "data/entry.h"

namespace plyline::data {

// How often two signs, where neither is 0, were the same.
class SignAgreement {
public:
    struct Doubt {
        std::string mover;  // " with Black to move", or empty if it holds for both colours.
        double share = 0;
    };

    void add(chess::Color mover, int one, int other) {
        cases_[index_of(mover)] += one * other != 0 ? 1 : 0;
        agreements_[index_of(mover)] += one * other > 0 ? 1 : 0;
    }

    // If there are enough cases, and the share that agree is below `least` with either colour to move.
    std::optional<Doubt> doubt(double least) const;

private:
    std::array<uint64_t, 2> cases_ = {};
    std::array<uint64_t, 2> agreements_ = {};
};

// For one file, since its mistake would be lost among others.
class LabelCheck {
public:
    void add(const Entry& entry);

    // A sentence each. None for so few games that chance could explain it.
    std::vector<std::string> warnings(uint64_t games) const;

private:
    SignAgreement scores_and_results_;
    SignAgreement scores_and_material_;
    SignAgreement results_and_material_;
    bool has_scores_ = false;
    bool has_results_ = false;
};

}  // namespace plyline::data

// How a position's old score and its teacher's make the new one.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace plyline::datagen {

struct ScoreMix {
    // Scores beyond this stand for mates or tablebase wins, and no arithmetic applies to them.
    static constexpr int kLargestScore = 30000;

    double teacher_share = 1;
    double old_factor = 1;

    int16_t rescaled(int16_t old) const { return is_decided(old) ? old : rounded(old_factor * old); }

    int16_t blended(int16_t old, int16_t taught) const {
        if (teacher_share == 1 || is_decided(taught)) {
            return taught;
        }
        return is_decided(old) ? old
                               : rounded(teacher_share * taught + (1 - teacher_share) * old_factor * old);
    }

private:
    static bool is_decided(int score) { return std::abs(score) > kLargestScore; }
    static int16_t rounded(double score) {
        return static_cast<int16_t>(std::lround(std::clamp<double>(score, -kLargestScore, kLargestScore)));
    }
};

}  // namespace plyline::datagen

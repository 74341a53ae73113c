#include "tune/spsa.h"

#include <algorithm>
#include <cmath>

namespace plyline::tune {

Perturbation perturb(const Parameter& parameter, double value, const Schedule& schedule, uint64_t k, int sign,
                     double rounding) {
    const auto last = static_cast<double>(schedule.iterations);
    const auto now = static_cast<double>(k);
    const double stability = schedule.a_ratio * last;
    const double c =
        std::max(parameter.c_end * std::pow(last / now, schedule.gamma), parameter.is_integer ? 0.5 : 0.0);
    const double a = parameter.r_end * parameter.c_end * parameter.c_end *
                     std::pow((stability + last) / (stability + now), schedule.alpha);
    const auto playable = [&](double exact) {
        return std::clamp(parameter.is_integer ? std::floor(exact + rounding) : exact, parameter.min,
                          parameter.max);
    };
    return {.plus = playable(value + sign * c), .minus = playable(value - sign * c), .step = sign * a / c};
}

}  // namespace plyline::tune

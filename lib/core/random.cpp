#include "core/random.h"

#include <cmath>
#include <numbers>
#include <random>

namespace plyline {

double Random::normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
}

uint64_t unpredictable_number() {
    std::random_device device("/dev/urandom");
    return (static_cast<uint64_t>(device()) << 32) | device();
}

}  // namespace plyline

#include "data/convert/urn.h"

#include <gtest/gtest.h>

#include "core/random.h"

namespace plyline::data {
namespace {

TEST(Urn, DrawsWhatAListOfAllItsBallsWould) {
    Random random(5);
    for (size_t kinds = 1; kinds <= 40; ++kinds) {
        std::vector<uint64_t> counts;
        std::vector<size_t> balls;
        for (size_t kind = 0; kind < kinds; ++kind) {
            counts.push_back(random.below(6));
            balls.insert(balls.end(), counts.back(), kind);
        }
        for (Urn urn(counts); !balls.empty();) {
            const uint64_t place = random.below(balls.size());
            ASSERT_EQ(urn.take(place), balls[place]);
            balls.erase(balls.begin() + static_cast<ptrdiff_t>(place));
        }
    }
}

}  // namespace
}  // namespace plyline::data

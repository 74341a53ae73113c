#include "core/random.h"

#include <array>
#include <map>
#include <set>

#include <gtest/gtest.h>

namespace plyline {

TEST(Random, IsSplitMix64) {
    // The published sequence from a state of 0, which is what the key 0 gives.
    Random random(0);
    EXPECT_EQ(random.next(), 0xE220A8397B1DCDAFU);
    EXPECT_EQ(random.next(), 0x6E789E6AA1B965F4U);
    EXPECT_EQ(random.next(), 0x06C45D188009454FU);
}

TEST(Random, KeysDependOnEveryPartAndOnTheirOrder) {
    std::set<uint64_t> keys;
    for (uint64_t first = 0; first < 20; ++first) {
        keys.insert(random_key(first));
        for (uint64_t second = 0; second < 20; ++second) {
            keys.insert(random_key(first, second));
            for (uint64_t third = 0; third < 20; ++third) {
                keys.insert(random_key(first, second, third));
            }
        }
    }
    EXPECT_EQ(keys.size(), 20U + 400U + 8000U);
}

// The bounds below are about five standard errors wide.

TEST(Random, EveryOrderOfAShuffleIsEquallyLikely) {
    std::map<std::array<int, 3>, int> orders;
    for (uint64_t key = 0; key < 60'000; ++key) {
        std::array<int, 3> items = {0, 1, 2};
        Random(key).shuffle(std::span<int>(items));
        ++orders[items];
    }
    EXPECT_EQ(orders.size(), 6U);
    for (const auto& [order, count] : orders) {
        EXPECT_NEAR(count, 10'000, 450);
    }
}

TEST(Random, UniformAndNormalNumbersHaveTheirMoments) {
    constexpr int kDraws = 100'000;
    Random random(1);
    double uniform_sum = 0;
    double normal_sum = 0;
    double normal_squares = 0;
    for (int draw = 0; draw < kDraws; ++draw) {
        const double uniform = random.uniform();
        ASSERT_TRUE(uniform >= 0 && uniform < 1);
        uniform_sum += uniform;
        const double normal = random.normal();
        normal_sum += normal;
        normal_squares += normal * normal;
    }
    EXPECT_NEAR(uniform_sum / kDraws, 0.5, 0.005);
    EXPECT_NEAR(normal_sum / kDraws, 0, 0.016);
    EXPECT_NEAR(normal_squares / kDraws, 1, 0.023);
}

}  // namespace plyline

// Random numbers that depend on their key alone, and are the same with any compiler on any machine.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <utility>

namespace plyline {

// 2^64 over the golden ratio: the step of the SplitMix64 generator.
inline constexpr uint64_t kGoldenStep = 0x9E3779B97F4A7C15;

// SplitMix64's output function: a bijection in which every input bit affects every output bit.
constexpr uint64_t scramble(uint64_t value) {
    value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9;
    value = (value ^ (value >> 27)) * 0x94D049BB133111EB;
    return value ^ (value >> 31);
}

// One key from several, in order: random_key(seed, pass, record).
template <typename... Parts>
constexpr uint64_t random_key(uint64_t seed, Parts... parts) {
    uint64_t key = scramble(seed + kGoldenStep);
    ((key = scramble((key ^ static_cast<uint64_t>(parts)) + kGoldenStep)), ...);
    return key;
}

class Random {
public:
    explicit constexpr Random(uint64_t key) : state_(scramble(key)) {}

    constexpr uint64_t next() { return scramble(state_ += kGoldenStep); }

    // Uniform in 0 .. bound - 1, to within bound / 2^64.
    constexpr uint64_t below(uint64_t bound) {
        __extension__ using Wide = unsigned __int128;
        return static_cast<uint64_t>((static_cast<Wide>(next()) * bound) >> 64);
    }

    // Uniform in [0, 1).
    constexpr double uniform() { return static_cast<double>(next() >> 11) * 0x1p-53; }

    // Mean 0, deviation 1. Its last bits follow the C library's logarithm and cosine.
    double normal();

    template <typename Item>
    void shuffle(std::span<Item> items) {
        for (size_t left = items.size(); left > 1; --left) {
            std::swap(items[left - 1], items[below(left)]);
        }
    }

private:
    uint64_t state_;
};

// From the operating system, for a seed that the user did not give or a name that nobody can guess.
uint64_t unpredictable_number();

}  // namespace plyline

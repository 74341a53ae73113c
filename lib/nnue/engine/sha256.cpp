#include "nnue/engine/sha256.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include <fmt/ranges.h>

#include "core/bytes.h"

namespace plyline::nnue {
namespace {

constexpr size_t kShaBlockBytes = 64;
constexpr size_t kShaRounds = 64;

class Sha256 {
public:
    // The standard's constants are the first 32 fractional bits of the first primes' square and cube roots.
    Sha256() {
        const auto fraction = [](double root) {
            return static_cast<uint32_t>(std::ldexp(root - std::floor(root), 32));
        };
        std::vector<int> primes;
        for (int number = 2; primes.size() < kShaRounds; ++number) {
            if (std::ranges::none_of(primes, [&](int prime) { return number % prime == 0; })) {
                round_constants_[primes.size()] = fraction(std::cbrt(number));
                primes.push_back(number);
            }
        }
        for (size_t index = 0; index < state_.size(); ++index) {
            state_[index] = fraction(std::sqrt(primes[index]));
        }
    }

    void add_blocks(std::string_view text) {
        const std::span<const std::byte> bytes = std::as_bytes(std::span(text));
        for (size_t start = 0; start < bytes.size(); start += kShaBlockBytes) {
            compress(schedule_of(&bytes[start]));
        }
    }

    std::string digits() const { return fmt::format("{:08x}", fmt::join(state_, "")); }

private:
    using Schedule = std::array<uint32_t, kShaRounds>;

    static Schedule schedule_of(const std::byte* block) {
        Schedule words;
        for (size_t index = 0; index < 16; ++index) {
            words[index] = load_big<uint32_t>(block + index * sizeof(uint32_t));
        }
        for (size_t index = 16; index < kShaRounds; ++index) {
            const uint32_t early = words[index - 15];
            const uint32_t late = words[index - 2];
            words[index] = words[index - 16] + (std::rotr(early, 7) ^ std::rotr(early, 18) ^ (early >> 3)) +
                           words[index - 7] + (std::rotr(late, 17) ^ std::rotr(late, 19) ^ (late >> 10));
        }
        return words;
    }

    void compress(const Schedule& words) {
        std::array<uint32_t, 8> working = state_;
        for (size_t round = 0; round < kShaRounds; ++round) {
            const auto [a, b, c, d, e, f, g, h] = working;
            const uint32_t first = h + (std::rotr(e, 6) ^ std::rotr(e, 11) ^ std::rotr(e, 25)) +
                                   ((e & f) ^ (~e & g)) + round_constants_[round] + words[round];
            const uint32_t second =
                (std::rotr(a, 2) ^ std::rotr(a, 13) ^ std::rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
            working = {first + second, a, b, c, d + first, e, f, g};
        }
        for (size_t index = 0; index < state_.size(); ++index) {
            state_[index] += working[index];
        }
    }

    Schedule round_constants_ = {};
    std::array<uint32_t, 8> state_ = {};
};

}  // namespace

std::string sha256_digits(std::string_view bytes) {
    const size_t whole = bytes.size() / kShaBlockBytes * kShaBlockBytes;
    std::string tail = std::string(bytes.substr(whole)) + '\x80';
    tail.resize(round_up(tail.size() + sizeof(uint64_t), kShaBlockBytes));
    store_big<uint64_t>(std::as_writable_bytes(std::span(tail)).last(sizeof(uint64_t)).data(),
                        bytes.size() * 8);
    Sha256 hash;
    hash.add_blocks(bytes.substr(0, whole));
    hash.add_blocks(tail);
    return hash.digits();
}

}  // namespace plyline::nnue

#include "douzero/seat_progress.h"

#include <cmath>

namespace plyline::douzero {
namespace {

constexpr size_t kDigits = SeatCounts::kStoredValues / 2;
constexpr size_t kDigitBits = 16;
constexpr uint64_t kLargestDigit = 0xFFFF;

}  // namespace

void SeatCounts::store(std::span<float> values) const {
    for (size_t digit = 0; digit < kDigits; ++digit) {
        values[digit] = static_cast<float>(frames >> (digit * kDigitBits) & kLargestDigit);
        values[kDigits + digit] = static_cast<float>(optimiser_steps >> (digit * kDigitBits) & kLargestDigit);
    }
}

void SeatCounts::load(std::span<const float> values) {
    const auto count_at = [&](size_t first) {
        uint64_t count = 0;
        for (size_t digit = 0; digit < kDigits; ++digit) {
            const float value = std::fmin(std::fmax(values[first + digit], 0.0F), float{kLargestDigit});
            count |= static_cast<uint64_t>(value) << (digit * kDigitBits);
        }
        return count;
    };
    frames = count_at(0);
    optimiser_steps = count_at(kDigits);
}

std::array<train::Figure, SeatFigures::kCount> SeatFigures::names(doudizhu::Seat seat) {
    const std::string name(doudizhu::kSeatNames.at(seat));
    return {{{.name = name + "_loss"},
             {.name = name + "_return", .is_level = true, .is_headline = seat == doudizhu::kLandlord},
             {.name = name + "_frames", .is_level = true},
             {.name = name + "_speed", .is_level = true}}};
}

void SeatFigures::add_step(std::span<const Frame> frames) {
    Episodes ended;
    for (const Frame& frame : frames) {
        if (frame.ends_episode != 0) {
            ended.count += 1;
            ended.returns += frame.target;
        }
    }
    recent_[steps_++ % kRememberedSteps] = ended;
    frames_ += frames.size();
}

void SeatFigures::write(double loss, uint64_t frames, double seconds,
                        std::span<train::Figure> figures) const {
    Episodes all;
    for (const Episodes& ended : recent_) {
        all.count += ended.count;
        all.returns += ended.returns;
    }
    figures[0].value = loss;
    figures[1].value = all.returns / all.count;
    figures[2].value = static_cast<double>(frames);
    figures[3].value = static_cast<double>(frames_) / seconds;
}

}  // namespace plyline::douzero

#include "leela/engine/stored_tensor.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "core/bytes.h"
#include "core/error.h"

namespace plyline::leela {
namespace {

constexpr double kLinearSteps = 65535;

// IEEE's half has a sign, 5 bits of exponent and 10 of fraction. Moved into a float's places, its exponent
// is short by the difference of the two biases, for subnormal numbers too.
float float_of_half(uint32_t half) {
    constexpr uint32_t kSign = 0x8000;
    constexpr uint32_t kExponent = 0x7C00;
    if ((half & kExponent) == kExponent) {
        return std::numeric_limits<float>::infinity();
    }
    return std::bit_cast<float>((half & kSign) << 16 | (half & ~kSign) << 13) * 0x1p112F;
}

size_t value_bytes(const lc0::Tensor& message) {
    return message.encoding() == lc0::FLOAT32 ? sizeof(float) : sizeof(uint16_t);
}

float decode_value(const std::byte* bytes, lc0::Encoding encoding, float least, float most) {
    if (encoding == lc0::FLOAT32) {
        return load_little<float>(bytes);
    }
    const uint32_t code = load_little<uint16_t>(bytes);
    if (encoding == lc0::FLOAT16) {
        return float_of_half(code);
    }
    if (encoding == lc0::BFLOAT16) {
        return std::bit_cast<float>(code << 16);
    }
    // In float32 and in lc0's order, since a rule-50 count multiplies the last bit's worth by up to 99.
    const float share = static_cast<float>(code) / static_cast<float>(kLinearSteps);
    return least * (1 - share) + most * share;
}

using KernelTaps = std::array<double, 9>;

// Applies `change` to each row of the kernel, and then to each column.
void change_lines(KernelTaps& taps, std::array<double, 3> (*change)(double, double, double)) {
    for (size_t row = 0; row < taps.size(); row += 3) {
        std::ranges::copy(change(taps[row], taps[row + 1], taps[row + 2]), &taps[row]);
    }
    for (size_t column = 0; column < 3; ++column) {
        const std::array<double, 3> line = change(taps[column], taps[column + 3], taps[column + 6]);
        for (size_t row = 0; row < line.size(); ++row) {
            taps[3 * row + column] = line[row];
        }
    }
}

// What a line of taps adds up to at the board's near edge, within it, and at its far edge.
std::array<double, 3> sums_of_taps(double before, double middle, double after) {
    return {middle + after, before + middle + after, before + middle};
}

std::array<double, 3> taps_of_sums(double near_edge, double within, double far_edge) {
    return {within - near_edge, near_edge + far_edge - within, within - far_edge};
}

}  // namespace

void round_kernels_by_sums(std::span<float> values, std::span<const size_t> starts) {
    const std::ranges::minmax_result<float> range = std::ranges::minmax(values);
    const double step = (double{range.max} - range.min) / kLinearSteps;
    if (step == 0) {
        return;
    }
    for (const size_t start : starts) {
        KernelTaps codes;
        const std::span<float> kernel = values.subspan(start, codes.size());
        std::ranges::transform(kernel, codes.begin(),
                               [&](double value) { return (value - range.min) / step; });
        change_lines(codes, sums_of_taps);
        std::ranges::transform(codes, codes.begin(), [](double sum) { return std::round(sum); });
        change_lines(codes, taps_of_sums);
        std::ranges::transform(codes, kernel.begin(), [&](double code) {
            return static_cast<float>(range.min + step * std::clamp(code, 0.0, kLinearSteps));
        });
    }
}

lc0::Tensor encode_tensor(std::span<const float> values) {
    const auto [least, most] = std::ranges::minmax(values);
    const double steps_per_unit = most > least ? kLinearSteps / (double{most} - least) : 0;
    std::vector<uint16_t> codes(values.size());
    std::ranges::transform(values, codes.begin(), [&](double value) {
        return static_cast<uint16_t>(std::lround((value - least) * steps_per_unit));
    });
    lc0::Tensor message;
    message.set_least(least);
    message.set_most(most);
    message.set_values(as_text(std::as_bytes(std::span(codes))));
    return message;
}

size_t value_count(const lc0::Tensor& message) {
    return message.values().size() / value_bytes(message);
}

std::vector<float> decode_tensor(const lc0::Tensor& message) {
    const lc0::Encoding encoding = message.encoding();
    if (!lc0::Encoding_IsValid(encoding)) {
        throw Error("a tensor has the unknown encoding {}", fmt::underlying(encoding));
    }
    const std::span<const std::byte> bytes = std::as_bytes(std::span(message.values()));
    const size_t width = value_bytes(message);
    if (bytes.size() % width != 0) {
        throw Error("damaged: a tensor of {}-byte values has {} bytes", width, bytes.size());
    }
    const float least = message.least();
    const float most = message.most();
    std::vector<float> values(bytes.size() / width);
    for (size_t index = 0; index < values.size(); ++index) {
        values[index] = decode_value(&bytes[index * width], encoding, least, most);
        if (!std::isfinite(values[index])) {
            throw Error("a weight is infinite or not a number");
        }
    }
    return values;
}

}  // namespace plyline::leela

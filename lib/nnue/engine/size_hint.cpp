#include "nnue/engine/size_hint.h"

#include <array>
#include <memory>

#include "core/error.h"
#include "core/numbers.h"
#include "nnue/engine/listed_file.h"

namespace plyline::nnue {
namespace {

constexpr size_t kUsualWidthStep = 16;

// Changes the width to a multiple of `step` that gives the size, if there is one.
bool fit_width(Shape& shape, size_t step, uint64_t bytes) {
    const auto size_at = [&](size_t width) {
        shape.set_width(width);
        return unpadded_bytes(shape);
    };
    const size_t fixed = size_at(0);
    const size_t steps = bytes < fixed ? 0 : (bytes - fixed) / std::max<size_t>(size_at(step) - fixed, 1);
    size_at(steps * step);
    return steps > 0 && has_size_of(shape, bytes);
}

std::string describe_guess(const Shape& base, const Shape& guess) {
    const std::string options = fmt::format("hidden={},output-buckets={}", guess.width, guess.stacks);
    try {
        const Shape shape = parse_shape(base.name + "," + options);
        const size_t buckets = guess.features->buckets;
        return fmt::format("{}{}", shape.name,
                           buckets == base.features->buckets
                               ? ""
                               : fmt::format(", but with {}", format_count(buckets, "king bucket")));
    } catch (const UsageError&) {
        return "";
    }
}

std::string guess_with(const Shape& base, size_t king_buckets, size_t stacks, size_t width_step,
                       uint64_t bytes) {
    const auto features = std::make_shared<FeatureSet>(*base.features);
    features->buckets = king_buckets;
    Shape guess = base;
    guess.features = features;
    guess.stacks = stacks;
    return fit_width(guess, width_step, bytes) ? describe_guess(base, guess) : "";
}

// Among so many shapes, some odd width would often fit by chance, so only the usual ones are tried.
std::string guess_buckets(const Shape& base, uint64_t bytes) {
    constexpr size_t kMostKingBuckets = 32;
    for (size_t tried = 0; tried <= kMostKingBuckets; ++tried) {
        const size_t king_buckets = tried == 0 ? base.features->buckets : tried;
        for (const size_t stacks : std::array<size_t, 7>{base.stacks, 1, 8, 2, 4, 16, 32}) {
            if (std::string hint = guess_with(base, king_buckets, stacks, kUsualWidthStep, bytes);
                !hint.empty()) {
                return hint;
            }
        }
    }
    return "";
}

std::string guess_net(uint64_t bytes, const std::optional<Shape>& stated) {
    const Shape simplest = parse_shape("chess768");
    const Shape& first = stated ? *stated : simplest;
    for (const Shape& base : {first, simplest, parse_shape("chess768:activation=pairwise,layers=16/32")}) {
        if (std::string hint = guess_buckets(base, bytes); !hint.empty()) {
            return hint;
        }
    }
    return guess_with(first, first.features->buckets, first.stacks, first.width / first.activated_width(),
                      bytes);
}

}  // namespace

uint64_t count_bytes_left(ByteReader& bytes) {
    std::vector<std::byte> buffer(size_t{1} << 16);
    uint64_t total = 0;
    while (const size_t count = bytes.read_some(buffer)) {
        total += count;
    }
    return total;
}

std::string size_hint(uint64_t bytes, const std::optional<Shape>& stated, std::string_view net_flag) {
    if (stated && !stated->file_layout().is_bullets) {
        Shape guess = *stated;
        return fit_width(guess, kUsualWidthStep, bytes)
                   ? fmt::format("; its size fits hidden={}", guess.width)
                   : "";
    }
    const std::string guess = guess_net(bytes, stated);
    return guess.empty() ? "" : fmt::format("; its size fits {} {}", net_flag, guess);
}

}  // namespace plyline::nnue

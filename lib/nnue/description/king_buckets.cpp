#include "nnue/description/king_buckets.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/numbers.h"
#include "core/ranged_number.h"
#include "core/text.h"

namespace plyline::nnue {
namespace {

constexpr std::string_view kTableKey = "king-buckets";
constexpr size_t kWholeTable = 64;
constexpr size_t kHalfTable = 32;

using BucketTable = std::vector<uint8_t>;

// Empty for none.
BucketTable read_table(train::ShapeOptions& options) {
    BucketTable table;
    const std::vector<std::string> words = options.list(kTableKey).value_or(std::vector<std::string>{"0"});
    if (words == std::vector<std::string>{"0"}) {
        return table;
    }
    for (const std::string& word : words) {
        const std::optional<int64_t> bucket = parse_in_range<int64_t>(word, 0, kWholeTable - 1);
        if (!bucket) {
            options.refuse(kTableKey, fmt::format("has {} as entry {}, not a number from 0 to 63",
                                                  quote(word), table.size() + 1));
        }
        table.push_back(static_cast<uint8_t>(*bucket));
    }
    if (table.size() != kWholeTable && table.size() != kHalfTable) {
        options.refuse(kTableKey,
                       fmt::format("has {} entries; a table has one for each square from a1, 64 in "
                                   "all, or 32 for files a to d of a mirrored board",
                                   table.size()));
    }
    return table;
}

std::optional<Mirror> read_mirror(train::ShapeOptions& options) {
    const std::optional<std::string> typed = options.text("mirror");
    if (!typed) {
        return std::nullopt;
    }
    if (*typed == "e-h") {
        return Mirror::e_to_h;
    }
    const std::optional<bool> is_mirrored = *typed == "a-d" ? true : parse_boolean(*typed);
    if (!is_mirrored) {
        options.refuse_value("mirror", *typed, "0, 1, a-d or e-h");
    }
    return *is_mirrored ? Mirror::a_to_d : Mirror::none;
}

// Engines that mirror often keep all 64 entries: the same on both wings, or on one wing raised by the number
// of buckets to mark the mirroring. Returns files a to d of such a table, without that mark.
std::optional<BucketTable> fold_table(const BucketTable& whole) {
    BucketTable half;
    std::vector<int> differences;
    for (size_t square = 0; square < kWholeTable; ++square) {
        if (square % 8 < 4) {
            half.push_back(std::min(whole[square], whole[square ^ kFlipFiles]));
            differences.push_back(whole[square] - whole[square ^ kFlipFiles]);
        }
    }
    const int difference = differences.front();
    const bool is_folded = std::ranges::count(differences, difference) == std::ssize(differences) &&
                           (difference == 0 || std::abs(difference) == std::ranges::max(half) + 1);
    return is_folded ? std::optional(half) : std::nullopt;
}

// Leaves a table of 32 entries exactly if the board is mirrored.
Mirror settle_mirror(const train::ShapeOptions& options, std::optional<Mirror> stated, BucketTable& table) {
    if (table.size() == kHalfTable) {
        if (stated == Mirror::none) {
            options.refuse(kTableKey, "has 32 entries, which needs mirror=1");
        }
        return stated.value_or(Mirror::a_to_d);
    }
    if (table.empty() || stated == Mirror::none) {
        return stated.value_or(Mirror::none);
    }
    const std::optional<BucketTable> half = fold_table(table);
    if (half && !stated) {
        options.refuse(kTableKey,
                       "is alike on both wings; say mirror=1 if your engine mirrors the board, "
                       "or else mirror=0");
    }
    if (!half && stated) {
        options.refuse(kTableKey, "differs between the wings, so the board cannot be mirrored");
    }
    table = half.value_or(table);
    return stated.value_or(Mirror::none);
}

}  // namespace

KingBuckets read_king_buckets(train::ShapeOptions& options) {
    constexpr std::array<std::string_view, 3> kMirrorSpellings = {"0", "1", "e-h"};
    BucketTable table = read_table(options);
    KingBuckets buckets = {.mirror = settle_mirror(options, read_mirror(options), table)};
    for (size_t square = 0; !table.empty() && square < kWholeTable; ++square) {
        const size_t in_half = square / 8 * 4 + std::min(square % 8, 7 - square % 8);
        buckets.of_square[square] = table[table.size() == kHalfTable ? in_half : square];
    }
    if (buckets.count() > 1) {
        options.spell(kTableKey, fmt::format("{}", fmt::join(table, "/")));
    }
    if (buckets.count() > 1 || buckets.mirror != Mirror::none) {
        options.spell("mirror", kMirrorSpellings[static_cast<size_t>(buckets.mirror)]);
    }
    return buckets;
}

}  // namespace plyline::nnue

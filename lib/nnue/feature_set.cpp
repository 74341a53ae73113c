#include "nnue/feature_set.h"

#include <string>
#include <vector>

#include <fmt/ranges.h>

#include "core/error.h"
#include "core/text.h"

namespace plyline::nnue {
namespace {

// In the order of FeatureKind.
constexpr std::array<FeatureSet, 3> kFeatureSets = {{
    {FeatureKind::half_kp, "HalfKP", 64, 641, 704, false, 0x5D69D5B8},
    {FeatureKind::half_ka_v2_hm, "HalfKAv2_hm", 32, 704, 768, true, 0x7F234CB8},
    {FeatureKind::chess768, "Chess768", 1, 768, 0, true, 0},
}};

// A row for each king square, added once for every piece, and then one for each piece on each square.
std::array<uint16_t, 2> half_kp_factors(size_t king_square, size_t row_in_bucket) {
    if (row_in_bucket == 0) {
        return {kNoFactor, kNoFactor};  // No position uses a bucket's first row.
    }
    return {static_cast<uint16_t>(64 + row_in_bucket - 1), static_cast<uint16_t>(king_square)};
}

// A row for each piece on each square. The kings share the last real plane but have a factor plane each.
std::array<uint16_t, 2> half_ka_factors(size_t bucket, size_t row_in_bucket) {
    constexpr size_t kKingPlaneStart = 640;
    const size_t own_king_square = 8 * (7 - bucket / 4) + 7 - bucket % 4;
    const bool is_enemy_king = row_in_bucket >= kKingPlaneStart && row_in_bucket % 64 != own_king_square;
    return {static_cast<uint16_t>(row_in_bucket + (is_enemy_king ? 64 : 0)), kNoFactor};
}

}  // namespace

std::span<const FeatureSet> all_feature_sets() {
    return kFeatureSets;
}

const FeatureSet& feature_set(FeatureKind kind) {
    return kFeatureSets[static_cast<size_t>(kind)];
}

const FeatureSet& find_feature_set(std::string_view name) {
    const std::string wanted = to_lower(name.ends_with('^') ? name.substr(0, name.size() - 1) : name);
    std::vector<std::string_view> names;
    for (const FeatureSet& features : kFeatureSets) {
        if (to_lower(features.name) == wanted) {
            return features;
        }
        names.push_back(features.name);
    }
    throw UsageError("unknown feature set {}; there are {}", quote(name), fmt::join(names, ", "));
}

std::array<uint16_t, 2> factors_of(const FeatureSet& features, size_t row) {
    const size_t bucket = row / features.bucket_rows;
    const size_t row_in_bucket = row % features.bucket_rows;
    switch (features.kind) {
        case FeatureKind::half_kp:
            return half_kp_factors(bucket, row_in_bucket);
        case FeatureKind::half_ka_v2_hm:
            return half_ka_factors(bucket, row_in_bucket);
        case FeatureKind::chess768:
            break;
    }
    return {kNoFactor, kNoFactor};
}

}  // namespace plyline::nnue

// The geometry of each feature set: its rows, their king buckets, and the factors that rows share in
// training.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace plyline::nnue {

enum class FeatureKind { half_kp, half_ka_v2_hm, chess768 };

struct FeatureSet {
    FeatureKind kind;
    std::string_view name;
    // All the features of one perspective lie in one bucket, a range of consecutive rows.
    size_t buckets;
    size_t bucket_rows;
    size_t factor_rows;  // 0 if the set cannot be factorised.
    bool includes_kings;
    uint32_t hash;  // Stockfish's, where it has one.

    size_t rows() const { return buckets * bucket_rows; }
    size_t active_count(size_t pieces) const { return includes_kings ? pieces : pieces - 2; }
};

std::span<const FeatureSet> all_feature_sets();
const FeatureSet& feature_set(FeatureKind kind);

// By name in any case, with or without nnue-pytorch's "^" for factorised. Throws UsageError.
const FeatureSet& find_feature_set(std::string_view name);

// In a factorised net, a row's effective weights are its own plus those of up to two factor rows.
inline constexpr uint16_t kNoFactor = 0xFFFF;
std::array<uint16_t, 2> factors_of(const FeatureSet& features, size_t row);

}  // namespace plyline::nnue

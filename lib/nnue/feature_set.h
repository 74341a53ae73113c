// The geometry of a net's inputs: rows for pieces on squares, in king buckets; the factors that those rows
// share in training; and rows for relations between two pieces, which have no buckets.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace plyline::nnue {

enum class FeatureKind { half_kp, half_ka_v2_hm, chess768 };

// Which attacks and defences count: Stockfish 18's choice, or the narrower one that followed it.
enum class Threats { none, sf18, sf_dev };

// The files onto which a perspective's board is mirrored so that its king stands there.
enum class Mirror { none, a_to_d, e_to_h };

struct KingBuckets {
    std::array<uint8_t, 64> of_square = {};  // By the king's square as its own side sees it, a1 first.
    Mirror mirror = Mirror::none;            // With a mirror, the table is symmetric.

    size_t count() const;
    bool operator==(const KingBuckets&) const = default;
};

struct FeatureSet {
    FeatureKind kind = FeatureKind::chess768;
    std::string name;  // Sets that number any row differently have different names.
    // All the piece rows of one perspective lie in one bucket, a range of consecutive rows.
    size_t buckets = 1;
    size_t bucket_rows = 0;
    size_t factor_rows = 0;  // 0 if the set cannot be factorised.
    bool includes_kings = true;
    uint32_t hash = 0;         // Stockfish's, of the whole set, where it has one.
    KingBuckets king_buckets;  // Of chess768.

    // Relations are numbered from 0, threats first, and have weights of their own.
    Threats threats = Threats::none;
    bool has_pawn_pairs = false;

    size_t rows() const { return buckets * bucket_rows; }
    size_t active_count(size_t pieces) const { return includes_kings ? pieces : pieces - 2; }

    size_t threat_rows() const;
    size_t pawn_pair_rows() const;
    size_t relation_rows() const { return threat_rows() + pawn_pair_rows(); }
    bool has_relations() const { return threats != Threats::none || has_pawn_pairs; }
};

// Without relations, and for chess768 without king buckets.
const FeatureSet& feature_set(FeatureKind kind);

FeatureSet bucketed_chess768(const KingBuckets& buckets);
FeatureSet with_relations(FeatureSet pieces, Threats threats, bool has_pawn_pairs);

// Those that need no table of the user's.
std::span<const FeatureSet> all_feature_sets();

// By name in any case, with or without nnue-pytorch's "^" for factorised. Throws UsageError.
const FeatureSet& find_feature_set(std::string_view name);

// In a factorised net, a piece row's effective weights are its own plus those of up to two factor rows.
inline constexpr uint16_t kNoFactor = 0xFFFF;
std::array<uint16_t, 2> factors_of(const FeatureSet& features, size_t row);

}  // namespace plyline::nnue

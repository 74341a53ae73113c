// A net's inputs as a list of blocks. The first has rows for pieces on squares, in king buckets, and factors
// that those share in training. The others, the relations, have no buckets.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "nnue/model/input_blocks.h"

namespace plyline::nnue {

inline constexpr size_t kMostPieces = 32;
inline constexpr size_t kPerspectives = 2;

enum class FeatureKind { half_kp, half_ka_v2_hm, chess768 };

// The files onto which a perspective's board is mirrored so that its king stands there.
enum class Mirror { none, a_to_d, e_to_h };

struct KingBuckets {
    std::array<uint8_t, 64> of_square = {};  // By the king's square as its own side sees it, a1 first.
    Mirror mirror = Mirror::none;            // With a mirror, the table is symmetric.

    size_t count() const;
    bool operator==(const KingBuckets&) const = default;
};

// How a set departs from the usual rows of its kind.
struct PieceVariant {
    bool merges_kings = false;      // Both have the own king's plane, so a bucket has 704 rows.
    bool alternates_sides = false;  // The planes are the own pawns, the enemy's, the own knights...
    bool starts_at_a8 = false;
    // Each king bucket is two, the second for positions in which the opponent has a queen.
    bool has_queen_buckets = false;
    bool reports_queens = false;  // In a position's Material, for the output buckets.

    bool operator==(const PieceVariant&) const = default;
};

// All that an output bucket can depend on: the number of pieces, kings included, and perhaps who has a queen.
using Material = uint8_t;
inline constexpr Material kPieceCountBits = 63;
inline constexpr Material kOtherHasQueen = 64;
inline constexpr Material kMoverHasQueen = 128;
inline constexpr size_t kMaterials = 256;

constexpr Material queen_marks(bool mover_has_queen, bool other_has_queen) {
    return static_cast<Material>((mover_has_queen ? kMoverHasQueen : 0) |
                                 (other_has_queen ? kOtherHasQueen : 0));
}

inline bool has_queen(const chess::Position& position, chess::Color color) {
    return (position.pieces(chess::PieceType::queen) & position.pieces(color)) != 0;
}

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
    PieceVariant variant;

    // The further blocks of inputs. Their rows are numbered from 0 in this order, and have weights of their
    // own.
    std::vector<InputBlock> relations;

    size_t rows() const { return buckets * bucket_rows; }
    size_t active_count(size_t pieces) const { return includes_kings ? pieces : pieces - 2; }

    size_t relation_rows() const;
    bool has_relations() const { return !relations.empty(); }
    const InputBlock* find_block(BlockKind block_kind) const;  // Null if it has none.
    size_t first_row_of(const InputBlock& block) const;        // One of its own.
    bool has_threats(const ThreatTable& table) const;
    size_t threat_rows() const;
    bool needs_clock() const { return find_block(BlockKind::clock) != nullptr; }

    Material material_of(const chess::Position& position) const {
        const chess::Color mover = position.side_to_move();
        return static_cast<Material>(
            chess::count(position.occupied()) |
            (variant.reports_queens
                 ? queen_marks(has_queen(position, mover), has_queen(position, opposite(mover)))
                 : 0));
    }
    // Above kMostPieces for a material that the set does not report.
    unsigned pieces_in(Material material) const {
        return variant.reports_queens ? material & kPieceCountBits : material;
    }
};

// Without relations, and for chess768 without king buckets.
const FeatureSet& feature_set(FeatureKind kind);

FeatureSet bucketed_chess768(const KingBuckets& buckets);
FeatureSet with_variant(FeatureSet pieces, const PieceVariant& variant);
FeatureSet with_relations(FeatureSet pieces, std::vector<InputBlock> blocks);

// Block by block.
std::vector<uint32_t> active_relations(const FeatureSet& features, const chess::Position& position,
                                       chess::Color perspective);

// Those that need no table of the user's.
std::span<const FeatureSet> all_feature_sets();

// By name in any case, with or without nnue-pytorch's "^" for factorised. Throws UsageError.
const FeatureSet& find_feature_set(std::string_view name);

// In a factorised net, a piece row's effective weights are its own plus those of up to two factor rows.
inline constexpr uint16_t kNoFactor = 0xFFFF;
std::array<uint16_t, 2> factors_of(const FeatureSet& features, size_t row);

}  // namespace plyline::nnue

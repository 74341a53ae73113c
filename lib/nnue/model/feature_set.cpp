#include "nnue/model/feature_set.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>
#include <vector>

#include <fmt/ranges.h>

#include "core/checksum.h"
#include "core/error.h"
#include "core/text.h"

namespace plyline::nnue {
namespace {

constexpr size_t kPiecesOnSquares = 768;
constexpr size_t kMergedRows = 704;

// In the order of FeatureKind, and then Stockfish's sets with relations.
std::vector<FeatureSet> make_feature_sets() {
    const FeatureSet half_ka = {FeatureKind::half_ka_v2_hm, "HalfKAv2_hm", 32, 704, 768, true, 0x7F234CB8};
    return {{FeatureKind::half_kp, "HalfKP", 64, 641, 704, false, 0x5D69D5B8},
            half_ka,
            {FeatureKind::chess768, "Chess768", 1, kPiecesOnSquares},
            with_relations(half_ka, {threat_block(kThreatsOf18)}),
            with_relations(half_ka, {threat_block(kThreatsOf19), pawn_pair_block()})};
}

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

// As for HalfKAv2_hm: the own king is the one on a square of the bucket itself.
std::array<uint16_t, 2> chess768_factors(const FeatureSet& features, size_t bucket, size_t row_in_bucket) {
    const PieceVariant& variant = features.variant;
    const KingBuckets& buckets = features.king_buckets;
    const size_t square = row_in_bucket % 64 ^ (variant.starts_at_a8 ? kFlipRanks : 0);
    const bool is_own_king = buckets.of_square[square] == bucket &&
                             buckets.mirror != (square % 8 < 4 ? Mirror::e_to_h : Mirror::a_to_d);
    const size_t king_plane = variant.alternates_sides ? 10 : 5;
    const bool is_enemy_king = variant.merges_kings && row_in_bucket / 64 == king_plane && !is_own_king;
    return {static_cast<uint16_t>(is_enemy_king ? kMergedRows + row_in_bucket % 64 : row_in_bucket),
            kNoFactor};
}

}  // namespace

size_t KingBuckets::count() const {
    return size_t{std::ranges::max(of_square)} + 1;
}

size_t FeatureSet::relation_rows() const {
    return std::transform_reduce(relations.begin(), relations.end(), size_t{0}, std::plus(),
                                 std::mem_fn(&InputBlock::rows));
}

const InputBlock* FeatureSet::find_block(BlockKind block_kind) const {
    const auto block = std::ranges::find(relations, block_kind, &InputBlock::kind);
    return block == relations.end() ? nullptr : &*block;
}

size_t FeatureSet::first_row_of(const InputBlock& block) const {
    return std::transform_reduce(relations.data(), &block, size_t{0}, std::plus(),
                                 std::mem_fn(&InputBlock::rows));
}

bool FeatureSet::has_threats(const ThreatTable& table) const {
    const InputBlock* block = find_block(BlockKind::threats);
    return block != nullptr && block->threats->table == table;
}

size_t FeatureSet::threat_rows() const {
    const InputBlock* block = find_block(BlockKind::threats);
    return block ? block->rows : 0;
}

std::span<const FeatureSet> all_feature_sets() {
    static const std::vector<FeatureSet> sets = make_feature_sets();
    return sets;
}

const FeatureSet& feature_set(FeatureKind kind) {
    return all_feature_sets()[static_cast<size_t>(kind)];
}

FeatureSet bucketed_chess768(const KingBuckets& buckets) {
    constexpr std::array<std::string_view, 3> kMirrorSuffixes = {"", "_hm", "_hm_eh"};
    FeatureSet features = feature_set(FeatureKind::chess768);
    features.king_buckets = buckets;
    features.buckets = buckets.count();
    features.name += kMirrorSuffixes[static_cast<size_t>(buckets.mirror)];
    if (features.buckets > 1) {
        features.factor_rows = kPiecesOnSquares;
        features.name += fmt::format("_{}x{:016x}", features.buckets,
                                     checksum(fmt::format("{}", fmt::join(buckets.of_square, " "))));
    }
    return features;
}

FeatureSet with_variant(FeatureSet pieces, const PieceVariant& variant) {
    constexpr uint32_t kHashOfK32Q2 = 0x32B5E284;
    pieces.variant = variant;
    for (const auto& [is_on, suffix] : {std::pair{variant.merges_kings, "_mk"},
                                        {variant.alternates_sides, "_alt"},
                                        {variant.starts_at_a8, "_a8"},
                                        {variant.has_queen_buckets, "_q2"},
                                        {variant.reports_queens, "_queens"}}) {
        pieces.name += is_on ? suffix : "";
    }
    if (variant.merges_kings) {
        pieces.bucket_rows = kMergedRows;
    }
    if (variant.has_queen_buckets) {
        pieces.buckets *= 2;
        pieces.factor_rows = std::max(pieces.factor_rows, pieces.includes_kings ? kPiecesOnSquares : 0);
        pieces.hash = pieces.kind == FeatureKind::half_ka_v2_hm ? kHashOfK32Q2 : 0;
    }
    return pieces;
}

FeatureSet with_relations(FeatureSet pieces, std::vector<InputBlock> blocks) {
    std::string prefix;
    uint32_t hash = 0;
    for (const InputBlock& block : blocks) {
        prefix += fmt::format("{}+", block.name);
        hash = std::rotl(hash, 1) ^ block.hash;
    }
    pieces.name = prefix + pieces.name;
    pieces.relations = std::move(blocks);
    // Stockfish 18 lets its threats' hash stand for the whole.
    pieces.hash = pieces.has_threats(kThreatsOf18) ? pieces.find_block(BlockKind::threats)->hash
                                                   : std::rotl(hash, 1) ^ pieces.hash;
    return pieces;
}

std::vector<uint32_t> active_relations(const FeatureSet& features, const chess::Position& position,
                                       chess::Color perspective) {
    std::vector<uint32_t> rows;
    uint32_t first_row = 0;
    for (const InputBlock& block : features.relations) {
        block.list_rows(position, perspective, first_row, rows);
        first_row += block.rows;
    }
    return rows;
}

const FeatureSet& find_feature_set(std::string_view name) {
    const std::string wanted = to_lower(name.ends_with('^') ? name.substr(0, name.size() - 1) : name);
    std::vector<std::string_view> names;
    for (const FeatureSet& features : all_feature_sets()) {
        if (to_lower(features.name) == wanted) {
            return features;
        }
        names.push_back(features.name);
    }
    throw UsageError("unknown feature set {}; there are {}", quote(name), fmt::join(names, ", "));
}

std::array<uint16_t, 2> factors_of(const FeatureSet& features, size_t row) {
    const size_t bucket = row / features.bucket_rows / (features.variant.has_queen_buckets ? 2 : 1);
    const size_t row_in_bucket = row % features.bucket_rows;
    switch (features.kind) {
        case FeatureKind::half_kp:
            return half_kp_factors(bucket, row_in_bucket);
        case FeatureKind::half_ka_v2_hm:
            return half_ka_factors(bucket, row_in_bucket);
        case FeatureKind::chess768:
            break;
    }
    return features.factor_rows > 0 ? chess768_factors(features, bucket, row_in_bucket)
                                    : std::array{kNoFactor, kNoFactor};
}

}  // namespace plyline::nnue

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

// In the order of FeatureKind, and then Stockfish's sets with relations.
std::vector<FeatureSet> make_feature_sets() {
    const FeatureSet half_ka = {FeatureKind::half_ka_v2_hm, "HalfKAv2_hm", 32, 704, 768, true, 0x7F234CB8};
    return {{FeatureKind::half_kp, "HalfKP", 64, 641, 704, false, 0x5D69D5B8},
            half_ka,
            {FeatureKind::chess768, "Chess768", 1, kPiecesOnSquares},
            with_relations(half_ka, {&kThreats18}),
            with_relations(half_ka, {&kThreats, &kPawnPairs})};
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

}  // namespace

size_t KingBuckets::count() const {
    return size_t{std::ranges::max(of_square)} + 1;
}

size_t FeatureSet::relation_rows() const {
    return std::transform_reduce(relations.begin(), relations.end(), size_t{0}, std::plus(),
                                 std::mem_fn(&InputBlock::rows));
}

Threats FeatureSet::threats() const {
    return relations.empty() ? Threats::none : std::ranges::max(relations, {}, &InputBlock::threats)->threats;
}

size_t FeatureSet::threat_rows() const {
    return threats() == Threats::none ? 0 : std::ranges::max(relations, {}, &InputBlock::threats)->rows;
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

FeatureSet with_relations(FeatureSet pieces, std::vector<const InputBlock*> blocks) {
    std::string prefix;
    uint32_t hash = 0;
    for (const InputBlock* block : blocks) {
        prefix += fmt::format("{}+", block->name);
        hash = std::rotl(hash, 1) ^ block->hash;
    }
    pieces.name = prefix + pieces.name;
    pieces.relations = std::move(blocks);
    // Stockfish 18 lets its threats' hash stand for the whole.
    pieces.hash = pieces.threats() == Threats::sf18 ? kThreats18.hash : std::rotl(hash, 1) ^ pieces.hash;
    return pieces;
}

std::vector<uint32_t> active_relations(const FeatureSet& features, const chess::Position& position,
                                       chess::Color perspective) {
    std::vector<uint32_t> rows;
    uint32_t first_row = 0;
    for (const InputBlock* block : features.relations) {
        block->list_rows(position, perspective, first_row, rows);
        first_row += block->rows;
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
    return {features.factor_rows > 0 ? static_cast<uint16_t>(row_in_bucket) : kNoFactor, kNoFactor};
}

}  // namespace plyline::nnue

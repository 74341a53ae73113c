#include "leela/data/packed_record.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/checksum.h"
#include "core/error.h"

namespace plyline::leela {
namespace {

constexpr size_t kPolicyWords = divide_up(kPolicySize, 64);
// lc0's sums and averages overshoot by rounding.
constexpr float kNearlyOne = 1.01F;

// What marks an illegal move here: -1 or a NaN, or 0 where nothing does.
uint32_t find_filler(const std::byte* policy, RecordLayout layout) {
    for (size_t move = 0; move < kPolicySize && layout.version > 3; ++move) {
        const auto share = load_little<float>(policy + move * sizeof(float));
        if (share < 0 || std::isnan(share)) {
            return std::bit_cast<uint32_t>(share);
        }
    }
    return 0;
}

// A bit for each entry that is not the filler. The first loop is vectorised, and a multiplication gathers the
// low bits of eight bytes.
std::array<uint64_t, kPolicyWords> find_listed(const std::byte* policy, uint32_t filler) {
    constexpr uint64_t kGather = 0x0102040810204080;
    std::array<std::byte, kPolicyWords * 64> differs = {};
    for (size_t move = 0; move < kPolicySize; ++move) {
        differs[move] =
            static_cast<std::byte>(load_little<uint32_t>(policy + move * sizeof(float)) != filler);
    }
    std::array<uint64_t, kPolicyWords> listed = {};
    for (size_t word = 0; word < kPolicyWords; ++word) {
        for (size_t shift = 0; shift < 64; shift += 8) {
            listed[word] |= load_little<uint64_t>(&differs[word * 64 + shift]) * kGather >> 56 << shift;
        }
    }
    return listed;
}

}  // namespace

bool is_outcome(float q, float d) {
    return std::abs(q) <= kNearlyOne && d >= 1 - kNearlyOne && d <= kNearlyOne;
}

template <typename Visit>
void PackedRecord::for_each_listed(const Visit& visit) const {
    const Header head = header();
    const std::byte* gaps = listed_moves();
    const std::byte* values = gaps + head.moves * sizeof(uint16_t);
    size_t next = 0;
    for (size_t slot = 0; slot < head.moves; ++slot) {
        next += load_little<uint16_t>(gaps + slot * sizeof(uint16_t));
        visit(next++, load_little<uint32_t>(values + slot * sizeof(uint32_t)));
    }
}

PackedRecord PackedRecord::pack(const Chunk& chunk, size_t index, const std::string& name,
                                std::vector<std::byte>& packed) {
    const RecordLayout layout = chunk.layout();
    const std::byte* record = chunk.record(index);
    const std::byte* policy = record + layout.policy_offset();
    Header head = {.version = static_cast<uint8_t>(layout.version),
                   .format = chunk.format(),
                   .filler = find_filler(policy, layout)};
    const std::array<uint64_t, kPolicyWords> listed = find_listed(policy, head.filler);
    for (const uint64_t word : listed) {
        head.moves = static_cast<uint16_t>(head.moves + std::popcount(word));
    }
    if (head.moves > kMostMoves) {
        throw Error("{}: record {}: its policy has {} moves, more than any position", name, index + 1,
                    head.moves);
    }

    std::array<std::byte, sizeof(Header) + RecordLayout{kNewestVersion}.tail_bytes() + kHistoryBytes +
                              kMostMoves * kListedMoveBytes>
        room;
    std::byte* end = std::copy_n(record + layout.tail_offset(), layout.tail_bytes(), &room[sizeof(Header)]);
    const auto plane_at = [&](size_t plane) {
        return load_little<uint64_t>(record + layout.planes_offset() + plane * sizeof(uint64_t));
    };
#pragma GCC unroll 104
    for (size_t plane = 0; plane < kHistoryPlanes; ++plane) {
        const uint64_t change =
            plane_at(plane) ^ (plane < kPlanesPerPosition ? 0 : plane_at(plane - kPlanesPerPosition));
        const auto is_changed = static_cast<size_t>(change != 0);
        store_little(end, change);
        end += is_changed * sizeof change;
        head.changed[plane / 8] |= static_cast<uint8_t>(is_changed << plane % 8);
    }

    std::byte* gaps = end;
    end += head.moves * sizeof(uint16_t);
    size_t next = 0;
    for (size_t word = 0; word < kPolicyWords; ++word) {
        for (uint64_t left = listed[word]; left != 0; left &= left - 1) {
            const size_t move = word * 64 + std::countr_zero(left);
            store_little(gaps, static_cast<uint16_t>(move - next));
            gaps += sizeof(uint16_t);
            end = std::copy_n(policy + move * sizeof(float), sizeof(float), end);
            next = move + 1;
        }
    }
    head.bytes = static_cast<uint16_t>(end - room.data());
    store_little(room.data(), head);

    if (const auto cause = PackedRecord(room.data()).defect()) {
        throw Error("{}: record {}: {}", name, index + 1, *cause);
    }
    packed.insert(packed.end(), room.data(), end);
    return PackedRecord(&packed[packed.size() - head.bytes]);
}

void PackedRecord::add_short_term(ShortTerm value, size_t start, std::vector<std::byte>& packed) {
    const PackedRecord record(&packed[start]);
    Header head = record.header();
    const auto place = packed.begin() + (record.listed_moves() - packed.data());
    const std::span<const std::byte> added = std::as_bytes(std::span(&value, 1));
    packed.insert(place, added.begin(), added.end());
    head.bytes += sizeof value;
    store_little(&packed[start], head);
}

std::optional<PackedRecord> PackedRecord::parse(std::span<const std::byte> bytes) {
    if (bytes.size() < sizeof(Header)) {
        return std::nullopt;
    }
    const PackedRecord record(bytes.data());
    const Header head = record.header();
    if (!record.layout().is_known() || !input_format_numbered(number_of(head.format)) ||
        head.moves > kMostMoves) {
        return std::nullopt;
    }
    size_t expected = sizeof(Header) + record.layout().tail_bytes() + head.moves * kListedMoveBytes;
    for (const uint8_t eight : head.changed) {
        expected += std::popcount(eight) * sizeof(uint64_t);
    }
    if (head.bytes != expected || expected > bytes.size() || record.defect()) {
        return std::nullopt;
    }
    return record;
}

std::optional<std::string_view> PackedRecord::defect() const {
    bool is_policy = true;
    for_each_listed([&](size_t move, uint32_t bits) {
        is_policy = is_policy && move < kPolicySize && !(std::bit_cast<float>(bits) > kNearlyOne);
    });
    if (!is_policy) {
        return "its policy has a share above 1";
    }
    const RecordTail values = tail();
    if (!is_outcome(values.result_q, values.result_d)) {
        return "its result is out of range";
    }
    return std::nullopt;
}

SparsePolicy PackedRecord::policy() const {
    SparsePolicy sparse;
    for_each_listed([&](size_t move, uint32_t bits) {
        sparse.moves[sparse.size] = static_cast<uint16_t>(move);
        sparse.shares[sparse.size] = std::bit_cast<float>(bits);
        sparse.size += static_cast<size_t>(std::bit_cast<float>(bits) >= 0);
    });
    return sparse;
}

void PackedRecord::history(std::span<uint64_t, kHistoryPlanes> planes) const {
    std::array<uint64_t, 2> changed = {};
    std::memcpy(changed.data(), header().changed.data(), kHistoryPlanes / 8);
    std::ranges::fill(planes, 0);
    const std::byte* next = plane_changes();
    for (size_t word = 0; word < changed.size(); ++word) {
        for (uint64_t left = changed[word]; left != 0; left &= left - 1) {
            planes[word * 64 + std::countr_zero(left)] = reverse_files(load_little<uint64_t>(next));
            next += sizeof(uint64_t);
        }
    }
    for (size_t plane = 0; plane < kPlanesPerPosition; ++plane) {
        uint64_t squares = 0;
        for (size_t ply = 0; ply < kHistoryLength; ++ply) {
            squares ^= planes[ply * kPlanesPerPosition + plane];
            planes[ply * kPlanesPerPosition + plane] = squares;
        }
    }
}

// The planes of the position itself come first, and differ from nothing.
uint64_t PackedRecord::position_key() const {
    constexpr unsigned kPiecePlanes = (1U << 12) - 1;
    const Header head = header();
    const unsigned present = (head.changed[0] | head.changed[1] << 8) & kPiecePlanes;
    return checksum({plane_changes(), std::popcount(present) * sizeof(uint64_t)}, present);
}

void PackedRecord::unpack(std::vector<std::byte>& records) const {
    const Header head = header();
    const RecordLayout places = layout();
    records.resize(records.size() + places.bytes());
    std::byte* record = &records[records.size() - places.bytes()];
    store_little(record, places.version);
    if (places.has_input_format()) {
        store_little(record + sizeof(uint32_t), static_cast<uint32_t>(head.format));
    }
    std::byte* entries = record + places.policy_offset();
    for (size_t move = 0; move < kPolicySize; ++move) {
        store_little(entries + move * sizeof(float), head.filler);
    }
    for_each_listed([&](size_t move, uint32_t bits) { store_little(entries + move * sizeof(float), bits); });
    std::array<uint64_t, kHistoryPlanes> planes;
    history(planes);
    std::ranges::transform(planes, planes.begin(), reverse_files);
    store_little(record + places.planes_offset(), planes);
    std::copy_n(bytes_ + sizeof(Header), places.tail_bytes(), record + places.tail_offset());
}

void PackedRecord::write_sample(const WritableBatch& batch, size_t sample) const {
    const RecordTail values = tail();
    const std::span<uint64_t, kInputPlanes> planes =
        batch.planes.subspan(sample * kInputPlanes).first<kInputPlanes>();
    history(planes.first<kHistoryPlanes>());
    write_scalar_planes(values.scalars(format()), planes);
    batch.rule50[sample] = static_cast<float>(values.rule50) / rule50_divisor(format(), Rule50Scale::trainer);
    batch.input_formats[sample] = static_cast<uint8_t>(format());

    const SparsePolicy sparse = policy();
    uint16_t* moves = &batch.moves[sample * kMostMoves];
    float* shares = &batch.probabilities[sample * kMostMoves];
    std::fill(std::copy_n(sparse.moves.data(), sparse.size, moves), moves + kMostMoves, kNoMove);
    std::fill(std::copy_n(sparse.shares.data(), sparse.size, shares), shares + kMostMoves, 0.0F);
    batch.move_counts[sample] = static_cast<uint8_t>(sparse.size);

    const bool knows_best = layout().version >= 4 && is_outcome(values.best_q, values.best_d);
    const bool knows_plies_left = layout().version >= 5 && std::isfinite(values.plies_left);
    batch.result[2 * sample] = values.result_q;
    batch.result[2 * sample + 1] = values.result_d;
    batch.best[2 * sample] = knows_best ? values.best_q : values.result_q;
    batch.best[2 * sample + 1] = knows_best ? values.best_d : values.result_d;
    batch.plies_left[sample] = knows_plies_left ? values.plies_left : 0;
    if (!batch.short_term.empty()) {
        std::memcpy(&batch.short_term[2 * sample], listed_moves() - sizeof(ShortTerm), sizeof(ShortTerm));
    }
    batch.known[sample] =
        static_cast<uint8_t>((knows_legal_moves() ? kKnowsLegalMoves : 0) | (knows_best ? kKnowsBest : 0) |
                             (knows_plies_left ? kKnowsPliesLeft : 0));
}

}  // namespace plyline::leela

#include "syzygy/table_checksum.h"

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "core/bytes.h"

namespace plyline::syzygy {

namespace {

// The constants and rotations are those that define CityHash, and have no meaning of their own.
constexpr uint64_t kPrime0 = 0xc3a5c85c97cb3127;
constexpr uint64_t kPrime1 = 0xb492b66fbe98f273;
constexpr uint64_t kPrime3 = 0xc949d7c7509e6557;
constexpr uint64_t kPairPrime = 0x9ddfea08eb382d69;
constexpr uint32_t kCastagnoli = 0x82f63b78;

constexpr size_t kPartBytes = size_t{16} << 20;
constexpr size_t kLanes = 5;
constexpr size_t kRoundBytes = kLanes * sizeof(uint64_t);
constexpr size_t kBlockBytes = 6 * kRoundBytes;

// By how many bytes follow in the word, what a byte adds to a CRC-32C.
constexpr auto kCrcTables = [] {
    std::array<std::array<uint32_t, 256>, sizeof(uint64_t)> tables{};
    for (uint32_t byte = 0; byte < 256; ++byte) {
        uint32_t remainder = byte;
        for (auto& table : tables) {
            for (int bit = 0; bit < 8; ++bit) {
                remainder = remainder >> 1 ^ (remainder & 1) * kCastagnoli;
            }
            table[byte] = remainder;
        }
    }
    return tables;
}();

uint64_t add_to_crc(uint64_t crc, uint64_t word) {
    uint32_t sum = 0;
    for (size_t byte = 0; byte < sizeof word; ++byte) {
        sum ^= kCrcTables[sizeof word - 1 - byte][(crc ^ word) >> 8 * byte & 255];
    }
    return sum;
}

uint64_t fold(uint64_t value) {
    return value ^ value >> 47;
}

uint64_t hash_pair(uint64_t low, uint64_t high) {
    return fold((high ^ fold((low ^ high) * kPairPrime)) * kPairPrime) * kPairPrime;
}

// Five words and one that waits go round, each taking in a word of the input and feeding a CRC.
struct CrcLanes {
    void absorb(const std::byte* bytes, bool multiplies) {
        constexpr std::array<int, kLanes> kRotations = {41, 27, 41, 33, 25};
        const uint64_t first = words.front();
        for (size_t lane = 0; lane < kLanes; ++lane) {
            const uint64_t next = words[lane + 1];
            words[lane] = multiplies ? std::rotr(next, kRotations[lane]) * kPrime0
                                     : std::rotr(next, kRotations[lane] ^ 1);
            words[lane] += load_little<uint64_t>(bytes + lane * sizeof(uint64_t));
            crcs[lane] = add_to_crc(crcs[lane], words[lane]);
        }
        words.back() = first;
    }

    std::array<uint64_t, kLanes + 1> words;
    std::array<uint64_t, kLanes> crcs;
};

std::array<uint64_t, 4> finish_part(const CrcLanes& lanes, uint64_t first_seed, uint64_t second_seed) {
    const auto& [words, crcs] = lanes;
    const uint64_t low_crcs = crcs[2] + (crcs[1] << 32);
    const uint64_t high_crcs = crcs[4] + (crcs[3] << 32);
    const uint64_t first = hash_pair(words[0], high_crcs);
    const uint64_t second = words[1] + low_crcs;
    const uint64_t third = hash_pair(words[2], crcs[0]) + crcs[3];
    const uint64_t fourth = hash_pair(words[3], words[4] + first_seed);
    const uint64_t fifth = high_crcs + words[4];
    const uint64_t outer = hash_pair(first, fourth) + fifth;
    const uint64_t inner = hash_pair(fifth, crcs[3] + hash_pair(low_crcs, words[5])) + third;

    std::array<uint64_t, 4> hash{};
    hash[0] = outer + hash_pair(second, third) + first + inner + low_crcs;
    uint64_t mixed = fold((first + inner) * kPrime0) * kPrime0 + second;
    hash[1] = second_seed + mixed + hash[0];
    mixed = fold(mixed * kPrime0) * kPrime0 + third;
    hash[2] = mixed + hash[1];
    hash[3] = fold((mixed + outer) * kPrime0) * kPrime0 + hash[2];
    return hash;
}

std::array<uint64_t, 4> hash_part(std::vector<std::byte>& bytes) {
    const uint64_t seed = bytes.size() < kBlockBytes ? ~static_cast<uint32_t>(bytes.size()) : 0;
    bytes.resize(std::max(bytes.size(), kBlockBytes));
    const size_t length = bytes.size();
    const auto word_at = [&](size_t offset) { return load_little<uint64_t>(&bytes[offset]); };
    const uint64_t first_seed = hash_pair(word_at(96) + kPrime0, length);
    const uint64_t second_seed = word_at(120) * kPrime0 + length;
    CrcLanes lanes{{word_at(56) + kPrime0, word_at(96) + kPrime0, first_seed, second_seed,
                    word_at(184) + seed, first_seed + second_seed},
                   {seed}};
    const size_t in_blocks = length / kBlockBytes * kBlockBytes;
    for (size_t offset = 0; offset < length; offset += kRoundBytes) {
        const bool multiplies = offset >= in_blocks || offset / kRoundBytes % 2 == 1;
        lanes.absorb(&bytes[std::min(offset, length - kRoundBytes)], multiplies);
    }
    return finish_part(lanes, first_seed, second_seed);
}

TableChecksum hash_hashes(std::span<const uint64_t> all) {
    const std::span<const uint64_t> words = all.subspan(2);
    const uint64_t length = words.size_bytes();
    std::array<uint64_t, 2> mixed = {all[0] ^ kPrime3, 0};
    std::array<uint64_t, 2> totals = {all[1], 0};
    if (words.size() == 2) {
        mixed[0] = fold(mixed[0] * kPrime1) * kPrime1;
        mixed[1] = totals[0] * kPrime1 + (hash_pair(words[0], std::rotr(words[1] + length, 16)) ^ words[1]);
        totals[1] = fold(mixed[0] + words[0]);
    } else {
        mixed[1] = hash_pair(words.back() + kPrime1, mixed[0]);
        totals[1] = hash_pair(totals[0] + length, mixed[1] + words[words.size() - 2]);
        mixed[0] += totals[1];
        for (size_t index = 0; index + 2 < words.size(); ++index) {
            const size_t lane = index % 2;
            mixed[lane] = (mixed[lane] ^ fold(words[index] * kPrime1) * kPrime1) * kPrime1;
            totals[lane] ^= mixed[lane];
        }
    }
    const uint64_t of_mixed = hash_pair(mixed[0], mixed[1]);
    const uint64_t of_totals = hash_pair(totals[1], totals[0]);
    return {of_mixed ^ of_totals, hash_pair(of_totals, of_mixed)};
}

}  // namespace

TableChecksum table_checksum(const InputFile& file, uint64_t length) {
    std::vector<uint64_t> hashes;
    std::vector<std::byte> part;
    for (uint64_t offset = 0; offset < length; offset += kPartBytes) {
        part.resize(std::min<uint64_t>(kPartBytes, length - offset));
        file.read_at(offset, part);
        const std::array<uint64_t, 4> hash = hash_part(part);
        hashes.insert(hashes.end(), hash.begin(), hash.end());
    }
    return hash_hashes(hashes);
}

}  // namespace plyline::syzygy

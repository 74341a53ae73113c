#include "leela/data/gunzip.h"

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "core/bytes.h"

// The formats are those of RFC 1951 and RFC 1952.
namespace plyline::leela {
namespace {

constexpr unsigned kLongestCode = 15;
constexpr unsigned kEndOfBlock = 256;
constexpr unsigned kLengthCodes = 29;
constexpr unsigned kDistanceCodes = 30;
constexpr unsigned kMostSymbols = 288;
constexpr unsigned kNoSymbol = 511;

// Lowest bit first. It reads up to 16 bytes ahead of the bits that were taken.
class DeflateBits {
public:
    DeflateBits(const std::byte* start, const std::byte* end) : next_(start), end_(end) {}

    // Makes 56 bits ready, which is enough for a whole match. False once the input is well overrun.
    bool refill() {
        bits_ |= load_little<uint64_t>(next_) << ready_;
        next_ += (63 - ready_) / 8;
        ready_ |= 56;
        return next_ <= end_ + sizeof bits_;
    }
    unsigned peek(unsigned count) const { return static_cast<unsigned>(bits_) & ((1U << count) - 1); }
    unsigned take(unsigned count) {
        const unsigned value = peek(count);
        bits_ >>= count;
        ready_ -= count;
        return value;
    }
    bool is_at_end() const { return next_ - ready_ / 8 == end_; }

private:
    const std::byte* next_;
    const std::byte* end_;
    uint64_t bits_ = 0;
    unsigned ready_ = 0;
};

// Short codes are looked up at once, and the rare long ones are found a bit at a time.
class HuffmanCode {
public:
    // False if there are more codes of some length than there is room for.
    bool assign(std::span<const uint8_t> lengths) {
        counts_ = {};
        for (const uint8_t length : lengths) {
            ++counts_[length];
        }
        std::array<unsigned, kLongestCode + 1> next_code = {};
        std::array<unsigned, kLongestCode + 1> next_place = {};
        for (unsigned length = 1, code = 0, place = 0; length <= kLongestCode; ++length) {
            next_code[length] = code;
            next_place[length] = place;
            place += counts_[length];
            code = 2 * (code + counts_[length]);
            if (code > 2U << length) {
                return false;
            }
        }
        short_ = {};
        for (unsigned symbol = 0; symbol < lengths.size(); ++symbol) {
            if (const unsigned length = lengths[symbol]; length > 0) {
                by_code_[next_place[length]++] = static_cast<uint16_t>(symbol);
                add_if_short(symbol, next_code[length]++, length);
            }
        }
        return true;
    }

    [[gnu::always_inline]] unsigned read(DeflateBits& bits) const {
        unsigned entry = short_[bits.peek(kShortBits)];
        if (entry == 0) [[unlikely]] {
            entry = find_long(bits.peek(kLongestCode));
        }
        bits.take(entry % kLengthsInEntry);
        return entry / kLengthsInEntry;
    }

private:
    static constexpr unsigned kShortBits = 11;
    static constexpr unsigned kLengthsInEntry = 16;  // An entry is 16 * symbol + length.

    void add_if_short(unsigned symbol, unsigned code, unsigned length) {
        if (length > kShortBits) {
            return;
        }
        unsigned reversed = 0;
        for (unsigned bit = 0; bit < length; ++bit) {
            reversed = 2 * reversed + (code >> bit & 1);
        }
        for (unsigned slot = reversed; slot < short_.size(); slot += 1U << length) {
            short_[slot] = static_cast<uint16_t>(symbol * kLengthsInEntry + length);
        }
    }

    [[gnu::noinline]] unsigned find_long(unsigned bits) const {
        unsigned rank = 0;  // Among the codes of this length and the starts of longer ones.
        unsigned place = 0;
        for (unsigned length = 1; length <= kLongestCode; ++length, bits >>= 1) {
            rank = 2 * rank + (bits & 1);
            if (rank < counts_[length]) {
                return by_code_[place + rank] * kLengthsInEntry + length;
            }
            rank -= counts_[length];
            place += counts_[length];
        }
        return kNoSymbol * kLengthsInEntry;
    }

    std::array<uint16_t, size_t{1} << kShortBits> short_;
    std::array<unsigned, kLongestCode + 1> counts_;
    std::array<uint16_t, kMostSymbols> by_code_;
};

struct BlockCodes {
    HuffmanCode symbols;
    HuffmanCode distances;

    bool assign_fixed() {
        std::array<uint8_t, kMostSymbols> lengths;
        lengths.fill(8);
        std::fill(&lengths[144], &lengths[256], 9);
        std::fill(&lengths[256], &lengths[280], 7);
        symbols.assign(lengths);
        lengths.fill(5);
        return distances.assign(std::span(lengths).first(kDistanceCodes));
    }

    bool read(DeflateBits& bits) {
        constexpr std::array<uint8_t, 19> kOrder = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                    11, 4,  12, 3, 13, 2, 14, 1, 15};
        constexpr unsigned kRepeatLast = 16;
        const unsigned symbol_count = bits.take(5) + 257;
        const unsigned total = symbol_count + bits.take(5) + 1;
        std::array<uint8_t, kOrder.size()> length_lengths = {};
        for (const uint8_t symbol : std::span(kOrder).first(bits.take(4) + 4)) {
            bits.refill();
            length_lengths[symbol] = static_cast<uint8_t>(bits.take(3));
        }
        HuffmanCode length_code;
        if (!length_code.assign(length_lengths)) {
            return false;
        }
        std::array<uint8_t, kMostSymbols + 32> lengths = {};
        for (unsigned filled = 0; filled < total;) {
            const unsigned symbol = bits.refill() ? length_code.read(bits) : kNoSymbol;
            if (symbol < kRepeatLast) {
                lengths[filled++] = static_cast<uint8_t>(symbol);
                continue;
            }
            const unsigned run = symbol <= kRepeatLast + 1 ? 3 + bits.take(symbol - 14) : 11 + bits.take(7);
            if (symbol == kNoSymbol || filled + run > total || (symbol == kRepeatLast && filled == 0)) {
                return false;
            }
            std::fill_n(&lengths[filled], run, symbol == kRepeatLast ? lengths[filled - 1] : uint8_t{0});
            filled += run;
        }
        return symbols.assign(std::span(lengths).first(symbol_count)) &&
               distances.assign(std::span(lengths).subspan(symbol_count, total - symbol_count));
    }
};

// A code for lengths or distances stands for `least` and the next `extra_bits`.
struct CodeRange {
    uint16_t least = 0;
    uint16_t extra_bits = 0;
};

// After the first two groups, each group of codes has one more extra bit.
template <size_t Codes>
constexpr std::array<CodeRange, Codes> code_ranges(unsigned least, unsigned group) {
    std::array<CodeRange, Codes> ranges;
    for (unsigned code = 0; code < Codes; ++code) {
        ranges[code] = {static_cast<uint16_t>(least), static_cast<uint16_t>(std::max(code / group, 1U) - 1)};
        least += 1U << ranges[code].extra_bits;
    }
    return ranges;
}
constexpr auto kDistanceRanges = code_ranges<kDistanceCodes>(1, 2);
constexpr auto kLengthRanges = [] {
    auto ranges = code_ranges<kLengthCodes>(3, 4);
    ranges.back() = {258, 0};
    return ranges;
}();

// Writes up to 63 bytes too many.
[[gnu::always_inline]] inline void copy_match(std::byte* to, size_t distance, size_t length) {
    using Sixteen = uint64_t __attribute__((vector_size(16)));
    const std::byte* const end = to + length;
    if (distance >= sizeof(Sixteen)) {
        do {
            for (int step = 0; step < 4; ++step, to += sizeof(Sixteen)) {
                store_little(to, load_little<Sixteen>(to - distance));
            }
        } while (to < end);
    } else if ((distance & (distance - 1)) == 0) {
        constexpr std::array<uint64_t, 4> kSpread = {0x0101010101010101, 0x0001000100010001,
                                                     0x0000000100000001, 1};
        const uint64_t period = load_little<uint64_t>(to - distance) & UINT64_MAX >> (64 - 8 * distance);
        const uint64_t eight = period * kSpread[std::countr_zero(distance)];
        do {
            for (int step = 0; step < 4; ++step, to += sizeof(Sixteen)) {
                store_little(to, Sixteen{eight, eight});
            }
        } while (to < end);
    } else {
        for (; to < end; to += std::min(distance, sizeof(uint64_t))) {
            store_little(to, load_little<uint64_t>(to - distance));
        }
    }
}

// Returns where the block's bytes end, or null. The bits are copied so that they can stay in registers.
std::byte* inflate_block(DeflateBits& input, const BlockCodes& codes, std::span<std::byte> bytes,
                         std::byte* to) {
    DeflateBits bits = input;
    const std::byte* const end = bytes.data() + bytes.size();
    while (bits.refill() && to <= end) {
        const unsigned symbol = codes.symbols.read(bits);
        if (symbol < kEndOfBlock) {
            *to++ = static_cast<std::byte>(symbol);
            continue;
        }
        if (symbol == kEndOfBlock || symbol > kEndOfBlock + kLengthCodes) {
            input = bits;
            return symbol == kEndOfBlock ? to : nullptr;
        }
        const CodeRange lengths = kLengthRanges[symbol - kEndOfBlock - 1];
        const ptrdiff_t length = lengths.least + bits.take(lengths.extra_bits);
        const unsigned far = codes.distances.read(bits);
        if (far >= kDistanceCodes) {
            return nullptr;
        }
        const ptrdiff_t distance = kDistanceRanges[far].least + bits.take(kDistanceRanges[far].extra_bits);
        if (distance > to - bytes.data() || length > end - to) {
            return nullptr;
        }
        copy_match(to, distance, length);
        to += length;
    }
    return nullptr;
}

}  // namespace

bool gunzip_exactly(std::span<const std::byte> stored, std::span<std::byte> bytes) {
    constexpr size_t kHeaderBytes = 10;
    constexpr size_t kTrailerBytes = 8;
    constexpr std::byte kHasName{8};
    if (stored.size() < kHeaderBytes + kTrailerBytes || !as_text(stored).starts_with("\x1f\x8b\x08") ||
        (stored[3] & ~kHasName) != std::byte{0}) {
        return false;
    }
    const std::byte* start = &stored[kHeaderBytes];
    const std::byte* const trailer = &stored[stored.size() - kTrailerBytes];
    if (stored[3] == kHasName) {
        start = std::find(start, trailer, std::byte{0}) + 1;
    }

    DeflateBits bits(start, trailer);
    BlockCodes codes;
    std::byte* to = bytes.data();
    for (bool is_last = false; !is_last;) {
        if (!bits.refill()) {
            return false;
        }
        is_last = bits.take(1) != 0;
        const unsigned kind = bits.take(2);
        const bool has_codes = kind == 1 ? codes.assign_fixed() : kind == 2 && codes.read(bits);
        to = has_codes ? inflate_block(bits, codes, bytes, to) : nullptr;
        if (!to) {
            return false;
        }
    }
    return to == bytes.data() + bytes.size() && bits.is_at_end() &&
           load_little<uint32_t>(trailer) == libdeflate_crc32(0, bytes.data(), bytes.size()) &&
           load_little<uint32_t>(trailer + sizeof(uint32_t)) == bytes.size();
}

}  // namespace plyline::leela

// The operations on bits that a ChainDecoder waits for, in plain code and by BMI2.
#pragma once

#include "data/binpack_chain.h"

namespace plyline::data {

struct PortableBits {
    static chess::Square nth_square(chess::Bitboard squares, unsigned place) {
        return chess::nth_square(squares, place);
    }
    static unsigned choice_width(unsigned choices) { return kChoiceBits[choices]; }
};

#ifdef __x86_64__

struct Bmi2Bits {
    static chess::Square nth_square(chess::Bitboard squares, unsigned place) {
        chess::Bitboard found = 0;
        asm("pdep %2, %1, %0" : "=r"(found) : "r"(chess::Bitboard{1} << place), "r"(squares));
        return chess::square_at(__builtin_ctzll(found));
    }
    // Without a choice it is 32, and the decoder refuses the move whatever it then reads.
    static unsigned choice_width(unsigned choices) { return std::bit_width(choices - 1); }
};

template <typename Work>
[[gnu::target("avx2,bmi,bmi2,lzcnt,movbe"), gnu::flatten]] size_t with_bmi2(const Work& work) {
    return work(Bmi2Bits());
}

// Before Zen 3, AMD's processors take hundreds of cycles for PDEP.
inline bool has_fast_bmi2() {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
           !__builtin_cpu_is("amdfam15h") && !__builtin_cpu_is("amdfam17h");
}

#endif

template <typename Work>
[[gnu::flatten]] size_t with_portable_bits(const Work& work) {
    return work(PortableBits());
}

// Returns work(bits), which is compiled as one function for each kind of them.
template <typename Work>
size_t with_fastest_bits(const Work& work) {
#ifdef __x86_64__
    if (has_fast_bmi2()) {
        return with_bmi2(work);
    }
#endif
    return with_portable_bits(work);
}

}  // namespace plyline::data

#include "data/binpack_sampler.h"

#include <utility>

#include "data/binpack_decoder.h"

namespace plyline::data {
namespace {

[[gnu::noinline]] void judge_packed_exchange(Sample& sample, chess::Move move, int threshold) {
    chess::Position position = sample.board.unpack();
    position.set_side_to_move(sample.side_to_move());
    judge_exchange(sample, position, move, threshold);
}

}  // namespace

[[gnu::noinline]] void ChainSampler::flush() {
    is_wanted_ = sink_(std::span(run_).first(std::exchange(size_, 0)));
}

template <typename Bits, bool kJudgesExchanges>
size_t ChainSampler::decode(std::span<const std::byte> bytes) {
    ChainSquares squares;
    ChainDecoder<Bits> chain(bytes, read_stem(bytes.data()), squares);
    Sample* next = &run_[size_];
    while (true) {
        chain.write_sample(*next);
        if (kJudgesExchanges && next->is_tactical()) {
            judge_packed_exchange(*next, chain.move(), *see_);
        }
        if (++next == run_.data() + run_.size()) [[unlikely]] {
            size_ = run_.size();
            flush();
            next = run_.data();
        }
        if (!chain.has_next()) [[unlikely]] {
            size_ = next - run_.data();
            return chain.bytes_used();
        }
        chain.advance();
    }
}

#ifdef __x86_64__

namespace {

struct DepositedBits {
    static chess::Square nth_square(chess::Bitboard squares, unsigned place) {
        chess::Bitboard found = 0;
        asm("pdep %2, %1, %0" : "=r"(found) : "r"(chess::Bitboard{1} << place), "r"(squares));
        return chess::square_at(__builtin_ctzll(found));
    }
};

// Before Zen 3, AMD's processors take hundreds of cycles for PDEP.
bool has_fast_bmi2() {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
           !__builtin_cpu_is("amdfam15h") && !__builtin_cpu_is("amdfam17h");
}

}  // namespace

[[gnu::target("avx2,bmi,bmi2,lzcnt,movbe"), gnu::flatten]] size_t ChainSampler::decode_with_bmi2(
    std::span<const std::byte> bytes) {
    return see_ ? decode<DepositedBits, true>(bytes) : decode<DepositedBits, false>(bytes);
}

#endif

// Clang will not flatten a function that calls one for another processor.
#ifndef __clang__
[[gnu::flatten]]
#endif
size_t ChainSampler::add_chain(std::span<const std::byte> bytes) {
#ifdef __x86_64__
    if (has_fast_bmi2()) {
        return decode_with_bmi2(bytes);
    }
#endif
    return see_ ? decode<PortableBits, true>(bytes) : decode<PortableBits, false>(bytes);
}

}  // namespace plyline::data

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

size_t ChainSampler::add_chain(std::span<const std::byte> bytes) {
    return see_ ? with_fastest_bits([&]<typename Bits>(Bits) { return decode<Bits, true>(bytes); })
                : with_fastest_bits([&]<typename Bits>(Bits) { return decode<Bits, false>(bytes); });
}

}  // namespace plyline::data

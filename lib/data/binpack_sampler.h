// Turns the chains of a .binpack file into runs of samples. Streaming spends most of its time here.
#pragma once

#include <array>
#include <span>

#include "data/sample.h"

namespace plyline::data {

class ChainSampler {
public:
    ChainSampler(SeeThreshold see, const SampleSink& sink) : see_(see), sink_(sink) {}

    // As ChainDecoder's bytes. Returns how many of them the chain used.
    size_t add_chain(std::span<const std::byte> bytes);

    // Gives the sink what is held back.
    void flush();

    bool is_wanted() const { return is_wanted_; }

private:
    template <typename Bits, bool kJudgesExchanges>
    size_t decode(std::span<const std::byte> bytes);

    std::array<Sample, kRunSamples> run_;
    SeeThreshold see_;
    const SampleSink& sink_;
    size_t size_ = 0;
    bool is_wanted_ = true;
};

}  // namespace plyline::data

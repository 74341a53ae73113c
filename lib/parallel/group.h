// The collectives of a data-parallel run, as the trainer sees them.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "core/strided_floats.h"

namespace plyline::parallel {

// Every rank makes the same calls in the same order. Each throws RankLost if another rank has ended.
class Group {
public:
    virtual ~Group() = default;

    virtual size_t rank() const = 0;
    virtual size_t ranks() const = 0;

    // These two pass between the hosts, and never wait for a GPU.

    // `all` gets each rank's bytes in turn.
    virtual void gather_bytes(std::span<const std::byte> own, std::span<std::byte> all) = 0;
    virtual void broadcast_bytes(std::span<std::byte> of_rank_zero) = 0;

    // Where the memory of the next three lies: "cpu" or "cuda:N". On a GPU they are ordered by the default
    // stream, and the host does not wait for them.
    virtual void use_device(const std::string& device) = 0;

    // Every rank gets the same sums, to the bit. Those that `may_round` travel in bfloat16, while the caller
    // goes on with other work, and are in place after finish_sums().
    virtual void start_sum(const StridedFloats& values, bool may_round) = 0;
    virtual void finish_sums() = 0;
    virtual void broadcast(std::span<const std::span<float>> of_rank_zero) = 0;

    // The last call of a rank whose work went well,
    virtual void part() = 0;
    // or of one whose work did not. Only this rank calls it.
    virtual void abandon(const std::string& cause) = 0;

    template <typename Plain>
    std::vector<Plain> gather(const Plain& own) {
        static_assert(std::is_trivially_copyable_v<Plain>);
        std::vector<Plain> all(ranks());
        gather_bytes(std::as_bytes(std::span(&own, 1)), std::as_writable_bytes(std::span(all)));
        return all;
    }

    std::vector<std::string> gather_texts(std::string own);
};

}  // namespace plyline::parallel

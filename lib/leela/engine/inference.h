// The forward pass of a Leela net of any kind, wherever it runs.
#pragma once

#include <array>
#include <memory>
#include <span>

#include "leela/engine/float_net.h"
#include "leela/planes.h"
#include "leela/policy_map.h"
#include "search/chess_net.h"

namespace plyline::leela {

// For the side to move.
struct Evaluation {
    std::array<float, kPolicySize> logits = {};  // By policy index, of illegal moves too.
    std::array<float, 3> wdl = {};               // Chances.
    float plies_left = 0;                        // 0 without that head.

    float value() const { return wdl[0] - wdl[2]; }
};

class Inference {
public:
    virtual ~Inference() = default;

    // Takes any number of positions. Any thread may call: calls take turns, and each uses all the threads.
    // With one thread, which is the caller's own, they may also run side by side.
    virtual void evaluate(std::span<const InputPlanes> inputs, std::span<Evaluation> results) = 0;

    // More positions at once than this gain little. A search is batched by it, so it must not depend on the
    // number of threads.
    virtual size_t best_batch_size() const = 0;
};

// Takes the threads, the device and the two heads from `options`. The result does not refer to `net`.
std::shared_ptr<Inference> make_inference(const FloatNet& net, const search::NetOptions& options);

}  // namespace plyline::leela

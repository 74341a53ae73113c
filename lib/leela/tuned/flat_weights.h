// The tuned back end's weights with their gradient and optimiser, each kind one flat array.
#pragma once

#include <vector>

#include "leela/parameters.h"
#include "leela/tuned/team.h"
#include "train/model/host_store.h"

namespace plyline::leela {

// A tensor lies as [taps][inputs][outputs], padded. A tap is a cell of a kernel, or a square of a flattened
// board. A vector has one tap and one input.
struct LaidTensor {
    float* values = nullptr;  // Null if the layer has no such tensor.
    float* gradient = nullptr;
    size_t taps = 0;
    size_t inputs = 0;
    size_t outputs = 0;
};

class FlatWeights final : public train::HostStore {
public:
    FlatWeights(const Shape& shape, const train::OptimiserSettings& optimiser, Team& team);

    LaidTensor find(const Layer& layer, Role role);
    void clear_gradient();

protected:
    // Also keeps the kernels within their norms.
    void update() override;

private:
    Team& team_;
    Layers layers_;
    std::vector<Parameter> parameters_;
};

}  // namespace plyline::leela

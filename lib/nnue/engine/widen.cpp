#include "nnue/engine/widen.h"

#include <algorithm>

#include "core/error.h"
#include "nnue/engine/bullet_file.h"
#include "nnue/engine/stockfish_file.h"
#include "nnue/parameters.h"

namespace plyline::nnue {
namespace {

// Of a repeated option, the last counts.
std::string at_width(const std::string& net, size_t width) {
    return fmt::format("{}{}hidden={}", net, net.find(':') == std::string::npos ? ':' : ',', width);
}

// Every tensor that grows is a series of blocks with a value for each activation of one perspective. A row of
// the first layer is one block, or two that are multiplied in pairs. A row of the next has one a perspective.
void copy_blocks(std::span<const float> narrow, size_t narrow_block, std::span<float> wide,
                 size_t wide_block) {
    for (size_t block = 0; block < narrow.size() / narrow_block; ++block) {
        std::ranges::copy(narrow.subspan(block * narrow_block, narrow_block),
                          wide.subspan(block * wide_block).begin());
    }
}

void read_widened(const train::Weights& weights, const Shape& wide, std::optional<uint64_t> seed,
                  const train::TensorInfo& tensor, std::span<float> values) {
    const Shape narrow = parse_shape(weights.net);
    const std::vector<Parameter> parameters = parameters_of(wide);
    const auto parameter = std::ranges::find(parameters, tensor, &Parameter::tensor);
    if (parameter == parameters.end()) {
        throw Error("the net {} has no tensor {} of that shape", wide.name, tensor.name);
    }
    const train::TensorInfo stored = parameters_of(narrow).at(parameter - parameters.begin()).tensor;
    if (stored == tensor) {
        weights.read(tensor, values);
        return;
    }
    const bool is_outgoing = parameter->role == Role::layer_weight || parameter->role == Role::shared_weight;
    if (seed && !is_outgoing) {
        initial_values(wide, *parameter, *seed, values);
    } else {
        std::ranges::fill(values, 0.0F);
    }
    std::vector<float> old_values(stored.size());
    weights.read(stored, old_values);
    copy_blocks(old_values, narrow.activated_width(), values, wide.activated_width());
}

}  // namespace

std::optional<std::string> narrower_net_in(train::NetFile& file) {
    const Shape stated = parse_shape(*file.net);
    const std::optional<size_t> width =
        stated.lineage == Lineage::bullet ? recorded_width(file, stated) : hashed_width(file, stated);
    if (!width || *width >= stated.width) {
        return std::nullopt;
    }
    return at_width(*file.net, *width);
}

std::optional<std::string> widened_net(const std::string& held, const std::string& wanted) {
    const Shape narrow = parse_shape(held);
    const Shape wide = parse_shape(wanted);
    if (narrow.width >= wide.width || narrow.lineage != wide.lineage ||
        narrow.activation != wide.activation) {
        return std::nullopt;
    }
    return parse_shape(at_width(held, wide.width)).name;
}

train::Weights widen(const train::Weights& weights, const std::string& net, std::optional<uint64_t> seed) {
    const Shape wide = parse_shape(net);
    train::Weights widened = {.net = net, .description = weights.description};
    std::ranges::transform(parameters_of(wide), std::back_inserter(widened.tensors), &Parameter::tensor);
    widened.read = [weights, wide, seed](const train::TensorInfo& tensor, std::span<float> values) {
        read_widened(weights, wide, seed, tensor, values);
    };
    return widened;
}

}  // namespace plyline::nnue

#include "nnue/engine/widen.h"

#include <algorithm>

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

void read_widened(const train::Weights& weights, const Shape& narrow, const Shape& wide,
                  std::optional<uint64_t> seed, const train::TensorInfo& tensor, std::span<float> values) {
    const Parameters parameters(wide);
    const size_t index = parameters.index_of(tensor);
    const train::TensorInfo stored = Parameters(narrow).at(index).tensor;
    if (stored == tensor) {
        weights.read(tensor, values);
        return;
    }
    if (seed && !is_matrix(parameters[index].role)) {
        initial_values(wide, parameters[index], *seed, values);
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
        stated.is_headerless() ? recorded_width(file, stated) : hashed_width(file, stated);
    if (!width || *width >= stated.width) {
        return std::nullopt;
    }
    return at_width(*file.net, *width);
}

std::optional<std::string> widened_net(const std::string& held, const std::string& wanted) {
    const Shape narrow = parse_shape(held);
    const Shape wide = parse_shape(wanted);
    if (narrow.width >= wide.width || narrow.is_headerless() != wide.is_headerless() ||
        narrow.activation.kind != wide.activation.kind) {
        return std::nullopt;
    }
    return parse_shape(at_width(held, wide.width)).name;
}

train::Weights widen(const train::Weights& weights, const std::string& net, std::optional<uint64_t> seed) {
    const Shape wide = parse_shape(net);
    train::Weights widened = {
        .net = net, .description = weights.description, .tensors = Parameters(wide).tensors()};
    widened.read = std::bind_front(read_widened, weights, parse_shape(weights.net), wide, seed);
    return widened;
}

}  // namespace plyline::nnue

#include "tinychess/parameters.h"

#include <algorithm>

#include <map>

#include "core/error.h"
#include "core/random.h"
#include "core/text.h"
#include "tinychess/features.h"
#include "train/shape_options.h"

namespace plyline::tinychess {
namespace {

constexpr size_t kDefaultSteps = 4;

// Where each part starts, and then where the last ends.
const std::vector<size_t>& part_starts() {
    static const std::vector<size_t> starts = [] {
        std::vector<size_t> found = {0};
        for (const train::TensorInfo& tensor : parameter_tensors()) {
            found.push_back(found.back() + tensor.size());
        }
        return found;
    }();
    return starts;
}

template <typename Value>
std::span<Value> part_of(std::span<Value> all, Part part) {
    const auto index = static_cast<size_t>(part);
    return all.first(part_starts()[index + 1]).subspan(part_starts()[index]);
}

void initialise(Part part, uint64_t seed, std::span<float> values) {
    constexpr float kPolicyWeight = 0.3F;
    const std::map<Part, double> deviations = {
        {Part::board, 0.01}, {Part::up, 0.12}, {Part::down, 0.02}, {Part::context, 0.05}, {Part::move, 0.02}};
    Random random(random_key(seed, part));
    for (size_t index = 0; index < values.size(); ++index) {
        if (deviations.contains(part)) {
            values[index] = static_cast<float>(deviations.at(part) * random.normal());
        } else if (part == Part::policy) {
            // Were these zeros, no gradient would reach the moves' rows at first.
            values[index] = index % 2 == 0 ? kPolicyWeight : -kPolicyWeight;
        } else if (part == Part::halt_bias) {
            values[index] = -1;
        }
    }
}

}  // namespace

size_t parse_steps(std::string_view net) {
    train::ShapeOptions options(net);
    const size_t steps = options.count("steps", kDefaultSteps, kMostSteps);
    options.refuse_unread();
    return steps;
}

std::string net_name(size_t steps) {
    return steps == kDefaultSteps ? std::string(kNetName) : fmt::format("{}:steps={}", kNetName, steps);
}

const std::vector<train::TensorInfo>& parameter_tensors() {
    static const std::vector<train::TensorInfo> tensors = {{"board.weight", {kBoardRows, kStateWidth}},
                                                           {"up.weight", {kStateWidth, kInnerWidth}},
                                                           {"up.bias", {kInnerWidth}},
                                                           {"down.weight", {kInnerWidth, kStateWidth}},
                                                           {"halt.weight", {kStateWidth}},
                                                           {"halt.bias", {1}},
                                                           {"value.weight", {kStateWidth}},
                                                           {"value.bias", {1}},
                                                           {"context.weight", {kStateWidth, kMoveWidth}},
                                                           {"move.weight", {kMoveRows, kMoveWidth}},
                                                           {"policy.weight", {kMoveWidth}}};
    return tensors;
}

std::vector<train::Parameter> stored_parameters() {
    std::vector<train::Parameter> parameters;
    for (const train::TensorInfo& tensor : parameter_tensors()) {
        const Part part = part_named(tensor.name);
        const bool is_dense = part == Part::up || part == Part::down || part == Part::context;
        parameters.push_back({tensor, is_dense ? train::Group::matrix : train::Group::other,
                              std::bind_front(initialise, part)});
    }
    return parameters;
}

Parameters::Parameters() : values_(part_starts().back()) {}

std::span<float> Parameters::operator[](Part part) {
    return part_of(all(), part);
}

std::span<const float> Parameters::operator[](Part part) const {
    return part_of(all(), part);
}

Part part_named(std::string_view name) {
    const std::vector<train::TensorInfo>& tensors = parameter_tensors();
    const auto found = std::ranges::find(tensors, name, &train::TensorInfo::name);
    if (found == tensors.end()) {
        throw Error("{} has no tensor {}", kNetName, quote(name));
    }
    return static_cast<Part>(found - tensors.begin());
}

}  // namespace plyline::tinychess

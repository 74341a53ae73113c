// The net's shape and tensors.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "train/model/parameter.h"

namespace plyline::tinychess {

inline constexpr std::string_view kNetName = "tinychess";
inline constexpr size_t kMostSteps = 32;

inline constexpr size_t kStateWidth = 64;
inline constexpr size_t kInnerWidth = 128;
inline constexpr size_t kMoveWidth = 32;

// From "tinychess" or "tinychess:steps=N". Throws UsageError.
size_t parse_steps(std::string_view net);
std::string net_name(size_t steps);

// Matrices are inputs x outputs.
enum class Part { board, up, up_bias, down, halt, halt_bias, value, value_bias, context, move, policy };

// In the order of Part.
const std::vector<train::TensorInfo>& parameter_tensors();

// A number for each weight, in one array: the weights, their gradient, or a moment. Starts as zeros.
class Parameters {
public:
    Parameters();

    std::span<float> all() { return values_; }
    std::span<const float> all() const { return values_; }
    std::span<float> operator[](Part part);
    std::span<const float> operator[](Part part) const;

private:
    std::vector<float> values_;
};

// Throws Error if no tensor has that name.
Part part_named(std::string_view name);

// A net that plays almost at random, values every position at 0 and runs all of four steps.
std::vector<train::Parameter> stored_parameters();

}  // namespace plyline::tinychess

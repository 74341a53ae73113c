// What an NNUE computes, apart from how any engine rounds it or stores it.
#pragma once

#include <memory>

#include "nnue/model/feature_set.h"
#include "nnue/model/head.h"

namespace plyline::nnue {

// What a float tensor is for.
enum class Role {
    transformer_weight,  // [rows][width]
    relation_weight,     // [relation rows][width]
    transformer_bias,    // [width]
    psqt_weight,         // [rows][stacks]
    relation_psqt,       // [relation rows][stacks]
    transformer_factor,  // [factor rows][width]
    psqt_factor,         // [factor rows][stacks]
    layer_weight,        // [stacks][outputs][inputs]
    layer_bias,          // [stacks][outputs]
    shared_weight,       // [outputs][inputs]
    shared_bias,         // [outputs]
};

// Rows of the transformer's width.
constexpr bool is_summed(Role role) {
    return role <= Role::transformer_bias || role == Role::transformer_factor;
}
constexpr bool is_dense(Role role) {
    return role >= Role::layer_weight;
}
constexpr bool is_matrix(Role role) {
    return role == Role::layer_weight || role == Role::shared_weight;
}

// Each with the factor or the shared part that training adds to it.
inline constexpr std::array<std::pair<Role, Role>, 4> kAddends = {
    {{Role::transformer_weight, Role::transformer_factor},
     {Role::psqt_weight, Role::psqt_factor},
     {Role::layer_weight, Role::shared_weight},
     {Role::layer_bias, Role::shared_bias}}};

// The feature transformer sums the active rows of all the input blocks and a bias, once for each perspective.
// The activated sums, the side to move's first, go through the head, with the weights of one stack.
struct Topology {
    std::shared_ptr<const FeatureSet> features;
    bool is_factorised = false;
    size_t width = 0;
    TransformerFunction activation;
    // Each row has one more value for each stack. Half the perspectives' difference is added to the output.
    bool has_psqt = false;
    size_t stacks = 1;
    std::array<uint8_t, kMaterials> stack_by_material = {};
    Head head;
    double score_scale = 1;  // The output times this is a score in the training data's units.

    // Of one perspective.
    size_t activated_width() const { return activation.is_pairwise() ? width / 2 : width; }
    size_t stack_of(Material material) const { return stack_by_material[material]; }

    void set_width(size_t new_width) {
        width = new_width;
        head.layers.front().inputs = kPerspectives * activated_width();
    }
};

}  // namespace plyline::nnue

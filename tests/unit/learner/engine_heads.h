// Heads in the manner of today's engines, which between them use every operation in every kind of place.
#pragma once

#include "nnue/description/shape.h"

namespace plyline::nnue {

// As in Viridithas: b = gated(L2 a) + a. The halves do not start on a block.
inline Head gated_head() {
    Head head;
    const Head::Value a =
        head.activate(head.affine(Head::kTransformer, {.outputs = 12}), {Activation::hard_swish});
    const Head::Value sums = head.affine(a, {.outputs = 24, .has_shared_part = true});
    const Head::Value gate = head.activate(head.slice(sums, 0, 12), {Activation::hard_swish});
    head.affine(head.add(head.multiply(gate, head.slice(sums, 12, 12)), a), {.outputs = 1});
    return head;
}

// As in PlentyChess: y = L3 [b, a], which are not made in that order. L2 takes a slice.
inline Head joined_head() {
    Head head;
    const Head::Value a = head.dual(head.affine(Head::kTransformer, {.outputs = 9}));
    const Head::Value b =
        head.activate(head.affine(head.slice(a, 3, 13), {.outputs = 20}), {Activation::crelu});
    head.affine(head.concatenate(b, a), {.outputs = 1});
    return head;
}

// As in Cinder: a two-sided activation, and a path from it that has no bias.
inline Head two_sided_head() {
    Head head;
    const Head::Value sums = head.affine(Head::kTransformer, {.outputs = 16});
    const Head::Value positive = head.activate(sums, {Activation::squared_relu});
    const Head::Value a = head.concatenate(
        positive, head.activate(head.activate(sums, {Activation::negate}), {Activation::squared_relu}));
    const Head::Value b = head.activate(head.affine(a, {.outputs = 7}), {Activation::relu});
    const Head::Value output = head.affine(b, {.outputs = 1});
    head.add(output, head.affine(a, {.outputs = 1, .has_bias = false}));
    return head;
}

// Layers beyond the shape's own are stored as its last.
inline Shape with_head(Shape shape, const Head& head) {
    shape.head = head;
    shape.set_width(shape.width);
    shape.quantisation.layers.resize(head.layers.size(),
                                     Quantisation::Layer(shape.quantisation.layers.back()));
    return shape;
}

}  // namespace plyline::nnue

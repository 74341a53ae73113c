// Operations whose gradient autograd takes from us, so that only one file needs its heavy header.
#pragma once

#include <functional>
#include <vector>

#include <ATen/core/Tensor.h>

namespace plyline::train {

// From the gradient at the result to those at the inputs. An undefined tensor stands for zeros.
using Backward = std::function<std::vector<at::Tensor>(const at::Tensor&)>;

// `result` was computed from the inputs without autograd. `backward` runs once, and is then destroyed.
at::Tensor with_gradient(const std::vector<at::Tensor>& inputs, const at::Tensor& result, Backward backward);

// function(input), of which only the input is kept: the backward pass calls it again, with `true`. Weights
// that it uses get their gradients then. The input must need a gradient.
at::Tensor recomputed(const at::Tensor& input,
                      const std::function<at::Tensor(const at::Tensor&, bool)>& function);

}  // namespace plyline::train

#include "train/torch/own_gradient.h"

#include <utility>

#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/functions/utils.h>

namespace plyline::train {
namespace {

using torch::autograd::variable_list;

class OwnGradient final : public torch::autograd::Node {
public:
    explicit OwnGradient(Backward backward) : backward_(std::move(backward)) {}

protected:
    variable_list apply(variable_list&& gradients) override {
        const at::Tensor gradient = std::move(gradients).front();
        return gradient.defined() ? std::exchange(backward_, {})(gradient) : variable_list(num_outputs());
    }

private:
    Backward backward_;
};

}  // namespace

at::Tensor with_gradient(const std::vector<at::Tensor>& inputs, const at::Tensor& result, Backward backward) {
    // An alias, so that `backward` may hold the result without holding itself.
    at::Tensor tracked = result.variable_data();
    // The kind of pointer differs between versions of libtorch.
    std::unique_ptr<torch::autograd::Node> made = std::make_unique<OwnGradient>(std::move(backward));
    const decltype(torch::autograd::Edge::function) node(std::move(made));
    node->set_next_edges(torch::autograd::collect_next_edges(inputs));
    torch::autograd::set_history(tracked, node);
    return tracked;
}

at::Tensor recomputed(const at::Tensor& input,
                      const std::function<at::Tensor(const at::Tensor&, bool)>& function) {
    const at::Tensor kept = input.detach();
    const at::Tensor result = [&] {
        const at::NoGradGuard no_gradient;
        return function(kept, false);
    }();
    return with_gradient({input}, result, [kept, function](const at::Tensor& gradient) {
        const at::AutoGradMode with_gradients(true);
        const at::Tensor again = kept.detach().set_requires_grad(true);
        function(again, true).backward(gradient);
        return std::vector{again.grad()};
    });
}

}  // namespace plyline::train

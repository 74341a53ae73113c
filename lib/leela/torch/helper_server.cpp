#include "leela/torch/helper_server.h"

#include <algorithm>
#include <map>

#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>

#include "core/error.h"
#include "leela/engine/helper_channel.h"
#include "leela/torch/cpu_operators.h"
#include "leela/torch/model.h"
#include "train/failure.h"
#include "train/torch/device.h"
#include "train/torch/threads.h"

namespace plyline::leela {
namespace {

using Status = HelperChannel::Status;

// An Evaluation is a row of floats.
constexpr int64_t kEvaluationFloats = kPolicySize + 4;
static_assert(sizeof(Evaluation) == kEvaluationFloats * sizeof(float));

void answer(const HelperChannel& channel, Status status, std::string_view text = "") {
    channel.send_one(status);
    channel.send_text(text);
}

template <typename Head>
size_t place_of(const std::string& name, const std::vector<Head>& heads) {
    return static_cast<size_t>(std::ranges::find(heads, name, &Head::name) - heads.begin());
}

at::Device chosen_device(const std::string& name, size_t threads) {
    const std::string device = train::resolve_device(name);
    train::use_device(device);
    train::use_threads(threads);
    return {device};
}

// Its members are received in their order.
class ServedNet {
public:
    ServedNet(const HelperChannel& channel, size_t threads)
        : shape_(parse_shape(channel.receive_text())),
          device_(chosen_device(channel.receive_text(), threads)),
          policy_head_(place_of(channel.receive_text(),
                                shape_.attention_policy.value_or(AttentionPolicyShape()).heads)),
          value_head_(place_of(channel.receive_text(), shape_.value_heads)),
          uploader_(device_),
          model_(
              shape_, [this](const std::string& name) -> const at::Tensor& { return weights_.at(name); },
              uploader_) {
        answer(channel, Status::done, device_.str());
        for (const Parameter& parameter : parameters_of(shape_)) {
            const std::vector<size_t>& sizes = parameter.tensor.shape;
            const at::Tensor values = at::empty(std::vector<int64_t>(sizes.begin(), sizes.end()));
            channel.receive(std::span(values.data_ptr<float>(), parameter.tensor.size()));
            weights_[parameter.tensor.name] = placed(parameter, values);
        }
        train::keep_freed_memory();
        answer(channel, Status::done);
    }

    void evaluate(std::span<const InputPlanes> inputs, std::span<Evaluation> results) const {
        // Enough to fill a GPU, or for each weight that a core fetches to be used many times.
        const size_t most = device_.is_cpu() ? 12 : 512;
        // A thread with positions of its own keeps their activations in its cache, and waits for no other.
        const size_t threads =
            device_.is_cpu() && inputs.size() >= train::free_threads() ? train::free_threads() : 1;
        train::parallel_for(threads, [&](size_t thread) {
            const at::NoGradGuard no_gradient;
            const size_t end = inputs.size() * (thread + 1) / threads;
            for (size_t first = inputs.size() * thread / threads; first < end; first += most) {
                const at::Tensor rows = evaluate(inputs.subspan(first, std::min(most, end - first))).cpu();
                std::memcpy(static_cast<void*>(&results[first]), rows.data_ptr(), rows.nbytes());
            }
        });
    }

private:
    at::Tensor placed(const Parameter& parameter, const at::Tensor& values) const {
        if (parameter.role == Role::kernel) {
            return values.to(device_).contiguous(at::MemoryFormat::ChannelsLast);
        }
        const bool is_product = parameter.group == train::Group::matrix;
        return is_product && device_.is_cpu() ? on_cpu::packed(values) : values.to(device_);
    }

    at::Tensor evaluate(std::span<const InputPlanes> inputs) const {
        std::vector<uint64_t> bits;
        std::vector<float> rule50;
        for (const InputPlanes& input : inputs) {
            bits.insert(bits.end(), input.bits.begin(), input.bits.end());
            rule50.push_back(input.rule50_value(Rule50Scale::trainer));
        }
        const auto [ranks, counts] =
            uploader_.send(train::HostArray(bits, at::kByte), train::HostArray(rule50, at::kFloat));
        constexpr Model::Pass kPass = Model::Pass::inference;
        const at::Tensor body = model_.body(input_planes(ranks, counts), kPass);
        return at::cat({model_.policies(body, {&policy_head_, 1}, kPass).front(),
                        model_.value(body, value_head_, kPass).logits.softmax(1),
                        shape_.has_moves_left() ? model_.moves_left(body, kPass)
                                                : counts.new_zeros({std::ssize(inputs), 1})},
                       1);
    }

    Shape shape_;
    at::Device device_;
    size_t policy_head_;
    size_t value_head_;
    train::Uploader uploader_;
    std::map<std::string, at::Tensor> weights_;
    Model model_;
};

[[noreturn]] void serve(const HelperChannel& channel) {
    const auto request = channel.receive_one<HelperChannel::Request>();
    if (request.layout != HelperChannel::Request().layout) {
        throw UsageError("{} is from another version of plyline", kHelperName);
    }
    const at::NoGradGuard no_gradient;
    const ServedNet net(channel, request.threads);
    for (;;) {
        std::vector<InputPlanes> inputs(channel.receive_one<uint64_t>());
        channel.receive(std::span(inputs));
        std::vector<Evaluation> results(inputs.size());
        net.evaluate(inputs, results);
        answer(channel, Status::done);
        channel.send(std::span(results));
    }
}

}  // namespace

void serve_inference(Descriptor socket) {
    const HelperChannel channel(std::move(socket));
    try {
        serve(channel);
    } catch (const HelperChannel::Closed&) {
        return;
    } catch (const UsageError& error) {
        answer(channel, Status::misused, error.what());
    } catch (const std::exception& error) {
        answer(channel, Status::failed, train::describe_failure(error));
    }
}

}  // namespace plyline::leela

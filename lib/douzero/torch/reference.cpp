#include "douzero/torch/reference.h"

#include <ATen/Parallel.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/zeros.h>
#include <fmt/format.h>

#include "douzero/frame.h"
#include "douzero/observation.h"
#include "douzero/parameters.h"
#include "train/torch/torch_learner.h"

namespace plyline::douzero {
namespace {

using Tensors = std::array<at::Tensor, kTensors>;

at::Tensor as_floats(const kernels::OnesMatrix& matrix, size_t columns, at::Device device) {
    const kernels::OnesView ones = matrix.view();
    std::vector<uint8_t> bytes(ones.rows() * columns);
    for (size_t row = 0; row < ones.rows(); ++row) {
        for (const uint16_t column : ones.row(row)) {
            bytes[row * columns + column] = 1;
        }
    }
    return train::to_device(bytes.data(), {static_cast<int64_t>(ones.rows()), static_cast<int64_t>(columns)},
                            at::kByte, device)
        .to(at::kFloat);
}

// The last output.
at::Tensor run_lstm(const Tensors& net, std::span<const doudizhu::View> views, at::Device device) {
    at::Tensor output = at::zeros({std::ssize(views), int64_t{kCells}}, device);
    at::Tensor memory = output;
    for (size_t round = 0; round < kRounds; ++round) {
        kernels::OnesMatrix ones;
        for (const doudizhu::View& view : views) {
            add_round(view, round, ones);
            ones.end_row();
        }
        const std::vector<at::Tensor> gates =
            at::addmm(net[kRoundBias], as_floats(ones, kRoundInputs, device), net[kRoundKernel])
                .add(at::addmm(net[kRecurrentBias], output, net[kRecurrentKernel]))
                .chunk(4, 1);
        memory = gates[1].sigmoid().mul(memory).add(gates[0].sigmoid().mul(gates[2].tanh()));
        output = gates[3].sigmoid().mul(memory.tanh());
    }
    return output;
}

at::Tensor move_values(const Tensors& net, const doudizhu::Decisions& decisions, at::Device device) {
    const doudizhu::Seat seat = decisions.views.front().seat;
    kernels::OnesMatrix states;
    kernels::OnesMatrix moves;
    std::vector<int64_t> owners;
    for (size_t index = 0; index < decisions.size(); ++index) {
        add_state(decisions.views[index], states);
        states.end_row();
        for (const doudizhu::Cards move : decisions.moves_of(index)) {
            add_move(seat, move, moves);
            moves.end_row();
            owners.push_back(static_cast<int64_t>(index));
        }
    }
    const at::Tensor rows = train::to_device(owners.data(), {std::ssize(owners)}, at::kLong, device);
    const at::Tensor inputs = as_floats(states, input_count(seat), device)
                                  .index_select(0, rows)
                                  .add(as_floats(moves, input_count(seat), device));
    at::Tensor flow = at::cat({run_lstm(net, decisions.views, device).index_select(0, rows), inputs}, 1);
    for (size_t layer = 0; layer < kLayers; ++layer) {
        flow = at::addmm(net[bias_of(layer)], flow, net[kernel_of(layer)]).relu();
    }
    // In bfloat16, many moves would have the same value.
    const train::Autocast in_float32(device, false);
    return at::addmm(net[bias_of(kLayers)], flow.to(at::kFloat), net[kernel_of(kLayers)]).flatten();
}

std::vector<train::StoredTensor> stored_tensors(doudizhu::Seat seat) {
    std::vector<train::StoredTensor> stored;
    for (const train::TensorInfo& tensor : seat_tensors(seat)) {
        stored.push_back({tensor});
    }
    return stored;
}

class ReferenceLearner final : public train::TorchLearner {
public:
    ReferenceLearner(doudizhu::Seat seat, const train::LearnerRequest& request, bool is_mixed_precision)
        : TorchLearner(request, stored_tensors(seat), {}, is_mixed_precision), seat_(seat) {
        std::ranges::transform(seat_tensors(seat), net_.begin(),
                               [&](const train::TensorInfo& tensor) { return store().at(tensor.name); });
    }

    void initialise(uint64_t seed) override { write_initial_weights(*this, seat_, seed); }

private:
    Losses losses(const stream::Batch& batch, const train::Step* /*step*/) override {
        doudizhu::Decisions taken;
        std::vector<float> targets;
        for (const Frame& frame : checked_frames(batch)) {
            taken.add(frame.view, frame.move);
            targets.push_back(frame.target);
        }
        const at::Tensor wanted =
            train::to_device(targets.data(), {std::ssize(targets)}, at::kFloat, device());
        return {move_values(net_, taken, device()).sub(wanted).square().mean()};
    }

    doudizhu::Seat seat_;
    Tensors net_;
};

class ReferenceNet final : public QNet {
public:
    ReferenceNet(doudizhu::Seat seat, const std::string& device, bool is_mixed_precision)
        : tensors_(seat_tensors(seat)), device_(device), is_mixed_precision_(is_mixed_precision) {}

    std::string description() const override {
        return fmt::format("reference back end, {}, {}", device_.str(),
                           is_mixed_precision_ ? "bfloat16" : "float32");
    }

    void set_tensor(size_t tensor, std::span<const float> values) override {
        const std::vector<int64_t> extents(tensors_.at(tensor).shape.begin(),
                                           tensors_.at(tensor).shape.end());
        net_[tensor] = train::to_device(values.data(), extents, at::kFloat, device_);
    }

    void evaluate(const doudizhu::Decisions& decisions, std::span<float> values) override {
        const train::Autocast autocast(device_, is_mixed_precision_);
        const at::Tensor host = move_values(net_, decisions, device_).cpu();
        std::copy_n(host.data_ptr<float>(), values.size(), values.begin());
    }

private:
    std::vector<train::TensorInfo> tensors_;
    at::Device device_;
    bool is_mixed_precision_;
    Tensors net_;
};

}  // namespace

SeatLearners make_reference_learners(const train::LearnerRequest& request, bool is_mixed_precision) {
    SeatLearners learners;
    for (doudizhu::Seat seat = 0; seat < doudizhu::kSeats; ++seat) {
        learners[seat] = std::make_unique<ReferenceLearner>(seat, request, is_mixed_precision);
    }
    return learners;
}

SeatNets make_reference_nets(const std::string& device, size_t threads, bool is_mixed_precision) {
    at::set_num_threads(static_cast<int>(threads));
    SeatNets nets;
    for (doudizhu::Seat seat = 0; seat < doudizhu::kSeats; ++seat) {
        nets[seat] = std::make_unique<ReferenceNet>(seat, device, is_mixed_precision);
    }
    return nets;
}

}  // namespace plyline::douzero

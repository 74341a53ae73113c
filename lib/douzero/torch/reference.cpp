#include "douzero/torch/reference.h"

#include <ATen/ops/addmm.h>
#include <ATen/ops/cat.h>
#include <fmt/format.h>

#include "core/bytes.h"
#include "douzero/frame.h"
#include "douzero/observation.h"
#include "douzero/parameters.h"
#include "train/torch/autocast.h"
#include "train/torch/device.h"
#include "train/torch/threads.h"
#include "train/torch/torch_learner.h"

namespace plyline::douzero {
namespace {

using train::HostArray;
using Tensors = std::array<at::Tensor, kTensors>;

// Each row starts a new byte.
std::vector<uint8_t> as_bits(const kernels::OnesMatrix& matrix, size_t columns) {
    const kernels::OnesView ones = matrix.view();
    const size_t row_bytes = divide_up(columns, 8);
    std::vector<uint8_t> bytes(ones.rows() * row_bytes);
    for (size_t row = 0; row < ones.rows(); ++row) {
        for (const uint16_t column : ones.row(row)) {
            bytes[row * row_bytes + column / 8] |= static_cast<uint8_t>(1U << (column % 8));
        }
    }
    return bytes;
}

at::Tensor as_floats(const at::Tensor& bits, size_t columns) {
    return train::unpack_bits(bits.view({-1, static_cast<int64_t>(divide_up(columns, 8))}))
        .flatten(1)
        .narrow(1, 0, static_cast<int64_t>(columns))
        .to(at::kFloat);
}

// What the net reads of some decisions. It travels as bits, and is expanded on the device.
struct DeviceInputs {
    DeviceInputs(const doudizhu::Decisions& decisions, const train::Uploader& uploader) {
        const doudizhu::Seat seat = decisions.views.front().seat;
        kernels::OnesMatrix round_ones;
        kernels::OnesMatrix state_ones;
        kernels::OnesMatrix move_ones;
        std::vector<int32_t> decision_of_move;
        for (size_t index = 0; index < decisions.size(); ++index) {
            for (size_t round = 0; round < kRounds; ++round) {
                add_round(decisions.views[index], round, round_ones);
                round_ones.end_row();
            }
            add_state(decisions.views[index], state_ones);
            state_ones.end_row();
            for (const doudizhu::Cards move : decisions.moves_of(index)) {
                add_move(seat, move, move_ones);
                move_ones.end_row();
                decision_of_move.push_back(static_cast<int32_t>(index));
            }
        }
        const size_t width = input_count(seat);
        const auto [round_bits, state_bits, move_bits, indices] = uploader.send(
            HostArray(as_bits(round_ones, kRoundInputs), at::kByte),
            HostArray(as_bits(state_ones, width), at::kByte), HostArray(as_bits(move_ones, width), at::kByte),
            HostArray(decision_of_move, at::kInt));
        owners = indices.to(at::kLong);
        rounds = as_floats(round_bits, kRoundInputs);
        moves = as_floats(state_bits, width).index_select(0, owners).add_(as_floats(move_bits, width));
    }

    at::Tensor rounds;  // kRounds rows for each decision.
    at::Tensor moves;   // DouZero's x for each move,
    at::Tensor owners;  // and its decision.
};

// The last output.
at::Tensor run_lstm(const Tensors& net, const at::Tensor& rounds) {
    const at::Tensor read = at::addmm(net[kRoundBias], rounds, net[kRoundKernel]).view({-1, kRounds, kGates});
    at::Tensor output = rounds.new_zeros({read.size(0), kCells});
    at::Tensor memory = output;
    for (const at::Tensor& round : read.unbind(1)) {
        const std::vector<at::Tensor> gates =
            round.add(at::addmm(net[kRecurrentBias], output, net[kRecurrentKernel])).chunk(4, 1);
        memory = gates[1].sigmoid().mul(memory).add(gates[0].sigmoid().mul(gates[2].tanh()));
        output = gates[3].sigmoid().mul(memory.tanh());
    }
    return output;
}

at::Tensor move_values(const Tensors& net, const DeviceInputs& inputs) {
    at::Tensor flow = at::cat({run_lstm(net, inputs.rounds).index_select(0, inputs.owners), inputs.moves}, 1);
    for (size_t layer = 0; layer < kLayers; ++layer) {
        flow = at::addmm(net[bias_of(layer)], flow, net[kernel_of(layer)]).relu();
    }
    // In bfloat16, many moves would have the same value.
    const train::Autocast in_float32(flow.device(), train::Precision::float32);
    return at::addmm(net[bias_of(kLayers)], flow.to(at::kFloat), net[kernel_of(kLayers)]).flatten();
}

class ReferenceLearner final : public train::TorchLearner {
public:
    ReferenceLearner(doudizhu::Seat seat, const train::LearnerRequest& request, train::Precision precision)
        : TorchLearner(request, seat_parameters(seat), {}, precision,
                       fmt::format("{}.{}", train::kLossScaleName, doudizhu::kSeatNames[seat])) {
        std::ranges::transform(seat_tensors(seat), net_.begin(),
                               [&](const train::TensorInfo& tensor) { return leaf(tensor.name); });
    }

private:
    Losses losses(const stream::Batch& batch, const train::Step* /*step*/) override {
        doudizhu::Decisions taken;
        std::vector<float> targets;
        for (const Frame& frame : checked_frames(batch)) {
            taken.add(frame.view, frame.move);
            targets.push_back(frame.target);
        }
        const auto [wanted] = uploader().send(HostArray(targets, at::kFloat));
        return {move_values(net_, {taken, uploader()}).sub(wanted).square().mean()};
    }

    Tensors net_;
};

class ReferenceNet final : public QNet {
public:
    ReferenceNet(doudizhu::Seat seat, const std::string& device, train::Precision precision)
        : tensors_(seat_tensors(seat)), device_(device), precision_(precision), uploader_(device_) {}

    std::string description() const override {
        return fmt::format("reference back end, {}, {}", device_.str(), name_of(precision_));
    }

    void set_tensor(size_t tensor, std::span<const float> values) override {
        const std::vector<int64_t> extents(tensors_.at(tensor).shape.begin(),
                                           tensors_.at(tensor).shape.end());
        net_[tensor] = uploader_.send(HostArray(values, at::kFloat))[0].view(extents);
    }

    void evaluate(const doudizhu::Decisions& decisions, std::span<float> values) override {
        const train::Autocast autocast(device_, precision_);
        const at::Tensor host = move_values(net_, {decisions, uploader_}).cpu();
        std::copy_n(host.data_ptr<float>(), values.size(), values.begin());
    }

private:
    std::vector<train::TensorInfo> tensors_;
    at::Device device_;
    train::Precision precision_;
    train::Uploader uploader_;
    Tensors net_;
};

}  // namespace

SeatLearners make_reference_learners(const train::LearnerRequest& request, train::Precision precision) {
    SeatLearners learners;
    for (doudizhu::Seat seat = 0; seat < doudizhu::kSeats; ++seat) {
        learners[seat] = std::make_unique<ReferenceLearner>(seat, request, precision);
    }
    return learners;
}

SeatNets make_reference_nets(const std::string& device, size_t threads, train::Precision precision) {
    train::use_threads(threads);
    train::use_device(device);
    SeatNets nets;
    for (doudizhu::Seat seat = 0; seat < doudizhu::kSeats; ++seat) {
        nets[seat] =
            std::make_unique<ReferenceNet>(seat, device, train::resolve_precision(precision, device));
    }
    return nets;
}

}  // namespace plyline::douzero

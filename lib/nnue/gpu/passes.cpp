#include "nnue/gpu/passes.h"

#include "core/error.h"

namespace plyline::nnue::on_gpu {
namespace {

// So that 32 bits number the uses of rows, and the warps of any grid.
constexpr size_t kMostPositions = size_t{1} << 22;

std::vector<HeadStep> describe_steps(const HeadProgram& program, const Shape& shape, DeviceNet& net) {
    std::vector<HeadStep> steps;
    for (const HeadProgram::Step& step : program.steps) {
        const size_t layer = step.parameter;
        const auto inputs = static_cast<uint32_t>(layer == 0 ? 0 : shape.head.layers[layer].inputs);
        steps.push_back({step, net.published(Role::layer_weight, layer),
                         net.published(Role::layer_bias, layer), net.gradient(Role::layer_weight, layer),
                         net.gradient(Role::layer_bias, layer), inputs, padded(inputs), padded(step.width)});
    }
    return steps;
}

}  // namespace

Passes::Passes(const LearnerSettings& settings, DeviceNet& net, gpu::Device& device, const Launcher& launch)
    : settings_(settings),
      net_(net),
      device_(device),
      launch_(launch),
      packer_(settings, net.layout()),
      uploader_(device),
      program_(settings.shape.head),
      steps_(describe_steps(program_, settings.shape, net)),
      sent_steps_(gpu::Buffer<HeadStep>::of(device, steps_)),
      counters_(device, net.layout().zero_row() + 2) {}

void Passes::run(const stream::Batch& batch, const train::Step* step, double* loss_sum) {
    net_.finish_rows();
    reserve(batch.samples);
    const PackedBatch packed = packer_.pack(batch, settings_.lambda.at_or_for_validation(step),
                                            uploader_.reserve(packer_.most_bytes(batch.samples)));
    const Head head = {
        .inputs = packed.inputs(uploader_.send(packed.bytes)),
        .partial_outputs = partial_outputs_.data(),
        .partial_count = partial_count(),
        .steps = sent_steps_.data(),
        .step_count = static_cast<uint32_t>(steps_.size()),
        .output_place = program_.output,
        .rounding = QuantisationScale(settings_.activation_scale()),
        .psqt = {.table = net_.published(Role::psqt_weight),
                 .gradient = net_.gradient(Role::psqt_weight),
                 .stride = padded(settings_.shape.stacks),
                 .unit = QuantisationScale(settings_.weight_scale(Role::psqt_weight)).unit},
        .lines = {lines_.data(), program_.line_width},
        .loss = settings_.loss,
        .score_scale = static_cast<float>(settings_.shape.score_scale),
        .share = static_cast<float>(1 / (packed.total_weight * static_cast<double>(step ? step->parts : 1))),
        .trains = step != nullptr,
        .loss_sum = loss_sum};

    net_.publish(step != nullptr);
    if (step && step->part == 0) {
        net_.clear_gradient();
    }
    if (net_.has_integer_table()) {
        run_kernels<int16_t>(head, step);
    } else {
        run_kernels<float>(head, step);
    }
}

void Passes::reserve(size_t positions) {
    if (positions > kMostPositions) {
        throw Error("a GPU takes at most {} positions at once, not {}; use a smaller --batch-size",
                    kMostPositions, positions);
    }
    const size_t values = kPerspectives * positions * net_.layout().stride;
    sums_.reserve(device_, values * (net_.has_integer_table() ? sizeof(int16_t) : sizeof(float)));
    sum_deltas_.reserve(device_, values);
    partial_outputs_.reserve(device_, positions * partial_count() * steps_.front().width);
    lines_.reserve(device_, positions * 2 * program_.line_width);
    const size_t most_uses = packer_.most_rows(positions) + kPerspectives * positions;
    ranks_.reserve(device_, most_uses);
    users_.reserve(device_, most_uses);
    stretches_.reserve(device_, RowIndex::most_stretches(net_.layout().zero_row(), most_uses));
}

template <typename Cell>
void Passes::run_kernels(const Head& head, const train::Step* step) {
    const Shape& shape = settings_.shape;
    auto* sums = reinterpret_cast<Cell*>(sums_.data());
    const Transformer<Cell> transformer = {
        .sums = sums,
        .columns = net_.layout().columns,
        .activation = shape.activation,
        .unit = QuantisationScale(settings_.weight_scale(Role::transformer_weight)).unit,
        .rounding = head.rounding};
    const HeadStep& first = steps_.front();
    const FirstLayer layer = {.outputs = first.width,
                              .columns = transformer.columns,
                              .weights = first.weights,
                              .gradient = first.weight_gradient,
                              .partial_outputs = partial_outputs_.data(),
                              .deltas = head.lines.gradients_of(0) + first.result,
                              .delta_stride = size_t{2} * head.lines.width};
    launch_(SumRows<Cell>{head.inputs, net_.tables<Cell>(), sums});
    launch_(FirstLayerForward<Cell>{head.inputs, transformer, layer});
    launch_(head);
    if (!head.trains) {
        return;
    }
    for (const HeadStep& narrow : steps_) {
        if (narrow.kind == OperationKind::affine) {
            launch_(HeadGradient{head.inputs, narrow, head.lines});
        }
    }
    launch_(FirstLayerGradient<Cell>{head.inputs, transformer, layer});
    launch_(SumDeltas<Cell>{head.inputs, transformer, layer, sum_deltas_.data(),
                            settings_.activation_gradient(head.inputs.positions, *step),
                            static_cast<uint32_t>(shape.activated_width())});
    backward_rows(head.inputs);
}

void Passes::backward_rows(const Inputs& inputs) const {
    const TableGradient gradient = net_.table_gradient();
    const RowIndex index = {.counters = counters_.data(),
                            .user_count = counters_.data() + gradient.rows,
                            .stretch_count = counters_.data() + gradient.rows + 1,
                            .ranks = ranks_.data(),
                            .users = users_.data(),
                            .stretches = stretches_.data()};
    const size_t most_stretches =
        RowIndex::most_stretches(gradient.rows, size_t{inputs.active_rows} + inputs.views());
    counters_.clear();
    launch_(CountUses{inputs, index});
    launch_(ClaimPlaces{inputs.views(), index, gradient});
    launch_(PlaceUses{inputs, index});
    net_.put_off(RowGradients{index, static_cast<uint32_t>(most_stretches), sum_deltas_.data(), gradient});
}

}  // namespace plyline::nnue::on_gpu

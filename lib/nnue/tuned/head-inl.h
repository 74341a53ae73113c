// The head: its program and the loss, forward and backward. A block of positions with one stack
// makes the whole round trip in L1. Part of kernels.cpp.

HWY_BEFORE_NAMESPACE();
namespace plyline::nnue::tuned::HWY_NAMESPACE {

static_assert(HeadProgram::kBlock == kLine);

// A block's values from some place in their lines on, and the gradients by those.
inline Rows values_at(const HeadJob& job, size_t place) {
    return {job.scratch + place, line_stride(*job.program)};
}

inline Rows gradients_at(const HeadJob& job, size_t place) {
    return values_at(job, kHeadBlock * line_stride(*job.program) + place);
}

// Sums the first dense layer's products over both views and all tiles.
inline void gather_products(const HeadJob& job, std::span<const PlannedPosition> block, Rows outputs) {
    const size_t width = exchange_width(job.layers[0].set);
    for (size_t index = 0; index < block.size(); ++index) {
        const float* own = job.products + block[index].slots[0] * width;
        const float* other = job.products + block[index].slots[1] * width;
        if (width == 1) {
            float sum = 0;
            for (size_t tile = 0; tile < job.tiles; ++tile) {
                sum += own[tile * job.tile_stride] + other[tile * job.tile_stride];
            }
            for (size_t column = 0; column < kLine; column += kLanes) {
                store(hn::IfThenElseZero(hn::FirstN(kTag, column == 0 ? 1 : 0), splat(sum)),
                      outputs[index] + column);
            }
            continue;
        }
        for (size_t column = 0; column < width; column += kLanes) {
            Vector sum = hn::Zero(kTag);
            for (size_t tile = 0; tile < job.tiles; ++tile) {
                const size_t offset = tile * job.tile_stride + column;
                sum = hn::Add(sum, hn::Add(load(own + offset), load(other + offset)));
            }
            store(sum, outputs[index] + column);
        }
    }
}

inline void scatter_product_gradients(const HeadJob& job, std::span<const PlannedPosition> block,
                                      Rows gradients) {
    const size_t width = exchange_width(job.layers[0].set);
    for (size_t index = 0; index < block.size(); ++index) {
        const auto [own, other] = block[index].slots;
        const float gradient =
            width == 1 ? gradients[index][0]
                       : make_integers({gradients[index], width}, job.integer_gradients + own * width,
                                       job.integer_gradients + other * width);
        job.product_gradients[own] = gradient;
        job.product_gradients[other] = gradient;
    }
}

// One head block's numbers, a position to a lane.
struct alignas(kLine * sizeof(float)) LossBlock {
    std::array<float, kHeadBlock> outputs;
    std::array<float, kHeadBlock> scores;
    std::array<float, kHeadBlock> points;
    std::array<float, kHeadBlock> lambdas;
    std::array<float, kHeadBlock> weights;
    std::array<float, kHeadBlock> gradients;  // Of the step's mean loss, by the output.
};

inline void read_labels(const HeadJob& job, std::span<const PlannedPosition> positions, LossBlock& block) {
    const LabelReader read_label = *job.labels;
    for (size_t index = 0; index < positions.size(); ++index) {
        const Label label =
            read_label(positions[index].number, positions[index].score, positions[index].result);
        block.scores[index] = label.score;
        block.points[index] = label.points;
        block.lambdas[index] = label.lambda;
        block.weights[index] = label.weight;
    }
}

// Returns the weighted sum of the first `count` losses.
inline float compute_losses(const HeadJob& job, size_t count, LossBlock& block) {
    const auto score_scale = static_cast<float>(job.shape->score_scale);
    Vector total = hn::Zero(kTag);
    for (size_t index = 0; index < count; index += kLanes) {
        const Real predicted = Real(load(&block.outputs[index])) * score_scale;
        const Differentiated<Real> loss = loss_of<Real>(
            *job.loss, predicted,
            {load(&block.scores[index]), load(&block.points[index]), load(&block.lambdas[index])});
        const Real weight = load(&block.weights[index]);
        // A sigmoid hides an infinite output; zero times that does not.
        const Real checked = mul_add(predicted, 0.0F, weight * loss.value);
        total = hn::Add(total, hn::IfThenElseZero(lanes_below(count, index), checked.vector));
        store((weight * loss.derivative * (score_scale * job.gradient_scale)).vector,
              &block.gradients[index]);
    }
    return hn::ReduceSum(kTag, total);
}

// Backward, it adds to the gradients by the step's operands.
template <bool kIsForward>
void run_element_wise(const HeadJob& job, const HeadProgram::Step step, size_t count) {
    const QuantisationScale rounding(job.activation_scale);
    for (size_t column = 0; column < step.width; column += kLanes) {
        const Rows values = values_at(job, column);
        const Rows gradients = gradients_at(job, column);
        const hn::Mask<Tag> is_real = lanes_below(step.width, column);
        const auto add = [&](const Real& gradient, float* sum) HWY_ATTR {
            hn::StoreU(hn::Add(hn::LoadU(kTag, sum), hn::IfThenElseZero(is_real, gradient.vector)), kTag,
                       sum);
        };
        for (size_t index = 0; index < count; ++index) {
            float* line = values[index];
            const Partials<Real> result = element_wise<Real>(
                step, rounding, hn::LoadU(kTag, line + step.first), hn::LoadU(kTag, line + step.second));
            if constexpr (kIsForward) {
                hn::StoreU(hn::IfThenElseZero(is_real, result.value.vector), kTag, line + step.result);
            } else {
                const Real gradient = hn::LoadU(kTag, gradients[index] + step.result);
                add(gradient * result.by_first, gradients[index] + step.first);
                if (step.kind != OperationKind::activate) {
                    add(gradient * result.by_second, gradients[index] + step.second);
                }
            }
        }
    }
}

// Leaves the net's outputs in `losses`.
inline void head_forward(const HeadJob& job, std::span<const PlannedPosition> block, LossBlock& losses) {
    const size_t stack = block.front().stack;
    for (const HeadProgram::Step& step : job.program->steps) {
        if (step.kind != OperationKind::affine) {
            run_element_wise<true>(job, step, block.size());
            continue;
        }
        const HeadLayer& layer = job.layers[step.parameter];
        const Rows outputs = values_at(job, step.result);
        if (step.parameter == 0) {
            gather_products(job, block, outputs);
        } else {
            dense_forward(layer.set, layer.transposed + stack * layer.set.transposed_size(), block.size(),
                          values_at(job, step.first), outputs);
        }
        for (size_t index = 0; index < block.size(); ++index) {
            add_rows(layer.bias + stack * layer.set.padded_outputs, 1, 0,
                     {outputs[index], layer.set.padded_outputs});
        }
    }
    const Rows outputs = values_at(job, job.program->output);
    for (size_t index = 0; index < block.size(); ++index) {
        const auto [own, other] = block[index].slots;
        losses.outputs[index] = *outputs[index] + (job.psqt ? 0.5F * (job.psqt[own] - job.psqt[other]) : 0);
    }
}

inline void head_backward(const HeadJob& job, std::span<const PlannedPosition> block,
                          const LossBlock& losses) {
    const size_t stack = block.front().stack;
    const Rows lines = gradients_at(job, 0);
    std::fill_n(lines.values, block.size() * lines.stride, 0.0F);
    for (size_t index = 0; index < block.size(); ++index) {
        lines[index][job.program->output] = losses.gradients[index];
    }
    for (const HeadProgram::Step& step : std::views::reverse(job.program->steps)) {
        if (step.kind != OperationKind::affine) {
            run_element_wise<false>(job, step, block.size());
            continue;
        }
        const HeadLayer& layer = job.layers[step.parameter];
        const Rows gradients = gradients_at(job, step.result);
        const size_t matrix = stack * layer.set.matrix_size();
        if (layer.bias_gradient) {
            add_rows(gradients.values, block.size(), gradients.stride,
                     {layer.bias_gradient + stack * layer.set.padded_outputs, layer.set.padded_outputs});
        }
        if (step.parameter == 0) {
            scatter_product_gradients(job, block, gradients);
        } else {
            dense_backward(layer.set, layer.weights + matrix, block.size(), values_at(job, step.first),
                           gradients, gradients_at(job, step.first), layer.weight_gradient + matrix);
        }
    }
    for (size_t index = 0; job.psqt && index < block.size(); ++index) {
        job.psqt_gradients[block[index].slots[0]] = 0.5F * losses.gradients[index];
        job.psqt_gradients[block[index].slots[1]] = -0.5F * losses.gradients[index];
    }
}

inline void clear_head_gradients(const HeadJob& job) {
    for (const HeadLayer& layer : job.layers) {
        std::fill_n(layer.bias_gradient,
                    layer.bias_gradient ? job.shape->stacks * layer.set.padded_outputs : 0, 0.0F);
        std::fill_n(layer.weight_gradient,
                    layer.weight_gradient ? job.shape->stacks * layer.set.matrix_size() : 0, 0.0F);
    }
}

inline double run_head(const HeadJob& job) {
    const bool wants_gradient = job.product_gradients != nullptr;
    if (wants_gradient) {
        clear_head_gradients(job);
    }
    std::fill_n(job.scratch, head_scratch_size(*job.program), 0.0F);
    double loss = 0;
    LossBlock losses = {};
    for (std::span<const PlannedPosition> left = job.positions; !left.empty();) {
        size_t count = std::min(left.size(), kHeadBlock);
        while (left[count - 1].stack != left.front().stack) {
            --count;
        }
        head_forward(job, left.first(count), losses);
        read_labels(job, left.first(count), losses);
        loss += compute_losses(job, count, losses);
        if (wants_gradient) {
            head_backward(job, left.first(count), losses);
        }
        left = left.subspan(count);
    }
    return loss;
}

}  // namespace plyline::nnue::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

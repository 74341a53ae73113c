// The head: the small dense layers and the loss, forward and backward. A block of positions with one stack
// makes the whole round trip in L1. Part of kernels.cpp.

HWY_BEFORE_NAMESPACE();
namespace plyline::nnue::tuned::HWY_NAMESPACE {

// The matrices in a head job's scratch space.
struct HeadScratch {
    const HeadJob& job;

    Rows matrix(size_t index) const {
        return {job.scratch + index * kHeadBlock * job.row_stride, job.row_stride};
    }
    Rows output_gradients() const { return matrix(0); }
    Rows input_gradients() const { return matrix(1); }
    Rows inputs(size_t layer) const { return matrix(2 + 2 * layer); }
    Rows outputs(size_t layer) const { return matrix(3 + 2 * layer); }
};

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
        for (const size_t slot : block[index].slots) {
            if (width == 1) {
                job.product_gradients[slot] = gradients[index][0];
                continue;
            }
            for (size_t column = 0; column < width; column += kLanes) {
                store(load(gradients[index] + column), job.product_gradients + slot * width + column);
            }
        }
    }
}

HWY_INLINE hn::Mask<Tag> lanes_below(size_t end, size_t column) {
    return hn::FirstN(kTag, end > column ? end - column : 0);
}

// The padding of the next layer's inputs must be zero, or the padding of its weights would learn.
inline void activate_hidden(const Shape& shape, const DenseLayer& layer, size_t count, Rows outputs,
                            Rows inputs) {
    const size_t width = layer.activated_outputs();
    const size_t padded = round_up(width, kLine);
    const bool has_squares = layer.activation == Activation::squared_and_clipped;
    const size_t last_line = round_up(has_squares ? 2 * width : width, kLine) - kLine;
    const Vector product_scale = splat(static_cast<float>(shape.product_scale));
    for (size_t index = 0; index < count; ++index) {
        std::fill_n(inputs[index] + last_line, kLine, 0.0F);
        for (size_t column = 0; has_squares && column < padded; column += kLanes) {
            const Vector value = load(outputs[index] + column);
            store(clip(hn::Mul(hn::Mul(value, value), product_scale)), inputs[index] + column);
        }
        for (size_t column = 0; column < padded; column += kLanes) {
            const Vector clipped =
                hn::IfThenElseZero(lanes_below(width, column), clip(load(outputs[index] + column)));
            hn::StoreU(clipped, kTag, inputs[index] + (has_squares ? width : 0) + column);
        }
    }
}

inline void unactivate_hidden(const Shape& shape, const DenseLayer& layer, size_t count, Rows outputs,
                              Rows input_gradients, Rows output_gradients) {
    const size_t width = layer.activated_outputs();
    const bool has_squares = layer.activation == Activation::squared_and_clipped;
    const Vector product_scale = splat(static_cast<float>(shape.product_scale));
    for (size_t index = 0; index < count; ++index) {
        for (size_t column = 0; column < round_up(layer.outputs, kLine); column += kLanes) {
            const float* incoming = input_gradients[index] + column;
            const Vector value = load(outputs[index] + column);
            Vector gradient = unclip(value, hn::LoadU(kTag, incoming + (has_squares ? width : 0)));
            if (has_squares) {
                const Vector scaled = hn::Mul(value, product_scale);
                const Vector square = hn::Mul(hn::Mul(value, value), product_scale);
                gradient = hn::MulAdd(unclip(square, load(incoming)), hn::Add(scaled, scaled), gradient);
            }
            store(hn::IfThenElseZero(lanes_below(width, column), gradient), output_gradients[index] + column);
        }
    }
}

// Leaves the net's outputs and the labels in `losses`.
inline void head_forward(const HeadJob& job, std::span<const PlannedPosition> block, LossBlock& losses) {
    const HeadScratch scratch = {job};
    const std::vector<DenseLayer>& layers = job.shape->layers;
    const size_t stack = block.front().stack;
    for (size_t index = 0; index < block.size(); ++index) {
        const PlannedPosition& position = block[index];
        losses.scores[index] = position.score;
        losses.points[index] = 0.5F * static_cast<float>(position.result + 1);
        losses.outputs[index] =
            job.psqt ? 0.5F * (job.psqt[position.slots[0]] - job.psqt[position.slots[1]]) : 0;
    }
    gather_products(job, block, scratch.outputs(0));
    for (size_t depth = 0; depth < layers.size(); ++depth) {
        const HeadLayer& layer = job.layers[depth];
        const Rows outputs = scratch.outputs(depth);
        if (depth > 0) {
            activate_hidden(*job.shape, layers[depth - 1], block.size(), scratch.outputs(depth - 1),
                            scratch.inputs(depth));
            dense_forward(layer.set, layer.transposed + stack * layer.set.transposed_size(), block.size(),
                          scratch.inputs(depth), outputs);
        }
        const bool feeds_output = layers[depth].has_skip || depth + 1 == layers.size();
        for (size_t index = 0; index < block.size(); ++index) {
            add_rows(layer.bias + stack * layer.set.padded_outputs, 1, 0,
                     {outputs[index], layer.set.padded_outputs});
        }
        for (size_t index = 0; feeds_output && index < block.size(); ++index) {
            losses.outputs[index] += outputs[index][layer.set.outputs - 1];
        }
    }
}

inline void head_backward(const HeadJob& job, std::span<const PlannedPosition> block,
                          const LossBlock& losses) {
    const HeadScratch scratch = {job};
    const std::vector<DenseLayer>& layers = job.shape->layers;
    const size_t stack = block.front().stack;
    const Rows gradients = scratch.output_gradients();
    for (size_t index = 0; index < block.size(); ++index) {
        std::fill_n(gradients[index], kLine, 0.0F);
    }
    for (size_t depth = layers.size(); depth-- > 0;) {
        const HeadLayer& layer = job.layers[depth];
        const bool feeds_output = layers[depth].has_skip || depth + 1 == layers.size();
        for (size_t index = 0; feeds_output && index < block.size(); ++index) {
            gradients[index][layer.set.outputs - 1] = losses.gradients[index];
        }
        add_rows(gradients.values, block.size(), gradients.stride,
                 {layer.bias_gradient + stack * layer.set.padded_outputs, layer.set.padded_outputs});
        if (depth > 0) {
            const size_t matrix = stack * layer.set.matrix_size();
            dense_backward(layer.set, layer.weights + matrix, block.size(), scratch.inputs(depth),
                           gradients.values, gradients.stride, scratch.input_gradients(),
                           layer.weight_gradient + matrix);
            unactivate_hidden(*job.shape, layers[depth - 1], block.size(), scratch.outputs(depth - 1),
                              scratch.input_gradients(), gradients);
        }
    }
    scatter_product_gradients(job, block, gradients);
    for (size_t index = 0; job.psqt && index < block.size(); ++index) {
        job.psqt_gradients[block[index].slots[0]] = 0.5F * losses.gradients[index];
        job.psqt_gradients[block[index].slots[1]] = -0.5F * losses.gradients[index];
    }
}

inline void clear_head_gradients(const HeadJob& job) {
    for (size_t depth = 0; depth < job.shape->layers.size(); ++depth) {
        const HeadLayer& layer = job.layers[depth];
        std::fill_n(layer.bias_gradient, job.shape->stacks * layer.set.padded_outputs, 0.0F);
        if (depth > 0) {
            std::fill_n(layer.weight_gradient, job.shape->stacks * layer.set.matrix_size(), 0.0F);
        }
    }
}

inline double run_head(const HeadJob& job) {
    const bool wants_gradient = job.product_gradients != nullptr;
    if (wants_gradient) {
        clear_head_gradients(job);
    }
    double loss = 0;
    LossBlock losses = {};
    for (std::span<const PlannedPosition> left = job.positions; !left.empty();) {
        size_t count = std::min(left.size(), kHeadBlock);
        while (left[count - 1].stack != left.front().stack) {
            --count;
        }
        head_forward(job, left.first(count), losses);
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

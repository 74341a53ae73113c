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
    Rows last_input_gradients() const { return matrix(2); }
    Rows inputs(size_t layer) const { return matrix(3 + 2 * layer); }
    Rows outputs(size_t layer) const { return matrix(4 + 2 * layer); }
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
        const auto [own, other] = block[index].slots;
        const float gradient = width == 1
                                   ? gradients[index][0]
                                   : make_whole({gradients[index], width}, job.whole_gradients + own * width,
                                                job.whole_gradients + other * width);
        job.product_gradients[own] = gradient;
        job.product_gradients[other] = gradient;
    }
}

HWY_INLINE hn::Mask<Tag> lanes_below(size_t end, size_t column) {
    return hn::FirstN(kTag, end > column ? end - column : 0);
}

// A dense layer's activation, and its gradient.
struct HiddenActivation {
    HiddenActivation(const HeadJob& job, const DenseLayer& layer)
        : kind(layer.activation),
          width(layer.activated_outputs()),
          ceiling(static_cast<float>(job.shape->hidden_ceiling)),
          square_scale(static_cast<float>(job.shape->square_scale)),
          grid(job.activation_grid) {}

    bool has_squares() const { return kind == Activation::squared_and_clipped; }
    HWY_INLINE Vector rounded(Vector value) const { return grid.scale > 0 ? grid.round_down(value) : value; }
    HWY_INLINE Vector square(Vector value) const {
        return rounded(hn::Mul(hn::Mul(value, value), splat(square_scale)));
    }

    // Zeros follow the activations, or the padding of the next layer's weights would learn.
    HWY_INLINE void forward(const float* outputs, float* activations) const {
        for (size_t column = 0; has_squares() && column < width; column += kLanes) {
            hn::StoreU(clip(square(load(outputs + column)), ceiling), kTag, activations + column);
        }
        activations += has_squares() ? width : 0;
        for (size_t column = 0; column < width; column += kLanes) {
            const Vector clipped = clip(rounded(load(outputs + column)), ceiling);
            hn::StoreU(kind == Activation::clipped_squared ? hn::Mul(clipped, clipped) : clipped, kTag,
                       activations + column);
        }
        for (size_t column = 0; column < kLine; column += kLanes) {
            hn::StoreU(hn::Zero(kTag), kTag, activations + width + column);
        }
    }

    HWY_INLINE void backward(const float* outputs, const float* incoming, std::span<float> gradients) const {
        for (size_t column = 0; column < gradients.size(); column += kLanes) {
            const Vector value = load(outputs + column);
            Vector gradient = hn::LoadU(kTag, incoming + (has_squares() ? width : 0) + column);
            if (kind == Activation::clipped_squared) {
                gradient = hn::Mul(gradient, hn::Add(value, value));
            }
            gradient = unclip(rounded(value), ceiling, gradient);
            if (has_squares()) {
                gradient = hn::MulAdd(unclip(square(value), ceiling, hn::LoadU(kTag, incoming + column)),
                                      hn::Mul(value, splat(2 * square_scale)), gradient);
            }
            store(hn::IfThenElseZero(lanes_below(width, column), gradient), &gradients[column]);
        }
    }

    Activation kind;
    size_t width;
    float ceiling;
    float square_scale;
    Grid grid;
};

// Where the activations of a layer that feeds the last one start among that one's inputs.
inline size_t start_in_last(const Shape& shape, size_t depth) {
    size_t start = 0;
    for (size_t earlier = 0; earlier < depth; ++earlier) {
        start += shape.layers[earlier].also_feeds_last ? shape.layers[earlier].activations() : 0;
    }
    return start;
}

// From the outputs of layer `depth` to the inputs of layer `fed`.
inline void activate_hidden(const HeadJob& job, size_t depth, size_t fed, size_t count) {
    const HiddenActivation activation(job, job.shape->layers[depth]);
    const Rows outputs = HeadScratch{job}.outputs(depth);
    const Rows inputs = HeadScratch{job}.inputs(fed);
    const size_t start = fed + 1 == job.shape->layers.size() ? start_in_last(*job.shape, depth) : 0;
    for (size_t index = 0; index < count; ++index) {
        activation.forward(outputs[index], inputs[index] + start);
    }
}

// From the gradients of the inputs that layer `depth` feeds to those of its outputs.
inline void unactivate_hidden(const HeadJob& job, size_t depth, size_t count) {
    const HeadScratch scratch = {job};
    const DenseLayer& layer = job.shape->layers[depth];
    const HiddenActivation activation(job, layer);
    const Rows from_last = {scratch.last_input_gradients().values + start_in_last(*job.shape, depth),
                            job.row_stride};
    const Rows incoming = depth + 2 == job.shape->layers.size() ? from_last : scratch.input_gradients();
    const Rows outputs = scratch.outputs(depth);
    const Rows gradients = scratch.output_gradients();
    const size_t added = layer.also_feeds_last ? layer.activations() : 0;
    for (size_t index = 0; index < count; ++index) {
        for (size_t column = 0; column < added; column += kLanes) {
            float* sum = incoming[index] + column;
            store(hn::Add(load(sum), hn::LoadU(kTag, from_last[index] + column)), sum);
        }
        activation.backward(outputs[index], incoming[index],
                            {gradients[index], round_up(layer.outputs, kLine)});
    }
}

// Leaves the net's outputs in `losses`.
inline void head_forward(const HeadJob& job, std::span<const PlannedPosition> block, LossBlock& losses) {
    const HeadScratch scratch = {job};
    const std::vector<DenseLayer>& layers = job.shape->layers;
    const size_t last = layers.size() - 1;
    const size_t stack = block.front().stack;
    for (size_t index = 0; index < block.size(); ++index) {
        const PlannedPosition& position = block[index];
        losses.outputs[index] =
            job.psqt ? 0.5F * (job.psqt[position.slots[0]] - job.psqt[position.slots[1]]) : 0;
    }
    gather_products(job, block, scratch.outputs(0));
    for (size_t depth = 0; depth <= last; ++depth) {
        const HeadLayer& layer = job.layers[depth];
        const Rows outputs = scratch.outputs(depth);
        if (depth > 0) {
            activate_hidden(job, depth - 1, depth, block.size());
            dense_forward(layer.set, layer.transposed + stack * layer.set.transposed_size(), block.size(),
                          scratch.inputs(depth), outputs);
        }
        for (size_t index = 0; index < block.size(); ++index) {
            add_rows(layer.bias + stack * layer.set.padded_outputs, 1, 0,
                     {outputs[index], layer.set.padded_outputs});
        }
        const size_t end = layer.set.outputs;
        for (size_t index = 0; (layers[depth].has_skip || depth == last) && index < block.size(); ++index) {
            losses.outputs[index] += outputs[index][end - 1];
        }
        for (size_t index = 0; layers[depth].has_difference_skip && index < block.size(); ++index) {
            losses.outputs[index] += outputs[index][end - 2] - outputs[index][end - 1];
        }
        if (layers[depth].also_feeds_last) {
            activate_hidden(job, depth, last, block.size());
        }
    }
}

inline void head_backward(const HeadJob& job, std::span<const PlannedPosition> block,
                          const LossBlock& losses) {
    const HeadScratch scratch = {job};
    const std::vector<DenseLayer>& layers = job.shape->layers;
    const size_t last = layers.size() - 1;
    const size_t stack = block.front().stack;
    const Rows gradients = scratch.output_gradients();
    for (size_t index = 0; index < block.size(); ++index) {
        std::fill_n(gradients[index], kLine, 0.0F);
    }
    for (size_t depth = layers.size(); depth-- > 0;) {
        const HeadLayer& layer = job.layers[depth];
        const size_t end = layer.set.outputs;
        for (size_t index = 0; (layers[depth].has_skip || depth == last) && index < block.size(); ++index) {
            gradients[index][end - 1] = losses.gradients[index];
        }
        for (size_t index = 0; layers[depth].has_difference_skip && index < block.size(); ++index) {
            gradients[index][end - 2] += losses.gradients[index];
            gradients[index][end - 1] -= losses.gradients[index];
        }
        add_rows(gradients.values, block.size(), gradients.stride,
                 {layer.bias_gradient + stack * layer.set.padded_outputs, layer.set.padded_outputs});
        if (depth > 0) {
            const size_t matrix = stack * layer.set.matrix_size();
            dense_backward(layer.set, layer.weights + matrix, block.size(), scratch.inputs(depth),
                           gradients.values, gradients.stride,
                           depth == last ? scratch.last_input_gradients() : scratch.input_gradients(),
                           layer.weight_gradient + matrix);
            unactivate_hidden(job, depth - 1, block.size());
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

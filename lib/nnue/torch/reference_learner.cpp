#include "nnue/torch/reference_learner.h"

#include <algorithm>

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/embedding_bag.h>
#include <ATen/ops/hardswish.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/log_sigmoid.h>

#include "nnue/learner/labels.h"
#include "nnue/sparse_batch.h"
#include "train/torch/torch_learner.h"

namespace plyline::nnue {
namespace {

using at::Tensor;

// Lists of rows to sum, as embedding_bag takes them: one bag for each perspective of each position.
struct Bags {
    std::vector<int64_t> rows;
    std::vector<int64_t> starts;

    template <typename List>
    void add(const List& list, size_t row_count, size_t position, const FeatureSet& features) {
        starts.push_back(std::ssize(rows));
        for (size_t index = 0; index < list.size(); ++index) {
            const size_t row = list[index];
            if (row >= row_count) {
                throw_bad_features(position, features);
            }
            rows.push_back(static_cast<int64_t>(row));
        }
    }

    // [position][perspective][column]
    Tensor sum(const Tensor& table, const train::Uploader& uploader) const {
        const auto [sent_rows, sent_starts] =
            uploader.send(train::HostArray(rows, at::kLong), train::HostArray(starts, at::kLong));
        const Tensor sums = std::get<0>(at::embedding_bag(table, sent_rows, sent_starts));
        return sums.view({-1, kPerspectives, table.size(1)});
    }
};

struct Inputs {
    Inputs(const LearnerSettings& settings, const stream::Batch& batch, const BatchLambda& lambda) {
        const FeatureSet& features = *settings.shape.features;
        const SparseBatch sparse(batch.payload, batch.samples, features);
        const LabelReader read_label = {settings.loss.mates, {}, lambda};
        for (size_t position = 0; position < batch.samples; ++position) {
            const Material material = sparse.pieces[position];
            const unsigned count = features.pieces_in(material);
            check_labels(position, count, sparse.results[position]);
            for (size_t view = kPerspectives * position; view < kPerspectives * (position + 1); ++view) {
                pieces.add(sparse.features.subspan(view * kMostPieces, features.active_count(count)),
                           features.rows(), position, features);
                if (features.has_relations()) {
                    relations.add(sparse.relations_of(view), features.relation_rows(), position, features);
                }
            }
            stacks.push_back(static_cast<int64_t>(settings.shape.stack_of(material)));
            labels.push_back(read_label(position, sparse.scores[position], sparse.results[position]));
        }
    }

    Bags pieces;
    Bags relations;
    std::vector<int64_t> stacks;
    std::vector<Label> labels;
};

// Has the values of `rounded`, and the gradient of `exact`.
Tensor straight_through(const Tensor& rounded, const Tensor& exact) {
    return rounded.detach() + (exact - exact.detach());
}

// A scale of 0 leaves the values as they are, in all three of these.
Tensor to_integers(const Tensor& values, float scale) {
    if (scale == 0) {
        return values;
    }
    const Tensor scaled = values * scale;
    return straight_through(scaled.round(), scaled);
}

Tensor from_integers(const Tensor& values, float scale) {
    return scale == 0 ? values : values * (1 / scale);
}

Tensor round_down(const Tensor& values, float scale) {
    return scale == 0 ? values
                      : straight_through((values * scale + kFloorMargin).floor() * (1 / scale), values);
}

// Rounded values often lie exactly on a limit, where the gradient is to pass whatever libtorch's version.
Tensor clip_to(const Tensor& values, double ceiling) {
    const Tensor clipped = values.detach().clamp(0, ceiling);
    return values.where(clipped == values, clipped);
}

Tensor activated(const Tensor& x, const ActivationFunction& function, float scale) {
    switch (function.kind) {
        case Activation::identity:
            break;
        case Activation::negate:
            return -x;
        case Activation::relu:
            return x.relu();
        case Activation::crelu:
            return clip_to(round_down(x, scale), function.ceiling);
        case Activation::screlu:
            return clip_to(round_down(x, scale), function.ceiling).square();
        case Activation::squared_relu:
            return x.relu().square();
        case Activation::hard_swish:
            return at::hardswish(x);
        case Activation::clipped_square:
            return clip_to(round_down(x.square() * function.square_scale, scale), function.ceiling);
    }
    return x;
}

Tensor activated(const Tensor& sums, const TransformerFunction& function, float scale) {
    const Tensor clipped = clip_to(sums, function.ceiling);
    if (function.is_pairwise()) {
        const std::vector<Tensor> halves = clipped.chunk(2, -1);
        return round_down(halves[0] * halves[1] * function.product_scale, scale);
    }
    return function.kind == TransformerActivation::screlu ? clipped.square() : clipped;
}

Tensor expected_points(const Tensor& score, ScoreMapping mapping) {
    const Tensor win = ((score - mapping.offset) / mapping.scale).sigmoid();
    const Tensor defeat = ((-score - mapping.offset) / mapping.scale).sigmoid();
    return (1 + win - defeat) / 2;
}

// KL(target || sigmoid(logit)).
Tensor divergence(const Tensor& target, const Tensor& logit) {
    const Tensor rest = 1 - target;
    return target.xlogy(target) + rest.xlogy(rest) - target * at::log_sigmoid(logit) -
           rest * at::log_sigmoid(-logit);
}

Tensor mean_loss(const LossSettings& loss, const Tensor& predicted, const Tensor& labels) {
    const Tensor score = labels.select(1, 0);
    const Tensor points = labels.select(1, 1);
    const Tensor lambda = labels.select(1, 2);
    if (loss.kind == LossKind::power) {
        const Tensor teacher = expected_points(score, loss.data);
        const Tensor error =
            expected_points(predicted, loss.net) - (lambda * teacher + (1 - lambda) * points);
        const Tensor losses = error.abs().pow(loss.exponent) * (1 + loss.asymmetry * (error > 0));
        const Tensor interest = (teacher - 0.5).square() * teacher * (1 - teacher);
        const Tensor weights = 1 + loss.boost * interest.pow(loss.boost_exponent);
        return (losses * weights).sum() / weights.sum();
    }
    const Tensor teacher = (score / loss.data.scale).sigmoid();
    const Tensor logit = predicted / loss.net.scale;
    if (loss.kind == LossKind::cross_entropy) {
        return (lambda * divergence(teacher, logit) + (1 - lambda) * divergence(points, logit)).mean();
    }
    const Tensor target = lambda * teacher + (1 - lambda) * points;
    const Tensor error = logit.sigmoid() - target;
    const Tensor excess = loss.asymmetry + loss.draw_asymmetry * 2 * target.minimum(1 - target);
    return (error.square() * (1 + excess * (error > 0))).mean();
}

class ReferenceLearner final : public train::TorchLearner {
public:
    ReferenceLearner(const LearnerSettings& settings, const std::string& device)
        : TorchLearner({.optimiser = settings.optimiser, .threads = settings.threads, .device = device},
                       settings.stored_parameters(), {}, train::Precision::float32),
          settings_(settings),
          parameters_(shape_) {}

private:
    Losses losses(const stream::Batch& batch, const train::Step* step) override {
        const Inputs inputs(settings_, batch, settings_.lambda.at_or_for_validation(step));
        const auto [stacks, labels] = uploader().send(train::HostArray(inputs.stacks, at::kLong),
                                                      train::HostArray(inputs.labels, at::kFloat));
        const float scale = settings_.weight_scale(Role::transformer_weight);
        const Tensor sums =
            sum_rows(inputs, Role::transformer_weight, Role::transformer_factor, Role::relation_weight) +
            to_integers(find(Role::transformer_bias), scale);
        const Tensor activations =
            activated(from_integers(sums, scale), shape_.activation, settings_.activation_scale()).flatten(1);
        Tensor output = head(activations, stacks);
        if (shape_.has_psqt) {
            const Tensor psqt =
                from_integers(sum_rows(inputs, Role::psqt_weight, Role::psqt_factor, Role::relation_psqt),
                              settings_.weight_scale(Role::psqt_weight));
            output = output + (psqt.select(1, 0) - psqt.select(1, 1)).gather(1, stacks.unsqueeze(1)) / 2;
        }
        const Tensor loss = mean_loss(settings_.loss, output.squeeze(1) * shape_.score_scale,
                                      labels.view({output.size(0), -1}));
        // The penalty is no part of the loss that is reported.
        return {straight_through(loss, loss + settings_.loss.activation_gradient * activations.mean())};
    }

    // Undefined if the shape has none.
    Tensor find(Role role, size_t layer = 0) const {
        const std::optional<size_t> index = parameters_.index_of(role, layer);
        return index ? leaf(parameters_[*index].tensor.name) : Tensor();
    }

    Tensor with_factors(Tensor table, const Tensor& factors) const {
        if (!factors.defined()) {
            return table;
        }
        const int64_t zero_row = factors.size(0);
        const Tensor padded = at::cat({factors, factors.new_zeros({1, factors.size(1)})});
        for (size_t which = 0; which < 2; ++which) {
            std::vector<int64_t> rows(shape_.features->rows());
            for (size_t row = 0; row < rows.size(); ++row) {
                const uint16_t factor = factors_of(*shape_.features, row)[which];
                rows[row] = factor == kNoFactor ? zero_row : factor;
            }
            if (std::ranges::min(rows) < zero_row) {
                table = table + padded.index_select(0, uploader().send(train::HostArray(rows, at::kLong))[0]);
            }
        }
        return table;
    }

    // In integers if the weights are rounded, so that the sums are exact as the engine's are.
    Tensor sum_rows(const Inputs& inputs, Role own, Role factor, Role relation) const {
        const float scale = settings_.weight_scale(own);
        const Tensor sums =
            inputs.pieces.sum(to_integers(with_factors(find(own), find(factor)), scale), uploader());
        return shape_.features->has_relations()
                   ? sums + inputs.relations.sum(to_integers(find(relation), scale), uploader())
                   : sums;
    }

    Tensor merged(Role own, Role shared, size_t layer) const {
        const Tensor sum = shape_.head.layers[layer].has_shared_part ? find(own, layer) + find(shared, layer)
                                                                     : find(own, layer);
        const float scale = settings_.weight_scale(own, layer);
        return from_integers(to_integers(sum, scale), scale);
    }

    // Computes every stack and keeps each position's own.
    Tensor affine(size_t layer, const Tensor& values, const Tensor& stacks) const {
        const Tensor weight = merged(Role::layer_weight, Role::shared_weight, layer);
        const Tensor bias = shape_.head.layers[layer].has_bias
                                ? merged(Role::layer_bias, Role::shared_bias, layer).flatten()
                                : Tensor();
        return at::linear(values, weight.flatten(0, 1), bias)
            .view({-1, weight.size(0), weight.size(1)})
            .take_along_dim(stacks.view({-1, 1, 1}), 1)
            .squeeze(1);
    }

    Tensor result_of(const Operation& operation, const Tensor& first, const Tensor& second,
                     const Tensor& stacks) const {
        switch (operation.kind) {
            case OperationKind::affine:
                return affine(operation.parameter, first, stacks);
            case OperationKind::activate:
                return activated(first, operation.activation, settings_.activation_scale());
            case OperationKind::add:
                return first + second;
            case OperationKind::multiply:
                return first * second;
            case OperationKind::slice:
                return first.narrow(1, operation.parameter, operation.width);
            case OperationKind::concatenate:
                break;
        }
        return at::cat({first, second}, 1);
    }

    Tensor head(const Tensor& activations, const Tensor& stacks) const {
        std::vector<Tensor> values = {affine(0, activations, stacks)};
        for (const Operation& operation : std::span(shape_.head.operations).subspan(1)) {
            values.push_back(result_of(operation, values[operation.first], values[operation.second], stacks));
        }
        return values.back();
    }

    LearnerSettings settings_;
    const Shape& shape_ = settings_.shape;
    Parameters parameters_;
};

}  // namespace

std::unique_ptr<train::Learner> make_reference_learner(const LearnerSettings& settings,
                                                       const std::string& device) {
    return std::make_unique<ReferenceLearner>(settings, device);
}

}  // namespace plyline::nnue

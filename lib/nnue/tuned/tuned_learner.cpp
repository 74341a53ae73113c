#include "nnue/tuned/tuned_learner.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.h"
#include "nnue/tuned/psqt.h"
#include "nnue/tuned/tiled_net.h"

namespace plyline::nnue {
namespace tuned {
namespace {

// Wide enough for any head layer's inputs or outputs, and for a vector that starts within the last line.
size_t head_row_stride(const Shape& shape) {
    size_t widest = 0;
    for (size_t layer = 0; layer < shape.layers.size(); ++layer) {
        const MatrixSet set = matrix_set(shape, layer);
        widest = std::max({widest, set.padded_outputs, layer > 0 ? set.padded_inputs : 0});
    }
    return widest + kLine;
}

// What passes between the stages of a step, by slot.
struct Exchange {
    size_t views = 0;
    PageBuffer<Packed> sums;     // [tile][slot][kHalfTile]
    PageBuffer<float> products;  // [tile][slot][exchange width]
    PageBuffer<float> product_gradients;
    PageBuffer<float> psqt;
    PageBuffer<float> psqt_gradients;
};

// A step is: plan the batch, the tiles forward, the head forward and backward, the tiles backward, the
// update.
class TunedLearner final : public NnueLearner {
public:
    explicit TunedLearner(LearnerSettings learner_settings)
        : NnueLearner(std::move(learner_settings)),
          kernels_(best_kernels()),
          team_(shape(), settings().threads),
          net_(shape(), settings().optimiser.has_slow_weights(), team_, kernels_),
          plan_(shape(), team_.sparse_shares()),
          tiles_(tile_count(shape())),
          row_stride_(head_row_stride(shape())),
          scratch_size_(std::max(tile_scratch_size(*shape().features), head_scratch_size(row_stride_))),
          scratch_(team_.threads() * scratch_size_),
          sum_gradients_(team_.threads() * kChunkViews * kHalfTile),
          head_losses_(team_.head_shares()) {
        for (size_t row = 0; shape().is_factorised && row < shape().features->rows(); ++row) {
            factors_of_row_.push_back(factors_of(*shape().features, row));
        }
    }

    std::string description() const override {
        const std::string_view target = kernels_.target == "AVX3" ? "AVX-512" : kernels_.target;
        return fmt::format("tuned back end, {}, {} thread{}", target, team_.threads(),
                           team_.threads() == 1 ? "" : "s");
    }

    double gradient(const stream::Batch& batch, const train::Step& step) override {
        const double loss = forward(batch, settings().loss.lambda_at(step.progress), true);
        backward(nullptr);
        gradient_norm_ = net_.sum_gradients(nullptr);
        return loss;
    }

    void apply(const train::Step& step) override {
        net_.update(rule_of(step), train::clipping_factor(settings().optimiser, gradient_norm_), nullptr);
    }

    double train(const stream::Batch& batch, const train::Step& step) override {
        // Clipping needs the whole gradient first, and a lone bucket's rows are too few to gain from fusing.
        if (settings().optimiser.clip_norm > 0 || shape().features->buckets == 1) {
            return Learner::train(batch, step);
        }
        const double loss = forward(batch, settings().loss.lambda_at(step.progress), true);
        if (std::isfinite(loss)) {
            const Rule rule = rule_of(step);
            const TiledTensor* fused = net_.find(Role::transformer_weight);
            backward(&rule);
            net_.backlog().add(rule);
            mark_used_rows_up_to_date();
            if (net_.backlog().is_full()) {
                net_.catch_up();
            }
            net_.sum_gradients(fused);
            net_.update(rule, 1, fused);
        }
        return loss;
    }

    double validate(const stream::Batch& batch) override {
        return forward(batch, settings().loss.end_lambda, false);
    }

    void restart_optimiser() override { net_.restart_optimiser(); }

private:
    void read_state(size_t parameter, State state, std::span<float> values) const override {
        net_.read(parameter, state, values);
    }

    void write_state(size_t parameter, State state, std::span<const float> values) override {
        net_.write(parameter, state, values);
    }

    Rule rule_of(const train::Step& step) const {
        return Rule(train::update_rule(settings().optimiser, step.optimiser_step, step.learning_rate));
    }

    void mark_used_rows_up_to_date() {
        for (const size_t row : plan_.used_rows()) {
            net_.backlog().mark_up_to_date(row);
        }
    }

    size_t exchanged() const { return exchange_width(net_.merged(0).set); }
    float* scratch_of(size_t thread) { return &scratch_[thread * scratch_size_]; }

    void reserve_exchange(size_t views) {
        if (views > exchange_.views) {
            // The backward pass prefetches up to two blocks beyond its own views.
            exchange_ = {views,
                         PageBuffer<Packed>((tiles_ * views + 2 * kBlockViews) * kHalfTile),
                         PageBuffer<float>(tiles_ * views * exchanged()),
                         PageBuffer<float>(views * exchanged()),
                         PageBuffer<float>(views),
                         PageBuffer<float>(views)};
        }
    }

    // Runs tile_work(tile, share, thread) for every tile and share, and psqt_work(share, thread) in the gaps.
    template <typename TileWork, typename PsqtWork>
    void run_sparse(const TileWork& tile_work, const PsqtWork& psqt_work) {
        const size_t tile_tasks = tiles_ * team_.sparse_shares();
        team_.run(tile_tasks + (shape().has_psqt ? team_.sparse_shares() : 0),
                  [&](size_t task, size_t thread) {
                      if (task < tile_tasks) {
                          tile_work(task % tiles_, task / tiles_, thread);
                      } else {
                          psqt_work(task - tile_tasks, thread);
                      }
                  });
    }

    // Returns the mean loss. With `wants_gradient` it also runs the head backward and keeps the sums.
    double forward(const stream::Batch& batch, double lambda, bool wants_gradient) {
        if (batch.samples == 0) {
            throw Error("a batch has no positions");
        }
        const SparseBatch sparse(batch.payload, batch.samples);
        reserve_exchange(kPerspectives * batch.samples);
        plan_.sort(sparse);
        team_.run(plan_.chunks().size(), [&](size_t chunk, size_t /*thread*/) {
            plan_.list_rows(sparse, chunk);
            plan_.list_users(chunk);
        });
        plan_.list_used_rows();
        net_.merge_layers();
        run_sparse(
            [&](size_t tile, size_t share, size_t thread) {
                TileJob job = tile_job(tile, share, thread);
                job.sums = wants_gradient ? job.sums : nullptr;
                kernels_.forward_tile(job);
            },
            [&](size_t share, size_t thread) {
                TiledTensor* factors = net_.find(Role::psqt_factor);
                forward_psqt(psqt_job(share), net_.find(Role::psqt_weight)->weights(),
                             factors ? factors->weights() : nullptr, scratch_of(thread),
                             exchange_.psqt.data());
            });
        mark_used_rows_up_to_date();
        team_.run(team_.head_shares(), [&](size_t share, size_t thread) {
            HeadJob job = head_job(share, thread);
            job.lambda = static_cast<float>(lambda);
            job.product_gradients = wants_gradient ? job.product_gradients : nullptr;
            head_losses_[share] = kernels_.run_head(job);
        });
        return std::accumulate(head_losses_.begin(), head_losses_.end(), 0.0) /
               static_cast<double>(batch.samples);
    }

    // Given a rule, it updates the transformer's own rows on the way and stores no gradient for them.
    void backward(const Rule* rule) {
        run_sparse(
            [&](size_t tile, size_t share, size_t thread) {
                TileJob job = tile_job(tile, share, thread);
                job.rule = rule;
                kernels_.backward_tile(job);
            },
            [&](size_t share, size_t /*thread*/) {
                TiledTensor* factors = net_.find(Role::psqt_factor);
                backward_psqt(psqt_job(share), exchange_.psqt_gradients.data(),
                              net_.find(Role::psqt_weight)->gradient(share),
                              factors ? factors->gradient(share) : nullptr);
            });
    }

    PsqtJob psqt_job(size_t share) const {
        return {&shape(), &plan_, plan_.segments_of(share), factors_of_row_};
    }

    TileJob tile_job(size_t tile, size_t share, size_t thread) {
        TiledTensor& weights = *net_.find(Role::transformer_weight);
        TiledTensor& bias = *net_.find(Role::transformer_bias);
        TiledTensor* factors = net_.find(Role::transformer_factor);
        const MergedLayer& dense = net_.merged(0);
        const auto start_in = [&](const TiledTensor& tensor) { return tile * tensor.size / tiles_; };
        return {.shape = &shape(),
                .plan = &plan_,
                .segments = plan_.segments_of(share),
                .factors_of_row = factors_of_row_,
                .scratch = scratch_of(thread),
                .sum_gradients = &sum_gradients_[thread * kChunkViews * kHalfTile],
                .rows = weights.optimised(start_in(weights)),
                .backlog = &net_.backlog(),
                .factors = factors ? factors->weights() + start_in(*factors) : nullptr,
                .bias = bias.weights() + start_in(bias),
                .dense = dense.set,
                .tiles = tiles_,
                .dense_weights = &dense.weights[tile * dense.set.matrix_size()],
                .dense_transposed = &dense.transposed[tile * dense.set.transposed_size()],
                .sums = &exchange_.sums[tile * exchange_.views * kHalfTile],
                .products = &exchange_.products[tile * exchange_.views * exchanged()],
                .product_gradients = exchange_.product_gradients.data(),
                .weight_gradient = weights.gradient(share) + start_in(weights),
                .factor_gradient = factors ? factors->gradient(share) + start_in(*factors) : nullptr,
                .bias_gradient = bias.gradient(share) + start_in(bias),
                .dense_gradient =
                    net_.find(Role::layer_weight)->gradient(share) + tile * dense.set.matrix_size()};
    }

    HeadJob head_job(size_t share, size_t thread) {
        const std::span<const PlannedPosition> positions = plan_.positions();
        const Range part = even_part(positions.size(), share, team_.head_shares());
        HeadJob job = {.shape = &shape(),
                       .positions = positions.subspan(part.begin, part.size()),
                       .scratch = scratch_of(thread),
                       .row_stride = row_stride_,
                       .products = exchange_.products.data(),
                       .tiles = tiles_,
                       .tile_stride = exchange_.views * exchanged(),
                       .psqt = shape().has_psqt ? exchange_.psqt.data() : nullptr,
                       .loss = settings().loss.kind,
                       .position_weight = 1 / static_cast<float>(positions.size()),
                       .product_gradients = exchange_.product_gradients.data(),
                       .psqt_gradients = exchange_.psqt_gradients.data()};
        for (size_t layer = 0; layer < shape().layers.size(); ++layer) {
            const MergedLayer& merged = net_.merged(layer);
            job.layers.at(layer) = {
                .set = merged.set,
                .weights = merged.weights.data(),
                .transposed = merged.transposed.data(),
                .bias = merged.bias.data(),
                .weight_gradient =
                    layer > 0 ? net_.find(Role::layer_weight, layer)->gradient(share) : nullptr,
                .bias_gradient = net_.find(Role::layer_bias, layer)->gradient(share)};
        }
        return job;
    }

    Kernels kernels_;
    Team team_;
    mutable TiledNet net_;  // Reading it works off its backlog.
    BatchPlan plan_;
    size_t tiles_;
    size_t row_stride_;
    size_t scratch_size_;
    PageBuffer<float> scratch_;
    PageBuffer<Packed> sum_gradients_;
    std::vector<double> head_losses_;
    std::vector<std::array<uint16_t, 2>> factors_of_row_;
    Exchange exchange_;
    double gradient_norm_ = 0;
};

}  // namespace
}  // namespace tuned

std::unique_ptr<train::Learner> make_tuned_learner(LearnerSettings settings) {
    return std::make_unique<tuned::TunedLearner>(std::move(settings));
}

}  // namespace plyline::nnue

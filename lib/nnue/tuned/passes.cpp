#include "nnue/tuned/passes.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"

namespace plyline::nnue::tuned {
namespace {

std::vector<HeadLayer> head_layers_of(TiledNet& net, size_t layers, size_t share) {
    std::vector<HeadLayer> all;
    for (size_t layer = 0; layer < layers; ++layer) {
        const MergedLayer& merged = net.merged(layer);
        all.push_back({merged.set, merged.weights.data(), merged.transposed.data(), merged.bias.data(),
                       layer > 0 ? net.gradient_part(Role::layer_weight, share, layer) : nullptr,
                       net.gradient_part(Role::layer_bias, share, layer)});
    }
    return all;
}

}  // namespace

Passes::Passes(const LearnerSettings& settings, TiledNet& net, Team& team, const Kernels& kernels)
    : settings_(settings),
      shape_(settings.shape),
      net_(net),
      team_(team),
      kernels_(kernels),
      plan_(shape_, team),
      relation_plan_(*shape_.features, team),
      program_(shape_.head),
      tiles_(tile_count(shape_)),
      scratch_size_(std::max(tile_scratch_size(shape_), head_scratch_size(program_))),
      scratch_(team.threads() * scratch_size_),
      sum_gradients_(team.threads() * kChunkViews * kHalfTile),
      part_tables_(tiles_ * plan_.most_parts() * shape_.features->bucket_rows * kTileWidth),
      head_losses_(team.head_shares()),
      squared_sum_gradients_(tiles_ * team.sparse_shares()) {
    for (size_t row = 0; shape_.is_factorised && row < shape_.features->rows(); ++row) {
        factors_of_row_.push_back(factors_of(*shape_.features, row));
    }
    score_weights_ = position_weights(settings.loss);
    if (has_relations() && settings.weight_scale(Role::relation_weight) > 0) {
        const size_t size = tiles_ * shape_.features->relation_rows() * kTileWidth;
        const bool fits_bytes = settings.has_byte_relations();
        relation_bytes_ = PageBuffer<int8_t>(fits_bytes ? size : 0);
        relation_shorts_ = PageBuffer<int16_t>(fits_bytes ? 0 : size);
    }
    for (size_t share = 0; share < team.head_shares(); ++share) {
        head_layers_.push_back(head_layers_of(net, shape_.head.layers.size(), share));
    }
}

double Passes::forward(const stream::Batch& batch, const train::Step* step) {
    plan_batch(batch);
    net_.prepare(step != nullptr);
    if (has_relations()) {
        stage_relations();
    }
    forward_tiles(step != nullptr);
    return run_head(step);
}

void Passes::backward(const train::Step& step) {
    net_.begin_gradient(step);
    const bool may_fuse = net_.may_fuse_relations(step);
    backward_tiles(settings_.activation_gradient(plan_.positions().size(), step), may_fuse);
    if (has_relations() && shape_.has_psqt) {
        backward_relations_psqt();
    }
    net_.sum_gradients(step);
    if (may_fuse) {
        net_.fuse_relations_within(
            relation_plan_.most_gain() *
            std::accumulate(squared_sum_gradients_.begin(), squared_sum_gradients_.end(), 0.0));
    }
    if (has_relations()) {
        backward_relations();
    }
}

void Passes::reserve_exchange(size_t views) {
    if (views > exchange_.views) {
        // The backward pass prefetches up to two blocks beyond its own views.
        exchange_ = {views,
                     PageBuffer<Packed>((tiles_ * views + 2 * kBlockViews) * kHalfTile),
                     PageBuffer<float>(tiles_ * views * exchanged()),
                     PageBuffer<float>(views + 2 * kBlockViews),
                     PageBuffer<int16_t>((views + 2 * kBlockViews) * exchanged()),
                     PageBuffer<float>(views),
                     PageBuffer<float>(views)};
    }
}

void Passes::plan_batch(const stream::Batch& batch) {
    if (batch.samples == 0) {
        throw Error("a batch has no positions");
    }
    const SparseBatch sparse(batch.payload, batch.samples, *shape_.features);
    reserve_exchange(kPerspectives * batch.samples);
    plan_.build(sparse);
    if (has_relations()) {
        relation_plan_.build(sparse, plan_);
    }
}

void Passes::stage_relations() {
    const size_t psqt_tasks = shape_.has_psqt ? team_.head_shares() : 0;
    team_.run(psqt_tasks + tiles_ * relation_plan_.bands(), [&](size_t task, size_t /*thread*/) {
        if (task >= psqt_tasks) {
            kernels_.stage_relations(relation_job(task - psqt_tasks));
            return;
        }
        forward_relation_psqt(relation_plan_,
                              even_part(kPerspectives * plan_.positions().size(), task, psqt_tasks),
                              shape_.stacks, net_.weights(Role::relation_psqt),
                              settings_.weight_scale(Role::relation_psqt), exchange_.psqt.data());
    });
    for (size_t band = 0; band < relation_plan_.bands(); ++band) {
        net_.rows(Role::relation_weight).mark_up_to_date(relation_plan_.used_rows(band));
    }
}

template <typename TileWork, typename PsqtWork>
void Passes::run_sparse(const TileWork& tile_work, const PsqtWork& psqt_work) {
    const size_t tile_tasks = tiles_ * team_.sparse_shares();
    team_.run(tile_tasks + (shape_.has_psqt ? team_.sparse_shares() : 0), [&](size_t task, size_t thread) {
        if (task < tile_tasks) {
            tile_work(task % tiles_, task / tiles_, thread);
        } else {
            psqt_work(task - tile_tasks, thread);
        }
    });
}

void Passes::forward_tiles(bool keeps_sums) {
    // Several tasks will read these rows, so none of them could bring them up to date.
    for (const SplitBucket& split : plan_.split_buckets()) {
        const size_t bucket_rows = shape_.features->bucket_rows;
        net_.rows(Role::transformer_weight)
            .catch_up({split.bucket * bucket_rows, (split.bucket + 1) * bucket_rows});
    }
    run_sparse(
        [&](size_t tile, size_t share, size_t thread) {
            TileJob job = tile_job(tile, share, thread);
            job.sums = keeps_sums ? job.sums : nullptr;
            kernels_.forward_tile(job);
        },
        [&](size_t share, size_t thread) {
            forward_psqt(psqt_job(share), net_.weights(Role::psqt_weight), net_.weights(Role::psqt_factor),
                         scratch_of(thread), exchange_.psqt.data());
        });
    net_.rows(Role::transformer_weight).mark_up_to_date(plan_.used_rows());
}

double Passes::run_head(const train::Step* step) {
    const LabelReader labels = {settings_.loss.mates, score_weights_,
                                settings_.lambda.at_or_for_validation(step)};
    auto weight = static_cast<double>(score_weights_.empty() ? plan_.positions().size() : 0);
    for (size_t index = 0; !score_weights_.empty() && index < plan_.positions().size(); ++index) {
        weight += labels.weight_of(plan_.positions()[index].score);
    }
    team_.run(team_.head_shares(), [&](size_t share, size_t thread) {
        HeadJob job = head_job(share, thread);
        job.labels = &labels;
        if (step) {
            job.gradient_scale = static_cast<float>(1 / (weight * static_cast<double>(step->parts)));
            job.product_gradients = exchange_.product_gradients.data();
            job.integer_gradients = exchange_.integer_gradients.data();
            job.psqt_gradients = exchange_.psqt_gradients.data();
        }
        head_losses_[share] = kernels_.run_head(job);
    });
    return std::accumulate(head_losses_.begin(), head_losses_.end(), 0.0) / weight;
}

void Passes::backward_tiles(float activation_gradient, bool measures) {
    run_sparse(
        [&](size_t tile, size_t share, size_t thread) {
            TileJob job = tile_job(tile, share, thread);
            job.activation_gradient = activation_gradient;
            double squares = 0;
            job.squared_sum_gradients = measures ? &squares : nullptr;
            kernels_.backward_tile(job);
            squared_sum_gradients_[share * tiles_ + tile] = squares;
        },
        [&](size_t share, size_t /*thread*/) {
            backward_psqt(psqt_job(share), exchange_.psqt_gradients.data(),
                          net_.gradient_part(Role::psqt_weight, share),
                          net_.gradient_part(Role::psqt_factor, share));
        });
    finish_split_buckets();
    net_.rows(Role::transformer_weight)
        .mark_gradient(plan_.used_rows(), net_.is_fusing(Role::transformer_weight));
}

void Passes::finish_split_buckets() {
    const std::span<const SplitBucket> splits = plan_.split_buckets();
    const size_t bands = team_.sparse_shares();
    team_.run(splits.size() * tiles_ * bands, [&](size_t task, size_t /*thread*/) {
        const SplitBucket& split = splits[task / bands / tiles_];
        const size_t tile = task / bands % tiles_;
        const std::span<const uint16_t> rows = plan_.used_rows(split);
        const Range band = even_part(rows.size(), task % bands, bands);
        kernels_.finish_split_rows({.rows = net_.row_tile(Role::transformer_weight, tile),
                                    .used_rows = rows.subspan(band.begin, band.size()),
                                    .bucket_rows = shape_.features->bucket_rows,
                                    .part_tables = part_table(tile, split.parts.begin),
                                    .parts = split.parts.size()});
    });
}

float* Passes::part_table(size_t tile, size_t part) {
    return part_tables_.data() +
           (tile * plan_.most_parts() + part) * shape_.features->bucket_rows * kTileWidth;
}

void Passes::backward_relations_psqt() {
    team_.run(relation_plan_.bands(), [&](size_t band, size_t /*thread*/) {
        backward_relation_psqt(relation_plan_, band, shape_.stacks, exchange_.psqt_gradients.data(),
                               net_.gradient_part(Role::relation_psqt, 0));
    });
}

// Tile by tile, so that the threads share one tile's gradients in L3.
void Passes::backward_relations() {
    team_.run(tiles_ * relation_plan_.bands(),
              [&](size_t task, size_t /*thread*/) { kernels_.backward_relations(relation_job(task)); });
    for (size_t band = 0; band < relation_plan_.bands(); ++band) {
        net_.rows(Role::relation_weight)
            .mark_gradient(relation_plan_.used_rows(band), net_.is_fusing(Role::relation_weight));
    }
}

IntegerRows Passes::integer_relations(size_t tile) {
    const size_t offset = tile * shape_.features->relation_rows() * kTileWidth;
    return {relation_bytes_.size() > 0 ? &relation_bytes_[offset] : nullptr,
            relation_shorts_.size() > 0 ? &relation_shorts_[offset] : nullptr};
}

PsqtJob Passes::psqt_job(size_t share) const {
    return {&shape_, &plan_, plan_.segments_of(share), factors_of_row_,
            settings_.weight_scale(Role::psqt_weight)};
}

TileJob Passes::tile_job(size_t tile, size_t share, size_t thread) {
    const MergedLayer& dense = net_.merged(0);
    const size_t columns = activated_tile_width(shape_);
    return {
        .shape = &shape_,
        .plan = &plan_,
        .segments = plan_.segments_of(share),
        .factors_of_row = factors_of_row_,
        .scratch = scratch_of(thread),
        .sum_gradients = has_relations() ? nullptr : &sum_gradients_[thread * kChunkViews * kHalfTile],
        .weight_scale = settings_.weight_scale(Role::transformer_weight),
        .activation_scale = settings_.activation_scale(),
        .rows = net_.row_tile(Role::transformer_weight, tile),
        .relations = has_relations() ? &relation_plan_ : nullptr,
        .relation_weights = has_relations() ? net_.row_tile(Role::relation_weight, tile).weights : nullptr,
        .integer_relations = integer_relations(tile),
        .factors = net_.weights(Role::transformer_factor, tile),
        .bias = net_.weights(Role::transformer_bias, tile),
        .dense = dense.set,
        .tiles = tiles_,
        .dense_weights = &dense.weights[tile * dense.set.matrix_size()],
        .dense_transposed = &dense.transposed[tile * dense.set.transposed_size()],
        .dense_input_pairs = settings_.has_integer_products()
                                 ? &dense.input_pairs[tile * dense.set.transposed_size() / 2]
                                 : nullptr,
        .dense_scale = settings_.weight_scale(Role::layer_weight),
        .dense_output_pairs = &dense.output_pairs[tile * dense.set.paired_size()],
        .dense_units = &dense.units[tile],
        .sums = sums_of(tile),
        .products = &exchange_.products[tile * exchange_.views * exchanged()],
        .product_gradients = exchange_.product_gradients.data(),
        .integer_gradients = exchange_.integer_gradients.data(),
        .real_columns = std::min(columns, shape_.activated_width() - tile * columns),
        .factor_gradient = net_.gradient_part(Role::transformer_factor, share, 0, tile),
        .bias_gradient = net_.gradient_part(Role::transformer_bias, share, 0, tile),
        .dense_gradient = net_.gradient_part(Role::layer_weight, share) + tile * dense.set.matrix_size(),
        .part_tables = part_table(tile, 0)};
}

RelationJob Passes::relation_job(size_t task) {
    const size_t tile = task / relation_plan_.bands();
    return {.plan = &relation_plan_,
            .used_rows = relation_plan_.used_rows(task % relation_plan_.bands()),
            .rows = net_.row_tile(Role::relation_weight, tile),
            .integers = integer_relations(tile),
            .weight_scale = settings_.weight_scale(Role::relation_weight),
            .sum_gradients = sums_of(tile)};
}

HeadJob Passes::head_job(size_t share, size_t thread) {
    const std::span<const PlannedPosition> positions = plan_.positions();
    const Range part = even_part(positions.size(), share, team_.head_shares());
    return {.shape = &shape_,
            .program = &program_,
            .layers = head_layers_[share],
            .positions = positions.subspan(part.begin, part.size()),
            .scratch = scratch_of(thread),
            .products = exchange_.products.data(),
            .tiles = tiles_,
            .tile_stride = exchange_.views * exchanged(),
            .psqt = shape_.has_psqt ? exchange_.psqt.data() : nullptr,
            .activation_scale = settings_.activation_scale(),
            .loss = &settings_.loss};
}

}  // namespace plyline::nnue::tuned

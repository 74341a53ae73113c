// A batch's way through a tiled net and back, as stages that a team of threads shares. Forward: plan the
// batch, stage the relation rows, run the tiles, then the head both ways. Backward: the tiles, the split
// buckets, then the relation rows.
#pragma once

#include <array>
#include <vector>

#include "nnue/tuned/psqt.h"
#include "nnue/tuned/tiled_net.h"

namespace plyline::nnue::tuned {

class Passes {
public:
    Passes(const LearnerSettings& settings, TiledNet& net, Team& team, const Kernels& kernels);

    // Returns the mean loss. Without a step it validates the published weights, and no backward() may follow.
    double forward(const stream::Batch& batch, const train::Step* step);

    // In a fused step it updates the large matrices on its way, and otherwise stores their gradients.
    void backward(const train::Step& step);

private:
    // What passes between the stages, by slot.
    struct Exchange {
        size_t views = 0;
        PageBuffer<Packed> sums;     // [tile][slot][kHalfTile]. With relations, later their gradients.
        PageBuffer<float> products;  // [tile][slot][exchange width]
        PageBuffer<float> product_gradients;
        PageBuffer<int16_t> integer_gradients;
        PageBuffer<float> psqt;
        PageBuffer<float> psqt_gradients;
    };

    bool has_relations() const { return shape_.features->has_relations(); }
    size_t exchanged() const { return exchange_width(net_.merged(0).set); }
    float* scratch_of(size_t thread) { return &scratch_[thread * scratch_size_]; }
    Packed* sums_of(size_t tile) { return &exchange_.sums[tile * exchange_.views * kHalfTile]; }
    float* part_table(size_t tile, size_t part);
    IntegerRows integer_relations(size_t tile);

    void reserve_exchange(size_t views);
    void plan_batch(const stream::Batch& batch);
    void stage_relations();
    void forward_tiles(bool keeps_sums);
    double run_head(const train::Step* step);
    void backward_tiles(float activation_gradient, bool measures);
    void finish_split_buckets();
    void backward_relations_psqt();
    void backward_relations();

    // Runs tile_work(tile, share, thread) for every tile and share, and psqt_work(share, thread) in the gaps.
    template <typename TileWork, typename PsqtWork>
    void run_sparse(const TileWork& tile_work, const PsqtWork& psqt_work);

    PsqtJob psqt_job(size_t share) const;
    TileJob tile_job(size_t tile, size_t share, size_t thread);
    RelationJob relation_job(size_t task);
    HeadJob head_job(size_t share, size_t thread);

    const LearnerSettings& settings_;
    const Shape& shape_;
    TiledNet& net_;
    Team& team_;
    Kernels kernels_;
    BatchPlan plan_;
    RelationPlan relation_plan_;
    HeadProgram program_;
    std::vector<std::vector<HeadLayer>> head_layers_;  // By share.
    size_t tiles_;
    size_t scratch_size_;
    PageBuffer<float> scratch_;
    PageBuffer<Packed> sum_gradients_;
    PageBuffer<float> part_tables_;  // [tile][part]. Those that no batch needs take no memory.
    PageBuffer<int8_t> relation_bytes_;
    PageBuffer<int16_t> relation_shorts_;
    std::vector<double> head_losses_;
    std::vector<double> squared_sum_gradients_;  // By tile and share.
    std::vector<std::array<uint16_t, 2>> factors_of_row_;
    std::vector<float> score_weights_;
    Exchange exchange_;
};

}  // namespace plyline::nnue::tuned

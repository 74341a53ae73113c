// One of the transformer's large matrices, of whose rows a batch uses only some. Only those have a gradient
// and take a step at once; the others' steps wait in a backlog.
#pragma once

#include <span>
#include <vector>

#include "nnue/tuned/kernels.h"
#include "nnue/tuned/team.h"
#include "train/model/host_store.h"

namespace plyline::nnue::tuned {

class RowTable {
public:
    RowTable(train::HostStore& store, size_t parameter, size_t tiles, Team& team, const Kernels& kernels);

    // The forward pass reads `weights`. Given a rule, the backward pass updates the rows that it finishes.
    RowTile tile(size_t tile, Slot weights = Slot::weights, const HostRule* rule = nullptr);

    // After a forward pass over these rows.
    template <typename Row>
    void mark_up_to_date(std::span<const Row> rows) {
        for (const size_t row : rows) {
            backlog_.mark_up_to_date(row);
        }
    }

    // After a backward pass, which has either stored their gradient or applied it.
    template <typename Row>
    void mark_gradient(std::span<const Row> rows, bool is_applied) {
        for (const size_t row : rows) {
            gradients_[row] = is_applied ? kApplied : kStored;
        }
    }

    void clear_gradient();
    // Writes out the other rows' zeros, so that the gradient may be read, or changed, as one plain array.
    void complete_gradient();
    double squared_gradient_norm();

    // In the backlog. A fused step needs it before the backward pass.
    void make_room_for(const HostRule& rule);
    // One step of the optimiser, by the stored gradients.
    void update(const HostRule& rule);
    // Brings every row, or these, up to date.
    void catch_up();
    void catch_up(Range rows);

private:
    // What has become of a row's gradient.
    static constexpr uint8_t kNone = 0;
    static constexpr uint8_t kStored = 1;
    static constexpr uint8_t kApplied = 2;

    // Runs work(tile, rows, task) for every band of every tile.
    template <typename Work>
    void for_each_band(const Work& work);

    train::HostStore& store_;
    size_t offset_;
    Team& team_;
    Kernels kernels_;
    size_t tiles_;
    size_t rows_;
    size_t bands_;
    Backlog backlog_;
    std::vector<uint8_t> gradients_;   // By row.
    PageBuffer<float> squared_norms_;  // [tile][row]
    std::vector<double> band_norms_;   // By task.
    bool is_complete_ = false;
};

}  // namespace plyline::nnue::tuned

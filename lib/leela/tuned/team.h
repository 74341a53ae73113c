// The threads of the tuned back end. Each has a lane: a fixed share of the batch, so that sums are
// repeatable.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "core/bytes.h"
#include "core/thread_pool.h"
#include "kernels/product.h"
#include "leela/planes.h"

namespace plyline::leela {

// Channels are padded to whole panels with zeros, which no step changes.
constexpr size_t padded(size_t channels) {
    return round_up(channels, kernels::kPanelColumns);
}

struct Lane {
    size_t index = 0;
    size_t first = 0;  // Its samples.
    size_t end = 0;
    kernels::Matrix rooms;  // Three boards of scratch space.
    kernels::PackedMatrix left;
    kernels::PackedMatrix right;

    float* room(size_t which) const { return rooms.view().floats(which); }
    kernels::MatrixView rows_of(const kernels::MatrixView& all) const {
        return all.row_range(first, end - first);
    }
};

// Gives a sample's board, which it may make in `room`.
using BoardSource = std::function<const float*(size_t sample, float* room)>;
// Takes a sample's board, and may change it. The lane's first two rooms are free.
using BoardSink = std::function<void(size_t sample, float* board, Lane& lane)>;

class Team {
public:
    Team(size_t threads, size_t widest) : pool_(threads), lanes_(threads), widest_(widest) {
        for (size_t index = 0; index < threads; ++index) {
            lanes_[index].index = index;
            lanes_[index].rooms = kernels::Matrix(3, kSquares * widest, kernels::Precision::float32);
        }
    }

    ThreadPool& pool() { return pool_; }
    size_t threads() const { return lanes_.size(); }
    size_t widest() const { return widest_; }  // The most channels of any board.
    size_t samples() const { return samples_; }
    size_t busy_lanes() const { return std::min(threads(), samples_); }

    void share_out(size_t samples) {
        samples_ = samples;
        for (size_t index = 0; index < busy_lanes(); ++index) {
            lanes_[index].first = samples * index / busy_lanes();
            lanes_[index].end = samples * (index + 1) / busy_lanes();
        }
    }

    template <typename Work>
    void for_lanes(const Work& work) {
        pool_.run(busy_lanes(), [&](size_t index, size_t /*thread*/) { work(lanes_[index]); });
    }

    template <typename Work>
    void for_samples(const Work& work) {
        for_lanes([&](Lane& lane) {
            for (size_t sample = lane.first; sample < lane.end; ++sample) {
                work(sample, lane);
            }
        });
    }

    // Calls work(first, count) for stretches of 0 to `size`.
    template <typename Work>
    void for_stretches(size_t size, size_t stretch, const Work& work) {
        pool_.run(divide_up(size, stretch), [&](size_t index, size_t /*thread*/) {
            work(index * stretch, std::min(stretch, size - index * stretch));
        });
    }

private:
    ThreadPool pool_;
    std::vector<Lane> lanes_;
    size_t widest_;
    size_t samples_ = 0;
};

// A row for each sample, such as its board.
class SampleRows {
public:
    explicit SampleRows(size_t width, kernels::Precision precision = kernels::Precision::float32)
        : matrix_(0, width, precision) {}

    // What it held is lost if it must grow.
    void reserve(size_t samples) {
        if (view().rows < samples) {
            matrix_ = kernels::Matrix(samples, view().columns, view().precision);
        }
    }

    kernels::MatrixView view() const { return matrix_.view(); }
    // For float32 only.
    float* operator[](size_t sample) const { return view().floats(sample); }

    const float* read(size_t sample, float* room) const {
        if (view().precision == kernels::Precision::float32) {
            return (*this)[sample];
        }
        kernels::convert(view().row_range(sample, 1), kernels::view_of(room, 1, view().columns));
        return room;
    }

    void write(size_t sample, const float* values) const {
        kernels::convert(kernels::view_of(values, 1, view().columns), view().row_range(sample, 1));
    }

private:
    kernels::Matrix matrix_;
};

}  // namespace plyline::leela

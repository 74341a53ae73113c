#include "douzero/tuned/tuned_learners.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/bytes.h"
#include "core/collect.h"
#include "core/subnormals.h"
#include "core/thread_pool.h"
#include "douzero/tuned/training_pass.h"
#include "train/model/host_store.h"

namespace plyline::douzero::tuned {
namespace {

// With fewer frames, a thread would cost more in adding up its gradient than it saves.
constexpr size_t kLeastFramesAThread = 48;

// A seat's tensors lie in one array, each from a multiple of kWidth, with zeros between.
train::LayoutMaker layouts_of(doudizhu::Seat seat) {
    return
        [tensors = seat_tensors(seat)](size_t index) { return train::plain_layout(tensors[index], kWidth); };
}

// A share of the batch, with a gradient of its own. The first one's is the store's, and becomes the sum of
// all.
struct Share {
    TrainingPass pass;
    PageBuffer<float> gradient;
    double squared_errors = 0;
};

struct TrainingTeam {
    explicit TrainingTeam(const TunedSettings& wanted) : settings(wanted), pool(wanted.threads) {}

    // Returns how many share a batch of this size.
    size_t prepare_shares(size_t frames) {
        const size_t count = std::clamp<size_t>(frames / kLeastFramesAThread, 1, pool.size());
        while (shares.size() < count) {
            shares.push_back({TrainingPass(settings.precision), PageBuffer<float>(gradient_size)});
        }
        return count;
    }

    TunedSettings settings;
    ThreadPool pool;
    size_t gradient_size = 0;  // Of the largest seat.
    std::vector<Share> shares;
    TransposedKernels transposed;
};

class TunedLearner final : public train::StoredLearner {
public:
    TunedLearner(doudizhu::Seat seat, std::shared_ptr<TrainingTeam> team,
                 const train::OptimiserSettings& optimiser)
        : team_(std::move(team)),
          net_(seat, team_->settings.precision),
          store_(seat_parameters(seat), optimiser, layouts_of(seat), team_->pool) {
        team_->gradient_size = std::max(team_->gradient_size, store_.all(train::Slot::gradient).size());
    }

    std::string description() const override { return team_->settings.description(); }

    double gradient(const stream::Batch& batch, const train::Step& /*step*/) override {
        return run_shares(checked_frames(batch), true);
    }

    double validate(const stream::Batch& batch) override {
        return store_.with_published_weights([&] { return run_shares(checked_frames(batch), false); });
    }

private:
    train::HostStore& store() const override { return store_; }

    TensorSpans cut(std::span<float> flat) const {
        TensorSpans spans;
        for (size_t tensor = 0; tensor < kTensors; ++tensor) {
            spans[tensor] =
                flat.subspan(store_.entries()[tensor].offset, store_.entries()[tensor].tensor.size());
        }
        return spans;
    }

    void pack(const TensorSpans& weights) {
        team_->pool.run(kTensors, [&](size_t tensor, size_t /*thread*/) {
            net_.set_tensor(tensor, weights[tensor]);
            if (is_wide_kernel(tensor) && tensor != kRoundKernel) {
                const kernels::MatrixView kernel = as_wide_kernel(weights[tensor]);
                team_->transposed[tensor].pack_transposed(
                    tensor == kernel_of(0) ? kernel.row_range(0, kCells) : kernel, team_->settings.precision);
            }
        });
    }

    // Returns the mean loss.
    double run_shares(std::span<const Frame> frames, bool wants_gradient) {
        const TensorSpans weights = cut(store_.all(train::Slot::weights));
        pack(weights);
        const size_t count = team_->prepare_shares(frames.size());
        const float weight = 1 / static_cast<float>(frames.size());
        team_->pool.run(count, [&](size_t index, size_t /*thread*/) {
            const FlushSubnormals flush;
            Share& share = team_->shares[index];
            const std::span<float> gradient =
                index == 0 ? store_.all(train::Slot::gradient) : share.gradient.span();
            share.squared_errors = 0;
            if (wants_gradient) {
                std::ranges::fill(gradient, 0);
            }
            const size_t parts = count * divide_up(frames.size(), count * TrainingPass::kMostFrames);
            for (size_t part = index; part < parts; part += count) {
                const size_t first = frames.size() * part / parts;
                share.squared_errors += share.pass.forward(
                    net_, frames.subspan(first, frames.size() * (part + 1) / parts - first));
                if (wants_gradient) {
                    share.pass.backward(team_->transposed, weights[kernel_of(kLayers)], weight,
                                        cut(gradient));
                }
            }
        });
        const std::span<Share> shares = std::span(team_->shares).first(count);
        if (wants_gradient) {
            add_gradients(shares.subspan(1));
        }
        return sum_of(shares, [](const Share& share) -> double { return share.squared_errors; }) /
               static_cast<double>(frames.size());
    }

    void add_gradients(std::span<const Share> others) {
        const std::span<float> gradient = store_.all(train::Slot::gradient);
        const size_t rows = gradient.size() / kWidth;
        const size_t slices = others.empty() ? 0 : team_->pool.size();
        team_->pool.run(slices, [&](size_t slice, size_t /*thread*/) {
            const FlushSubnormals flush;
            for (size_t row = rows * slice / slices; row < rows * (slice + 1) / slices; ++row) {
                float* sums = &gradient[row * kWidth];
                for (const Share& share : others) {
                    std::transform(sums, sums + kWidth, &share.gradient[row * kWidth], sums, std::plus());
                }
            }
        });
    }

    std::shared_ptr<TrainingTeam> team_;
    PackedNet net_;
    mutable train::HostStore store_;
};

}  // namespace

SeatLearners make_learners(const TunedSettings& settings, const train::OptimiserSettings& optimiser) {
    const auto team = std::make_shared<TrainingTeam>(settings);
    SeatLearners learners;
    for (doudizhu::Seat seat = 0; seat < doudizhu::kSeats; ++seat) {
        learners[seat] = std::make_unique<TunedLearner>(seat, team, optimiser);
    }
    return learners;
}

}  // namespace plyline::douzero::tuned

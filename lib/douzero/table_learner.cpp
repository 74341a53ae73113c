#include "douzero/table_learner.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "core/error.h"
#include "core/stopwatch.h"
#include "douzero/seat_progress.h"

namespace plyline::douzero {
namespace {

using SeatLosses = std::array<double, doudizhu::kSeats>;
constexpr SeatLosses kNoLosses = {NAN, NAN, NAN};

// NOLINTNEXTLINE(misc-multiple-inheritance): both are interfaces, with a few default methods.
class TableLearner final : public train::Learner, public train::Replay {
public:
    TableLearner(SeatLearners learners, const Settings& settings, size_t batch_size)
        : total_frames_(settings.total_frames.value_or(std::numeric_limits<uint64_t>::max())),
          batch_size_(batch_size) {
        for (doudizhu::Seat seat = 0; seat < doudizhu::kSeats; ++seat) {
            Chair& chair = chairs_[seat];
            chair.learner = std::move(learners[seat]);
            chair.counts_name =
                fmt::format("{}counts.{}", train::kOptimiserPrefix, doudizhu::kSeatNames[seat]);
            std::vector<train::TensorInfo> own = chair.learner->tensors();
            own.push_back({chair.counts_name, {SeatCounts::kStoredValues}});
            for (const train::TensorInfo& tensor : own) {
                tensors_.push_back(tensor);
                owners_[tensor.name] = seat;
            }
            std::ranges::copy(SeatFigures::names(seat), std::back_inserter(figures_));
        }
    }

    std::string description() const override { return chairs_.front().learner->description(); }

    double gradient(const stream::Batch& batch, const train::Step& step) override {
        const std::span<const Frame> frames = checked_frames(batch);
        if (frames.empty() || std::ranges::any_of(frames, [&](const Frame& frame) {
                return frame.view.seat != frames.front().view.seat;
            })) {
            throw Error("a step takes the frames of one seat");
        }
        stepping_ = frames.front().view.seat;
        Chair& chair = chairs_[stepping_];
        const double loss = chair.learner->gradient(batch, step);
        chair.counts.frames += frames.size();
        chair.figures.add_step(frames);
        SeatLosses losses = kNoLosses;
        losses[stepping_] = loss;
        write_figures(losses);
        return loss;
    }

    void apply(const train::Step& step) override {
        Chair& chair = chairs_[stepping_];
        train::Step own = step;
        own.optimiser_step = ++chair.counts.optimiser_steps;
        chair.learner->apply(own);
    }

    double validate(const stream::Batch& batch) override {
        std::array<std::vector<Frame>, doudizhu::kSeats> by_seat;
        for (const Frame& frame : checked_frames(batch)) {
            by_seat[frame.view.seat].push_back(frame);
        }
        double sum = 0;
        for (doudizhu::Seat seat = 0; seat < doudizhu::kSeats; ++seat) {
            if (!by_seat[seat].empty()) {
                sum += chairs_[seat].learner->validate(batch_of(by_seat[seat])) *
                       static_cast<double>(by_seat[seat].size());
            }
        }
        return sum / static_cast<double>(batch.samples);
    }

    std::span<const train::Figure> figures() const override {
        return std::span(figures_).first(is_deferring_ ? 0 : figures_.size());
    }

    // The seats have one back end, and so one answer.
    bool defer_reports() override {
        for (Chair& chair : chairs_) {
            is_deferring_ = chair.learner->defer_reports();
        }
        return is_deferring_;
    }

    train::LateReport collect_report() override {
        train::LateReport all;
        SeatLosses losses = kNoLosses;
        for (doudizhu::Seat seat = 0; seat < doudizhu::kSeats; ++seat) {
            if (const train::LateReport own = chairs_[seat].learner->collect_report(); own.batches > 0) {
                all.batches += own.batches;
                all.loss_sum += own.loss_sum;
                losses[seat] = own.loss_sum / static_cast<double>(own.batches);
            }
        }
        if (all.batches > 0) {
            write_figures(losses);
            all.figures = figures_;
        }
        return all;
    }

    train::Replay* replay() override { return this; }

    void absorb(const stream::Batch& batch) override {
        for (const Frame& frame : checked_frames(batch)) {
            if (Chair& chair = chairs_[frame.view.seat]; !is_done(chair)) {
                chair.waiting.push_back(frame);
            }
        }
    }

    std::optional<stream::Batch> draw(train::RunPosition done) override {
        recover_frame_counts(done.samples);
        const auto ready = [&](const Chair& chair) { return is_done(chair) ? 0 : chair.waiting.size(); };
        Chair& fullest = *std::ranges::max_element(chairs_, {}, ready);
        if (ready(fullest) < batch_size_) {
            return std::nullopt;
        }
        const auto end = fullest.waiting.begin() + static_cast<ptrdiff_t>(batch_size_);
        drawn_.assign(fullest.waiting.begin(), end);
        fullest.waiting.erase(fullest.waiting.begin(), end);
        return batch_of(drawn_);
    }

    bool is_finished() const override {
        return std::ranges::all_of(chairs_, [&](const Chair& chair) { return is_done(chair); });
    }

    std::vector<train::TensorInfo> tensors() const override { return tensors_; }

    void read_tensor(const std::string& name, std::span<float> values) const override {
        const Chair& chair = chairs_[owners_.at(name)];
        name == chair.counts_name ? chair.counts.store(values) : chair.learner->read_tensor(name, values);
    }

    void write_tensor(const std::string& name, std::span<const float> values) override {
        Chair& chair = chairs_[owners_.at(name)];
        name == chair.counts_name ? chair.counts.load(values) : chair.learner->write_tensor(name, values);
    }

    void read_gradient(const std::string& name, std::span<float> values) const override {
        chairs_[owners_.at(name)].learner->read_gradient(name, values);
    }

    void initialise(uint64_t seed) override {
        for (Chair& chair : chairs_) {
            chair.learner->initialise(seed);
        }
    }

    void restart_optimiser() override {
        for (Chair& chair : chairs_) {
            chair.learner->restart_optimiser();
            chair.counts.optimiser_steps = 0;
        }
    }

private:
    struct Chair {
        std::unique_ptr<train::Learner> learner;
        std::vector<Frame> waiting;
        std::string counts_name;
        SeatCounts counts;
        SeatFigures figures;
    };

    bool is_done(const Chair& chair) const { return chair.counts.frames >= total_frames_; }

    // A change of optimiser drops the counts with the rest of its state. The run's total is then shared out.
    void recover_frame_counts(uint64_t samples) {
        if (std::ranges::all_of(chairs_, [](const Chair& chair) { return chair.counts.frames == 0; })) {
            for (Chair& chair : chairs_) {
                chair.counts.frames = samples / doudizhu::kSeats;
            }
        }
    }

    void write_figures(const SeatLosses& losses) {
        for (doudizhu::Seat seat = 0; seat < doudizhu::kSeats; ++seat) {
            const Chair& chair = chairs_[seat];
            chair.figures.write(losses[seat], chair.counts.frames, since_start_.seconds(),
                                std::span(figures_).subspan(seat * SeatFigures::kCount));
        }
    }

    uint64_t total_frames_;
    size_t batch_size_;
    std::array<Chair, doudizhu::kSeats> chairs_;
    std::vector<train::TensorInfo> tensors_;
    std::map<std::string, doudizhu::Seat> owners_;
    doudizhu::Seat stepping_ = doudizhu::kLandlord;
    std::vector<Frame> drawn_;
    std::vector<train::Figure> figures_;
    bool is_deferring_ = false;
    Stopwatch since_start_;
};

}  // namespace

std::unique_ptr<train::Learner> make_table_learner(SeatLearners learners, const Settings& settings,
                                                   size_t batch_size) {
    return std::make_unique<TableLearner>(std::move(learners), settings, batch_size);
}

}  // namespace plyline::douzero

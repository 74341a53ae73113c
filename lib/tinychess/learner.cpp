#include "tinychess/learner.h"

#include <algorithm>
#include <utility>

#include "chess/move_generation.h"
#include "core/bytes.h"
#include "core/numbers.h"
#include "core/thread_pool.h"
#include "tinychess/ppo_loss.h"
#include "tinychess/replay_buffer.h"
#include "train/model/host_store.h"

namespace plyline::tinychess {
namespace {

// With less, adding up the threads' gradients costs more than another thread saves.
constexpr size_t kLeastSamplesAThread = 128;

// One thread's part of a batch.
struct Share {
    explicit Share(const Net& net) : pass(net) {}

    void add(std::span<const Experience> samples, const PpoLoss& loss, bool wants_gradient) {
        std::array<size_t, Pass::kMostPositions> played = {};
        pass.clear();
        for (size_t index = 0; index < samples.size(); ++index) {
            const Experience& sample = samples[index];
            const chess::MoveList moves = legal_moves(sample.position);
            played[index] = std::ranges::find(moves, sample.move) - moves.begin();
            pass.add(sample.position, sample.previous, moves);
        }
        const std::span<Outputs> outputs = pass.forward();
        for (size_t index = 0; index < samples.size(); ++index) {
            loss.differentiate(samples[index], played[index], outputs[index], terms);
        }
        if (wants_gradient) {
            pass.backward(gradient);
        }
    }

    Pass pass;
    Parameters gradient;
    LossTerms terms;
};

// Of the games whose last move is among the samples.
double share_of_games(std::span<const Experience> samples, Outcome outcome) {
    double games = 0;
    double matching = 0;
    for (const Experience& sample : samples) {
        if (sample.plies_left == 0) {
            ++games;
            matching += sample.outcome == outcome ? 1 : 0;
        }
    }
    return matching / games;
}

class PpoLearner final : public train::StoredLearner {
public:
    PpoLearner(const train::LearnerRequest& request, const Settings& settings)
        : loss_settings_(settings.loss),
          replay_(settings.replay, request.batch_size, request.seed),
          net_{.steps = parse_steps(request.net)},
          pool_(std::min(request.threads, divide_up(request.batch_size, kLeastSamplesAThread))),
          store_(
              stored_parameters(), request.optimiser,
              [](size_t index) { return train::plain_layout(parameter_tensors()[index], 1); }, pool_) {
        for (size_t thread = 0; thread < pool_.size(); ++thread) {
            shares_.emplace_back(net_);
        }
    }

    std::string description() const override {
        return fmt::format("PPO, {}, {}", kernels::instruction_set(), format_count(pool_.size(), "thread"));
    }

    double gradient(const stream::Batch& batch, const train::Step& step) override {
        const double loss = measure(batch, true);
        const std::span<float> sums = store_.all(train::Slot::gradient);
        if (step.part == 0) {
            std::ranges::fill(sums, 0.0F);
        }
        const float factor = 1 / static_cast<float>(step.parts);
        for (Share& share : shares_) {
            const std::span<float> own = share.gradient.all();
            for (size_t index = 0; index < sums.size(); ++index) {
                sums[index] += factor * std::exchange(own[index], 0.0F);
            }
        }
        return loss;
    }

    double validate(const stream::Batch& batch) override {
        return store_.with_published_weights([&] { return measure(batch, false); });
    }
    std::span<const train::Figure> figures() const override { return figures_; }
    train::Replay* replay() override { return &replay_; }

private:
    train::HostStore& store() const override { return store_; }

    double measure(const stream::Batch& batch, bool wants_gradient) {
        read_experience(batch, samples_);
        std::copy_n(store_.all(train::Slot::weights).begin(), net_.weights.all().size(),
                    net_.weights.all().begin());
        net_.pack();
        const PpoLoss loss(loss_settings_, samples_);
        pool_.run(shares_.size(), [&](size_t task, size_t /*thread*/) {
            Share& share = shares_[task];
            share.terms = {};
            const size_t end = samples_.size() * (task + 1) / shares_.size();
            for (size_t first = samples_.size() * task / shares_.size(); first < end;
                 first += Pass::kMostPositions) {
                share.add(std::span(samples_).subspan(first, std::min(Pass::kMostPositions, end - first)),
                          loss, wants_gradient);
            }
        });
        LossTerms terms;
        for (const Share& share : shares_) {
            terms.add(share.terms);
        }
        std::vector<double> values = {terms.policy, terms.value, terms.entropy, terms.steps, terms.clipped};
        std::ranges::copy(experience_figures(samples_, replay_.dropped()), std::back_inserter(values));
        for (size_t index = 0; index < values.size(); ++index) {
            figures_[index].value = values[index];
        }
        return terms.total;
    }

    LossSettings loss_settings_;
    ReplayBuffer replay_;
    Net net_;
    ThreadPool pool_;
    mutable train::HostStore store_;
    std::vector<Share> shares_;
    std::vector<Experience> samples_;
    std::vector<train::Figure> figures_ = learner_figures();
};

}  // namespace

std::vector<train::Figure> learner_figures() {
    return {{.name = "policy_loss"},
            {.name = "value_loss"},
            {.name = "entropy", .is_headline = true},
            {.name = "halt_step"},
            {.name = "clipped_share"},
            {.name = "mate_share", .is_headline = true},
            {.name = "adjudicated_share"},
            {.name = "dropped_samples", .is_level = true}};
}

std::vector<double> experience_figures(std::span<const Experience> samples, uint64_t dropped) {
    return {share_of_games(samples, Outcome::mate), share_of_games(samples, Outcome::adjudicated),
            static_cast<double>(dropped)};
}

std::unique_ptr<train::Learner> make_tuned_learner(const train::LearnerRequest& request,
                                                   const Settings& settings) {
    return std::make_unique<PpoLearner>(request, settings);
}

}  // namespace plyline::tinychess

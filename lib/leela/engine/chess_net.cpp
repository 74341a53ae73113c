#include "leela/engine/chess_net.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <mutex>
#include <tuple>
#include <utility>

#include "core/error.h"
#include "leela/engine/reading.h"
#include "leela/engine/weights_file.h"
#include "search/puct.h"

namespace plyline::leela {
namespace {

class LeafEvaluator final : public search::PolicyEvaluator {
public:
    LeafEvaluator(std::shared_ptr<Inference> inference, InputFormat format, HistoryFill fill)
        : inference_(std::move(inference)), format_(format), fill_(fill) {}

    void set_root(const chess::Game& game) override { history_ = History(game); }

    void evaluate(std::span<search::Leaf> leaves) override {
        std::vector<InputPlanes> inputs;
        for (const search::Leaf& leaf : leaves) {
            inputs.push_back(planes_after(leaf.line));
        }
        evaluations_.resize(leaves.size());
        inference_->evaluate(inputs, evaluations_);
        for (size_t index = 0; index < leaves.size(); ++index) {
            search::Leaf& leaf = leaves[index];
            const Evaluation& evaluation = evaluations_[index];
            const chess::Color mover = leaf.position.side_to_move();
            std::ranges::transform(leaf.moves, leaf.logits.begin(), [&](chess::Move move) {
                return evaluation.logits[policy_index(move, mover, inputs[index].transform)];
            });
            leaf.value = evaluation.value();
        }
    }

private:
    InputPlanes planes_after(std::span<const chess::Move> line) {
        for (const chess::Move move : line) {
            history_.play(move);
        }
        const InputPlanes planes = history_.planes(format_, fill_);
        for (size_t ply = 0; ply < line.size(); ++ply) {
            history_.take_back();
        }
        return planes;
    }

    std::shared_ptr<Inference> inference_;
    InputFormat format_;
    HistoryFill fill_;
    History history_;  // Up to the root, between calls.
    std::vector<Evaluation> evaluations_;
};

class ValueEvaluator final : public search::BatchEvaluator {
public:
    ValueEvaluator(std::shared_ptr<Inference> inference, InputFormat format, HistoryFill fill)
        : inference_(std::move(inference)), format_(format), fill_(fill) {}

    std::vector<int> centipawns(std::span<const chess::Game> games) override {
        std::vector<InputPlanes> inputs;
        for (const chess::Game& game : games) {
            inputs.push_back(History(game).planes(format_, fill_));
        }
        evaluations_.resize(games.size());
        inference_->evaluate(inputs, evaluations_);
        std::vector<int> scores;
        for (const Evaluation& evaluation : evaluations_) {
            if (!std::isfinite(evaluation.value())) {
                throw Error("the net's weights are so large that it overflows");
            }
            scores.push_back(search::centipawns_of_value(evaluation.value()));
        }
        return scores;
    }

private:
    std::shared_ptr<Inference> inference_;
    InputFormat format_;
    HistoryFill fill_;
    std::vector<Evaluation> evaluations_;
};

class LeelaChessNet final : public search::ChessNet {
public:
    explicit LeelaChessNet(FloatNet net) : net_(std::move(net)) {}

    std::string name() const override { return net_.shape.name(); }

    search::Answer answer(const search::Question& question, const search::NetOptions& options) override {
        return answer_all({&question, 1}, options).front();
    }

    std::vector<search::Answer> answer_all(std::span<const search::Question> questions,
                                           const search::NetOptions& options) override {
        std::vector<search::Answer> answers;
        std::ranges::transform(read_positions(*inference_for(options), net_.shape, questions, options),
                               questions, std::back_inserter(answers), answer_of);
        return answers;
    }

    std::unique_ptr<search::Searcher> make_searcher(const search::NetOptions& options) const override {
        const HistoryFill fill = parse_history_fill(options.history_fill).value();
        const std::shared_ptr<Inference> inference = inference_for(options);
        const size_t batch_size =
            options.search_batch_size > 0 ? options.search_batch_size : inference->best_batch_size();
        return search::make_puct(std::make_unique<LeafEvaluator>(inference, net_.input_format(), fill),
                                 {.is_policy_only = options.is_policy_only, .batch_size = batch_size});
    }

    std::unique_ptr<search::BatchEvaluator> make_batch_evaluator(
        const search::NetOptions& options) const override {
        return std::make_unique<ValueEvaluator>(inference_for(options), net_.input_format(),
                                                parse_history_fill(options.history_fill).value());
    }

private:
    // One may take seconds to start and be as large as the net, so all who ask for the same share it.
    std::shared_ptr<Inference> inference_for(const search::NetOptions& options) const {
        const auto what_matters = [](const search::NetOptions& all) {
            return std::tie(all.threads, all.device, all.policy_head, all.value_head);
        };
        const std::scoped_lock lock(mutex_);
        if (!inference_ || what_matters(options) != what_matters(inference_options_)) {
            inference_.reset();
            inference_ = make_inference(net_, options);
            inference_options_ = options;
        }
        return inference_;
    }

    FloatNet net_;
    mutable std::mutex mutex_;
    mutable std::shared_ptr<Inference> inference_;
    mutable search::NetOptions inference_options_;
};

}  // namespace

std::unique_ptr<search::ChessNet> load_chess_net(train::NetFile& file) {
    return std::make_unique<LeelaChessNet>(read_weights_file(file));
}

}  // namespace plyline::leela

#include "leela/engine/chess_net.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/error.h"
#include "leela/engine/reading.h"
#include "leela/engine/weights_file.h"
#include "search/puct.h"

namespace plyline::leela {
namespace {

class LeafEvaluator final : public search::PolicyEvaluator {
public:
    LeafEvaluator(std::shared_ptr<const PackedNet> net, InputFormat format, HistoryFill fill)
        : evaluator_(std::move(net)), format_(format), fill_(fill) {}

    void set_root(const chess::Game& game) override { history_ = History(game); }

    float evaluate(const search::Leaf& leaf, std::span<float> logits) override {
        for (const chess::Move move : leaf.line) {
            history_.play(move);
        }
        const InputPlanes input = history_.planes(format_, fill_);
        for (size_t ply = 0; ply < leaf.line.size(); ++ply) {
            history_.take_back();
        }
        evaluator_.evaluate({&input, 1}, {&evaluation_, 1});
        std::ranges::transform(leaf.moves, logits.begin(), [&](chess::Move move) {
            return evaluation_.logits[policy_index(move, leaf.position.side_to_move(), input.transform)];
        });
        return evaluation_.value();
    }

private:
    Evaluator evaluator_;
    InputFormat format_;
    HistoryFill fill_;
    History history_;  // Up to the root, between calls.
    Evaluation evaluation_;
};

class ValueEvaluator final : public search::BatchEvaluator {
public:
    ValueEvaluator(std::shared_ptr<const PackedNet> net, InputFormat format)
        : evaluator_(std::move(net)), format_(format) {}

    std::vector<int> centipawns(std::span<const chess::Game> games) override {
        std::vector<InputPlanes> inputs;
        for (const chess::Game& game : games) {
            inputs.push_back(History(game).planes(format_, HistoryFill::fen_only));
        }
        evaluations_.resize(games.size());
        evaluator_.evaluate(inputs, evaluations_);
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
    Evaluator evaluator_;
    InputFormat format_;
    std::vector<Evaluation> evaluations_;
};

class LeelaChessNet final : public search::ChessNet {
public:
    explicit LeelaChessNet(const FloatNet& net)
        : shape_(net.shape), format_(net.input_format()), net_(pack_net(net)), evaluator_(net_) {}

    std::string name() const override { return shape_.name(); }

    search::Answer answer(const search::Question& question, const search::NetOptions& options) override {
        return answer_of(read_positions(evaluator_, shape_, {&question, 1}, options).front(), question);
    }

    std::unique_ptr<search::Searcher> make_searcher(const search::NetOptions& options) const override {
        const HistoryFill fill = parse_history_fill(options.history_fill).value();
        return search::make_puct(std::make_unique<LeafEvaluator>(net_, format_, fill),
                                 options.is_policy_only);
    }

    std::unique_ptr<search::BatchEvaluator> make_batch_evaluator() const override {
        return std::make_unique<ValueEvaluator>(net_, format_);
    }

private:
    Shape shape_;
    InputFormat format_;
    std::shared_ptr<const PackedNet> net_;
    Evaluator evaluator_;
};

}  // namespace

std::unique_ptr<search::ChessNet> load_chess_net(train::NetFile& file) {
    return std::make_unique<LeelaChessNet>(read_weights_file(file));
}

}  // namespace plyline::leela

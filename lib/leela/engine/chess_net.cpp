#include "leela/engine/chess_net.h"

#include <algorithm>
#include <utility>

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

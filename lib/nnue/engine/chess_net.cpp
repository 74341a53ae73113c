#include "nnue/engine/chess_net.h"

#include <optional>
#include <utility>

#include "nnue/engine/fast_evaluator.h"
#include "nnue/engine/net_formats.h"
#include "search/alpha_beta.h"

namespace plyline::nnue {
namespace {

class NnueChessNet final : public search::ChessNet {
public:
    explicit NnueChessNet(std::shared_ptr<const IntegerNet> net) : net_(std::move(net)) {}

    std::string name() const override { return net_->shape.name; }

    search::Answer answer(const search::Question& question, const search::NetOptions& options) override {
        if (!evaluator_) {
            evaluator_.emplace(net_);
        }
        return evaluate(question.game.position(), options, *evaluator_);
    }

    std::unique_ptr<search::ChessNet> copy_for_thread() const override {
        return std::make_unique<NnueChessNet>(net_);
    }

    std::unique_ptr<search::Searcher> make_searcher(const search::NetOptions& options) const override {
        return search::make_alpha_beta(make_evaluator(), options.hash_mebibytes << 20);
    }

    std::unique_ptr<search::Evaluator> make_evaluator() const override {
        return std::make_unique<FastEvaluator>(net_);
    }

private:
    search::Answer evaluate(const chess::Position& position, const search::NetOptions& options,
                            FastEvaluator& evaluator) const {
        const int32_t value = evaluator.value(position);
        search::Answer result = {std::to_string(value)};
        if (!options.wants_fields) {
            return result;
        }
        const size_t bucket = net_->shape.stack_of(net_->shape.features->material_of(position));
        result.fields = {{"value", result.text},
                         {"centipawns", std::to_string(evaluator.centipawns_of(value))},
                         {"bucket", std::to_string(bucket)}};
        if (net_->shape.has_psqt) {
            result.fields.emplace_back("psqt", std::to_string(evaluator.psqt_value(position)));
        }
        return result;
    }

    std::shared_ptr<const IntegerNet> net_;
    std::optional<FastEvaluator> evaluator_;
};

}  // namespace

std::unique_ptr<search::ChessNet> load_chess_net(train::NetFile& file) {
    return std::make_unique<NnueChessNet>(std::make_shared<const IntegerNet>(read_integer_net(file)));
}

}  // namespace plyline::nnue

#include "nnue/engine/chess_net.h"

#include <utility>

#include "nnue/engine/fast_evaluator.h"
#include "nnue/engine/net_formats.h"
#include "search/alpha_beta.h"

namespace plyline::nnue {
namespace {

class NnueChessNet final : public search::ChessNet {
public:
    explicit NnueChessNet(IntegerNet net)
        : net_(std::make_shared<const IntegerNet>(std::move(net))), evaluator_(net_) {}

    std::string name() const override { return net_->shape.name; }

    search::Answer answer(const search::Question& question, const search::NetOptions& /*options*/) override {
        const chess::Position& position = question.game.position();
        const int32_t value = evaluator_.value(position);
        const size_t bucket = net_->shape.stack_of(net_->shape.features->material_of(position));
        search::Answer result = {std::to_string(value),
                                 {{"value", std::to_string(value)},
                                  {"centipawns", std::to_string(evaluator_.centipawns_of(value))},
                                  {"bucket", std::to_string(bucket)}}};
        if (net_->shape.has_psqt) {
            result.fields.emplace_back("psqt", std::to_string(evaluator_.psqt_value(position)));
        }
        return result;
    }

    std::unique_ptr<search::Searcher> make_searcher(const search::NetOptions& options) const override {
        return search::make_alpha_beta(make_evaluator(), options.hash_mebibytes << 20);
    }

    std::unique_ptr<search::Evaluator> make_evaluator() const override {
        return std::make_unique<FastEvaluator>(net_);
    }

private:
    std::shared_ptr<const IntegerNet> net_;
    FastEvaluator evaluator_;
};

}  // namespace

std::unique_ptr<search::ChessNet> load_chess_net(train::NetFile& file) {
    return std::make_unique<NnueChessNet>(read_integer_net(file));
}

}  // namespace plyline::nnue

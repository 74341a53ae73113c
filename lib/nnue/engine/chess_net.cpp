#include "nnue/engine/chess_net.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/bytes.h"
#include "core/thread_pool.h"
#include "nnue/engine/fast_evaluator.h"
#include "nnue/engine/net_formats.h"
#include "search/alpha_beta.h"

namespace plyline::nnue {
namespace {

class NnueChessNet final : public search::ChessNet {
public:
    explicit NnueChessNet(IntegerNet net) : net_(std::make_shared<const IntegerNet>(std::move(net))) {}

    std::string name() const override { return net_->shape.name; }

    search::Answer answer(const search::Question& question, const search::NetOptions& options) override {
        return answer_all({&question, 1}, options).front();
    }

    std::vector<search::Answer> answer_all(std::span<const search::Question> questions,
                                           const search::NetOptions& options) override {
        // Neighbours often come from one game, and then differ in few rows.
        constexpr size_t kQuestionsInTask = 32;
        if (!threads_) {
            threads_.emplace(options.threads);
            evaluators_.resize(threads_->size());
        }
        std::vector<search::Answer> answers(questions.size());
        threads_->run(divide_up(questions.size(), kQuestionsInTask), [&](size_t task, size_t thread) {
            std::unique_ptr<FastEvaluator>& evaluator = evaluators_[thread];
            if (!evaluator) {
                evaluator = std::make_unique<FastEvaluator>(net_);
            }
            const size_t end = std::min(questions.size(), (task + 1) * kQuestionsInTask);
            for (size_t index = task * kQuestionsInTask; index < end; ++index) {
                answers[index] = evaluate(questions[index].game.position(), options, *evaluator);
            }
        });
        return answers;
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
    std::optional<ThreadPool> threads_;
    std::vector<std::unique_ptr<FastEvaluator>> evaluators_;  // By thread.
};

}  // namespace

std::unique_ptr<search::ChessNet> load_chess_net(train::NetFile& file) {
    return std::make_unique<NnueChessNet>(read_integer_net(file));
}

}  // namespace plyline::nnue

#include "tinychess/player.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/ranges.h>

#include "chess/move_generation.h"
#include "chess/uci_move.h"
#include "search/puct.h"
#include "tinychess/episode.h"
#include "tinychess/net.h"

namespace plyline::tinychess {
namespace {

class NetEvaluator final : public search::PolicyEvaluator {
public:
    explicit NetEvaluator(std::shared_ptr<const Net> net) : net_(std::move(net)), pass_(*net_) {}

    void set_root(const chess::Game& game) override {
        const std::span<const chess::Move> moves = game.moves();
        last_moves_ = {previous_own_move(moves), moves.empty() ? chess::Move() : moves.back()};
    }

    // Rewards for material can take a value beyond that of a mate, which the search keeps for proofs.
    void evaluate(std::span<search::Leaf> leaves) override {
        constexpr float kLargestValue = 0.99F;
        for (search::Leaf& leaf : leaves) {
            const size_t depth = leaf.line.size();
            const Outputs& outputs =
                run(leaf.position, depth < 2 ? last_moves_[depth] : previous_own_move(leaf.line), leaf.moves);
            std::ranges::copy(outputs.logits, leaf.logits.begin());
            leaf.value = std::clamp(outputs.value, -kLargestValue, kLargestValue);
        }
    }

    const Outputs& run(const chess::Position& position, chess::Move previous,
                       std::span<const chess::Move> moves) {
        pass_.clear();
        pass_.add(position, previous, moves);
        return pass_.forward().front();
    }

private:
    std::shared_ptr<const Net> net_;
    Pass pass_;
    std::array<chess::Move, 2> last_moves_;
};

class Player final : public search::ChessNet {
public:
    explicit Player(std::shared_ptr<const Net> net) : net_(std::move(net)), evaluator_(net_) {}

    std::string name() const override { return net_name(net_->steps); }

    search::Answer answer(const search::Question& question, const search::NetOptions& /*options*/) override {
        const chess::Game& game = question.game;
        const chess::MoveList moves = legal_moves(game.position());
        const Outputs& outputs = evaluator_.run(game.position(), previous_own_move(game.moves()), moves);
        std::vector<size_t> order(moves.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, std::greater(), [&](size_t move) { return outputs.logits[move]; });
        if (!moves.empty()) {
            log_softmax(outputs.logits);
        }
        std::vector<std::string> words;
        std::vector<std::string> members;
        for (const size_t move : order) {
            const std::string uci = chess::to_uci(moves[move], game.start().needs_chess960());
            const float probability = std::exp(outputs.logits[move]);
            words.push_back(fmt::format("{}:{:.4f}", uci, probability));
            members.push_back(fmt::format(R"({{"move":"{}","probability":{}}})", uci, probability));
        }
        if (words.empty()) {
            words.emplace_back("-");
        }
        const std::string value = fmt::format("{:.4f}", outputs.value);
        const std::string steps = fmt::format("{:.2f}", outputs.steps);
        return {fmt::format("{}\t{}\t{}", value, steps, fmt::join(words, " ")),
                {{"value", value},
                 {"centipawns", fmt::to_string(search::centipawns_of_value(outputs.value))},
                 {"halt_step", steps},
                 {"policy", fmt::format("[{}]", fmt::join(members, ","))}}};
    }

    std::unique_ptr<search::Searcher> make_searcher(const search::NetOptions& options) const override {
        return search::make_puct(std::make_unique<NetEvaluator>(net_),
                                 {.is_policy_only = options.is_policy_only});
    }

private:
    std::shared_ptr<const Net> net_;
    NetEvaluator evaluator_;
};

}  // namespace

Parameters read_parameters(const train::Weights& weights) {
    Parameters parameters;
    for (const train::TensorInfo& tensor : parameter_tensors()) {
        weights.read(tensor, parameters[part_named(tensor.name)]);
    }
    return parameters;
}

std::unique_ptr<search::ChessNet> make_player(const train::Weights& weights) {
    auto net =
        std::make_shared<Net>(Net{.steps = parse_steps(weights.net), .weights = read_parameters(weights)});
    net->pack();
    return std::make_unique<Player>(std::move(net));
}

}  // namespace plyline::tinychess

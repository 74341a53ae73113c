// Two UCI engines of fixed strength. Each draws by lot among its best moves, and the same game gets the same
// move.
//
//   chess-opponent random     every legal move is as good as another
//   chess-opponent grabber    a mate, or else the most material after one ply
#include <algorithm>
#include <iostream>

#include "chess/exchange.h"
#include "chess/move_generation.h"
#include "core/random.h"
#include "search/uci_engine.h"

namespace plyline::search {
namespace {

int greed(const chess::Position& position, chess::Move move) {
    constexpr int kMate = 100'000;
    const chess::Position next = position.after(move);
    return next.in_check() && !has_legal_move(next) ? kMate : material_gain(position, move);
}

class OnePly final : public Searcher {
public:
    explicit OnePly(bool grabs) : grabs_(grabs) {}

    void start_game() override {}

    Finding search(const chess::Game& game, const Limits& /*limits*/, const std::atomic<bool>& /*stop*/,
                   const FindingListener& /*listener*/) override {
        Random random(random_key(game.position().key(), game.start().key(), game.moves().size()));
        chess::MoveList moves = legal_moves(game.position());
        if (moves.empty()) {
            return {};
        }
        random.shuffle(std::span<chess::Move>(moves));
        const chess::Move best = std::ranges::max(
            moves, {}, [&](chess::Move move) { return grabs_ ? greed(game.position(), move) : 0; });
        return {.line = {best}, .depth = 1, .nodes = 1};
    }

private:
    bool grabs_;
};

class Opponent final : public ChessNet {
public:
    explicit Opponent(std::string name) : name_(std::move(name)) {}

    std::string name() const override { return name_; }
    Answer answer(const Question& /*question*/, const NetOptions& /*options*/) override { return {"0"}; }
    std::unique_ptr<Searcher> make_searcher(const NetOptions& /*options*/) const override {
        return std::make_unique<OnePly>(name_ == "grabber");
    }

private:
    std::string name_;
};

}  // namespace
}  // namespace plyline::search

int main(int argc, char** argv) {
    const std::string name = argc == 2 ? argv[1] : "";
    if (name != "random" && name != "grabber") {
        std::cerr << "usage: chess-opponent random|grabber\n";
        return 2;
    }
    plyline::search::UciEngine engine(
        {.net_path = name}, [&](const auto&...) { return std::make_unique<plyline::search::Opponent>(name); },
        [](std::string_view lines) { std::cout << lines << std::flush; });
    for (std::string line; std::getline(std::cin, line) && engine.obey(line);) {
    }
    engine.finish_search();
}

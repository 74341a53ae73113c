#include "doudizhu/rule_player.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "doudizhu/move_type.h"

namespace plyline::doudizhu {
namespace {

// Costs are in ranks: a turn more weighs more than any difference between two cards.
constexpr int kTurnCost = 20;
constexpr int kBombCost = 50;
constexpr int kGiftCost = 30;
constexpr int kUrgency = 100;
constexpr int kFewCards = 4;

// Each rank takes a turn, but a trio carries a solo or a pair, and the jokers go together.
int turns_without_runs(Cards hand) {
    const int rocket = hand.contains(Cards::rocket()) ? 1 : 0;
    const int ranks = std::popcount(hand.ranks_with(1));
    const int trios = std::popcount(hand.ranks_with(3) & ~hand.ranks_with(4));
    const int kickers = ranks - std::popcount(hand.ranks_with(3)) - 2 * rocket;
    return ranks - rocket - std::min(trios, kickers);
}

int fewest_turns(Cards hand, int first_rank = 0) {
    int fewest = turns_without_runs(hand);
    for (const auto& [width, least_length] : {std::pair(1, 5), std::pair(2, 3)}) {
        for (int lowest = first_rank; lowest <= kAce; ++lowest) {
            for (int length = least_length; lowest + length - 1 <= kAce; ++length) {
                const Cards run = Cards::run(lowest, length, width);
                if (!hand.contains(run)) {
                    break;
                }
                fewest = std::min(fewest, 1 + fewest_turns(hand - run, lowest));
            }
        }
    }
    return fewest;
}

int fewest_opposing_cards(const View& view) {
    return view.seat == kLandlord ? std::min(view.cards_left(kDown), view.cards_left(kUp))
                                  : view.cards_left(kLandlord);
}

int cost_of_passing(const View& view) {
    const bool is_partners = view.seat != kLandlord && view.to_beat() != view.latest_move_of(kLandlord);
    if (is_partners) {
        return 0;
    }
    const int urgency = fewest_opposing_cards(view) <= kFewCards ? kUrgency : 0;
    return kTurnCost * fewest_turns(view.hand) + kRanks + urgency;
}

int cost_of(const View& view, Cards move) {
    if (move == view.hand) {
        return std::numeric_limits<int>::min();
    }
    if (move.empty()) {
        return cost_of_passing(view);
    }
    int rank_sum = 0;
    for (int rank = 0; rank < kRanks; ++rank) {
        rank_sum += rank * move.count(rank);
    }
    const int mean_rank = rank_sum / move.size();
    const int turns = fewest_turns(view.hand - move);
    const bool spends_bomb =
        (view.hand - move).ranks_with(4) != view.hand.ranks_with(4) || is_explosive(move);
    const int cost = kTurnCost * turns + (spends_bomb && turns > 1 ? kBombCost : 0);
    // An opponent with as many cards could go out on this move, so it had better be high.
    if (move.size() == fewest_opposing_cards(view) && move.size() <= 2) {
        return cost + kGiftCost - mean_rank;
    }
    return cost + mean_rank;
}

class RulePlayer final : public Player {
public:
    void choose(const Decisions& decisions, std::span<const uint64_t> /*keys*/,
                std::span<Cards> chosen) override {
        for (size_t index = 0; index < decisions.size(); ++index) {
            std::pair<int, Cards> best = {std::numeric_limits<int>::max(), Cards()};
            for (const Cards move : decisions.moves_of(index)) {
                best = std::min(best, {cost_of(decisions.views[index], move), move});
            }
            chosen[index] = best.second;
        }
    }
};

}  // namespace

std::unique_ptr<Player> make_rule_player() {
    return std::make_unique<RulePlayer>();
}

}  // namespace plyline::doudizhu

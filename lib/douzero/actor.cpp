#include "douzero/actor.h"

#include <algorithm>
#include <cstring>
#include <deque>

#include <fmt/format.h>

#include "douzero/frame.h"
#include "douzero/parameters.h"

namespace plyline::douzero {
namespace {

// All tables are at the same seat, so that a turn is one batch for one net. A table whose game has ended
// waits for the landlord's turn.
class GreedyActor final : public selfplay::Actor {
public:
    GreedyActor(const selfplay::ActorRequest& request, const Settings& settings, SeatNets nets)
        : batch_size_(request.batch_size),
          settings_(settings),
          player_(std::move(nets)),
          random_(request.seed),
          tables_(request.games) {}

    std::string description() const override {
        return fmt::format("{} games at once, {}", tables_.size(), player_.nets().front()->description());
    }

    void take_weights(const selfplay::WeightsUpdate& update) override {
        generation_ = update.generation;
        for (doudizhu::Seat seat = 0; seat < doudizhu::kSeats; ++seat) {
            const std::vector<train::TensorInfo> tensors = seat_tensors(seat);
            for (const selfplay::WeightsUpdate::Tensor& changed : update.changed) {
                if (const auto found = std::ranges::find(tensors, changed.info); found != tensors.end()) {
                    player_.nets()[seat]->set_tensor(found - tensors.begin(), changed.values);
                }
            }
        }
    }

    void advance() override {
        decisions_.clear();
        deciding_.clear();
        for (Table& table : tables_) {
            if (!table.game && seat_ == doudizhu::kLandlord) {
                table.game.emplace(doudizhu::random_deal(random_));
            }
            if (table.game) {
                begin_turn(table);
            }
        }
        if (!deciding_.empty()) {
            chosen_.resize(deciding_.size());
            player_.choose(decisions_, {}, chosen_);
            for (size_t index = 0; index < deciding_.size(); ++index) {
                play(*deciding_[index], chosen_[index]);
            }
        }
        seat_ = (seat_ + 1) % doudizhu::kSeats;
    }

    bool has_batch() const override { return finished_.size() >= batch_size_; }

    uint64_t write_batch(std::span<std::byte> payload) override {
        uint64_t oldest = generation_;
        for (size_t index = 0; index < batch_size_; ++index) {
            std::memcpy(payload.data() + index * sizeof(Frame), &finished_.front().frame, sizeof(Frame));
            oldest = std::min(oldest, finished_.front().generation);
            finished_.pop_front();
        }
        return oldest;
    }

private:
    struct Turn {
        Frame frame;
        uint64_t generation = 0;
    };

    struct Table {
        std::optional<doudizhu::Game> game;
        std::vector<Turn> turns;
    };

    // A forced move and an exploring one need no net.
    void begin_turn(Table& table) {
        const std::span<const doudizhu::Cards> moves = decisions_.add(table.game->view());
        if (moves.size() == 1 || random_.uniform() < settings_.exploration) {
            play(table, moves[random_.below(moves.size())]);
            decisions_.drop_last();
        } else {
            deciding_.push_back(&table);
        }
    }

    void play(Table& table, doudizhu::Cards move) {
        table.turns.push_back({{table.game->view(), move}, generation_});
        table.game->play(move);
        if (!table.game->is_over()) {
            return;
        }
        size_t left = table.turns.size();
        for (Turn& turn : table.turns) {
            turn.frame.target = reward(settings_.objective, table.game->outcome(), turn.frame.view.seat);
            turn.frame.ends_episode = left-- <= doudizhu::kSeats ? 1 : 0;
            finished_.push_back(turn);
        }
        table.turns.clear();
        table.game.reset();
    }

    size_t batch_size_;
    Settings settings_;
    GreedyPlayer player_;
    Random random_;
    uint64_t generation_ = 0;
    doudizhu::Seat seat_ = doudizhu::kLandlord;
    std::vector<Table> tables_;
    doudizhu::Decisions decisions_;
    std::vector<Table*> deciding_;
    std::vector<doudizhu::Cards> chosen_;
    std::deque<Turn> finished_;
};

}  // namespace

std::unique_ptr<selfplay::Actor> make_greedy_actor(const selfplay::ActorRequest& request,
                                                   const Settings& settings, SeatNets nets) {
    return std::make_unique<GreedyActor>(request, settings, std::move(nets));
}

}  // namespace plyline::douzero

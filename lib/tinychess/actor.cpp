#include "tinychess/actor.h"

#include <algorithm>
#include <cmath>

#include "chess/move_generation.h"
#include "core/bytes.h"
#include "core/error.h"
#include "core/thread_pool.h"
#include "tinychess/episode.h"

namespace plyline::tinychess {
namespace {

// Games follow one another at a table, which has its own random numbers so that threads change nothing.
struct Table {
    Random random;
    Episode episode;
    uint64_t first_generation = 0;
    bool is_over = false;
    chess::MoveList moves;
};

size_t draw_move(std::span<const float> log_probabilities, Random& random) {
    double left = random.uniform();
    for (size_t move = 0; move < log_probabilities.size(); ++move) {
        left -= std::exp(log_probabilities[move]);
        if (left < 0) {
            return move;
        }
    }
    return std::ranges::max_element(log_probabilities) - log_probabilities.begin();
}

class ChessActor final : public selfplay::Actor {
public:
    ChessActor(std::unique_ptr<PlayingNet> net, const selfplay::ActorRequest& request,
               const PlaySettings& settings)
        : settings_(settings), batch_size_(request.batch_size), net_(std::move(net)), pool_(net_->lanes()) {
        for (size_t table = 0; table < request.games; ++table) {
            Random random(random_key(request.seed, table));
            Episode episode(settings_, random_opening(settings_.random_plies, random));
            tables_.push_back({random, std::move(episode)});
        }
    }

    std::string description() const override {
        return fmt::format("{} games at once, {}", tables_.size(), net_->description());
    }

    void take_weights(const selfplay::WeightsUpdate& update) override {
        for (const selfplay::WeightsUpdate::Tensor& tensor : update.changed) {
            const std::span<float> values = weights_[part_named(tensor.info.name)];
            if (values.size() != tensor.values.size()) {
                throw Error("the trainer's tensor {} has another size than ours", tensor.info.name);
            }
            std::ranges::copy(tensor.values, values.begin());
        }
        net_->set_weights(weights_);
        generation_ = update.generation;
    }

    void advance() override {
        const size_t group = std::min(net_->most_positions(), divide_up(tables_.size(), pool_.size()));
        pool_.run(divide_up(tables_.size(), group), [&](size_t task, size_t thread) {
            const std::span<Table> rest = std::span(tables_).subspan(task * group);
            move_at(rest.first(std::min(group, rest.size())), thread);
        });
        for (Table& table : tables_) {
            if (table.is_over) {
                const std::span<const Experience> samples = table.episode.samples();
                finished_.insert(finished_.end(), samples.begin(), samples.end());
                generations_.resize(finished_.size(), table.first_generation);
                table.episode = Episode(settings_, random_opening(settings_.random_plies, table.random));
            }
        }
    }

    bool has_batch() const override { return finished_.size() >= batch_size_; }

    uint64_t write_batch(std::span<std::byte> payload) override {
        write_experience(std::span(finished_).first(batch_size_), payload);
        const uint64_t oldest = std::ranges::min(std::span(generations_).first(batch_size_));
        const auto written = static_cast<std::ptrdiff_t>(batch_size_);
        finished_.erase(finished_.begin(), finished_.begin() + written);
        generations_.erase(generations_.begin(), generations_.begin() + written);
        return oldest;
    }

private:
    void move_at(std::span<Table> tables, size_t lane) const {
        net_->clear(lane);
        for (Table& table : tables) {
            const chess::Game& game = table.episode.game();
            table.moves = legal_moves(game.position());
            net_->add(lane, game.position(), previous_own_move(game.moves()), table.moves);
        }
        const std::span<Outputs> outputs = net_->forward(lane);
        for (size_t index = 0; index < tables.size(); ++index) {
            Table& table = tables[index];
            if (table.episode.samples().empty()) {
                table.first_generation = generation_;
            }
            const std::span<float> logits = outputs[index].logits;
            log_softmax(logits);
            const size_t move = draw_move(logits, table.random);
            table.is_over = table.episode.play(table.moves[move], logits[move], outputs[index].value);
        }
    }

    PlaySettings settings_;
    size_t batch_size_;
    Parameters weights_;
    std::unique_ptr<PlayingNet> net_;
    uint64_t generation_ = 0;
    ThreadPool pool_;
    std::vector<Table> tables_;
    std::vector<Experience> finished_;
    std::vector<uint64_t> generations_;  // For each of those, the oldest that played in its game.
};

}  // namespace

std::unique_ptr<selfplay::Actor> make_actor_with(std::unique_ptr<PlayingNet> net,
                                                 const selfplay::ActorRequest& request,
                                                 const PlaySettings& settings) {
    return std::make_unique<ChessActor>(std::move(net), request, settings);
}

std::unique_ptr<selfplay::Actor> make_tuned_actor(const selfplay::ActorRequest& request,
                                                  const PlaySettings& settings) {
    return make_actor_with(make_tuned_net(parse_steps(request.net), std::min(request.threads, request.games)),
                           request, settings);
}

}  // namespace plyline::tinychess

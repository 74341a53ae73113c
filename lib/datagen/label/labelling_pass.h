// One pass over games of any kind: they are labelled on all threads, and written in their own order.
#pragma once

#include "core/error.h"
#include "core/random.h"
#include "core/signals.h"
#include "datagen/label/partial_output.h"
#include "datagen/ordered_work.h"

namespace plyline::datagen {

// A Game has `size_t positions() const`, and `uint64_t key() const`, a hash of its content.
template <typename Game>
struct LabellingPass {
    using Labeller = std::function<LabelledPiece(std::vector<Game>& games)>;

    size_t threads = 1;
    // A piece ends with the game that brings it to this. So the output depends on it, but not on the threads.
    size_t positions_in_piece = 1;
    std::function<std::optional<Game>()> next_game;
    std::function<Labeller()> make_labeller;  // For each thread.
    std::function<void()> call_off;

    // Skips what the output has already, and appends the rest.
    void run(PartialOutput& output) {
        const InputPlace done = output.place();
        while (place.games < done.games && read_game()) {
            throw_if_stopped();
        }
        if (place != done) {
            output.refuse_other_inputs();
        }
        try {
            append_pieces(output);
        } catch (...) {
            output.give_up();
            throw;
        }
    }

    InputPlace place;

private:
    struct Job {
        std::vector<Game> games;
        InputPlace end;
    };

    std::optional<Game> read_game() {
        std::optional<Game> game = next_game();
        if (game) {
            place = {place.games + 1, random_key(place.key, game->key())};
        }
        return game;
    }

    std::optional<Job> next_job() {
        std::vector<Game> games;
        for (size_t positions = 0; positions < positions_in_piece;) {
            std::optional<Game> game = read_game();
            if (!game) {
                break;
            }
            positions += game->positions();
            games.push_back(std::move(*game));
        }
        return games.empty() ? std::nullopt : std::optional(Job{std::move(games), place});
    }

    void append_pieces(PartialOutput& output) {
        const auto make_worker = [this] {
            return [labeller = make_labeller()](Job job) {
                LabelledPiece piece = labeller(job.games);
                piece.end = job.end;
                return piece;
            };
        };
        OrderedWork<Job, LabelledPiece> work({threads, [this] { return next_job(); }, make_worker, call_off});
        while (!work.is_finished()) {
            throw_if_stopped();
            if (const std::optional<LabelledPiece> piece = work.take()) {
                output.append(*piece);
            }
            output.attend();
        }
    }
};

}  // namespace plyline::datagen

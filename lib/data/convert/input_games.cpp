#include "data/convert/input_games.h"

#include <unistd.h>

#include <algorithm>

#include "core/error.h"
#include "core/numbers.h"
#include "core/pipe_stop.h"
#include "core/signals.h"
#include "data/cut_short.h"
#include "data/game_split.h"

namespace plyline::data {

void check_readable(const std::vector<std::string>& inputs) {
    for (const std::string& path : inputs) {
        if (path != "-" && access(path.c_str(), R_OK) != 0) {
            throw_system_error(path, "cannot open");
        }
    }
}

bool InputGames::next(SourcedGame& game) {
    constexpr uint64_t kPositionsBetweenReports = 1 << 16;
    while (!reader_) {
        if (inputs_.size() == request_.inputs.size() || pipe_ending_signal() != 0) {
            return false;
        }
        open_next();
    }
    game.entries.clear();
    bool has_more = true;
    do {
        game.entries.push_back(ahead_);
        has_more = reader_->read(ahead_);
    } while (has_more && continues_game(game.entries.back(), ahead_));

    ConvertedFile& tally = inputs_.back().tally;
    game.input = inputs_.size() - 1;
    game.detail = inputs_.back().detail;
    game.first_record = tally.positions + 1;
    game.is_held_out = !request_.validation_output.empty() &&
                       is_validation_game(game.entries, request_.validation_share, request_.seed);
    tally.positions += game.entries.size();
    ++tally.games;
    if (tally.positions % kPositionsBetweenReports < game.entries.size()) {
        throw_if_stopped();
        opener_.log.progress(fmt::format("{}: read {} positions", tally.name, format_count(tally.positions)));
    }
    if (!has_more) {
        close();
    }
    return true;
}

void InputGames::open_next() {
    throw_if_stopped();
    const std::string& path = request_.inputs[inputs_.size()];
    inputs_.push_back({.tally = {path, "nothing whole"}});
    try {
        EntryInput input = opener_.open(path);
        inputs_.back() = {.tally = {input.name, input.format}, .detail = input.detail};
        if (!input.reader->read(ahead_)) {
            refuse_empty_input(input.name);
        }
        reader_ = std::move(input.reader);
    } catch (const Truncated& cut) {
        if (inputs_.size() == request_.inputs.size() &&
            std::ranges::all_of(inputs_, [](const Input& input) { return input.tally.positions == 0; })) {
            throw;
        }
        opener_.log.warn("{}", skipping_note(cut));
    }
}

void InputGames::close() {
    inputs_.back().notes = reader_->notes();
    reader_.reset();
}

std::vector<InputGames::Input> InputGames::finish() {
    if (reader_) {
        close();
    }
    return inputs_;
}

}  // namespace plyline::data

#include "data/convert/conversion.h"

#include <deque>
#include <filesystem>

#include "core/error.h"
#include "core/numbers.h"
#include "core/pipe_stop.h"
#include "core/random.h"
#include "core/signals.h"
#include "data/convert/conversion_output.h"
#include "data/convert/held_out_games.h"
#include "data/convert/input_games.h"
#include "data/convert/reordering_stages.h"
#include "data/convert/selecting_stages.h"
#include "data/earlier_output.h"

namespace plyline::data {
namespace {

// What a key is for, so that no two stages share random numbers.
enum class StageKey { filter, sample, interleave, shuffle };

class Converter {
public:
    Converter(const ConversionSettings& settings, const InputOpener& opener, Log& log)
        : settings_(settings), selection_(settings.selection), log_(log), inputs_(settings, opener) {
        outputs_.emplace_back(settings.output, settings.output_format, settings.drops_chess960_castling);
        if (is_splitting()) {
            outputs_.emplace_back(settings.validation_output, settings.output_format,
                                  settings.drops_chess960_castling);
        }
    }

    ConversionReport run() {
        add_selecting_stages();
        add_reordering_stages();
        for (SourcedGame game; written_ < selection_.most_positions && last_stage().next(game);) {
            if (game.is_held_out) {
                hold_out(game);
            } else {
                write_game(game, outputs_.front());
            }
        }
        ConversionReport report;
        if (is_splitting()) {
            write_held_out(report);
        }
        for (const InputGames::Input& input : inputs_.finish()) {
            report.inputs.push_back(input.tally);
            add_losses(report, input.tally.name, input.notes);
            add_losses(report, input.tally.name, what_it_lacks(input));
        }
        for (ConversionOutput& output : outputs_) {
            if (output.tally().positions == 0) {
                throw Error("{}: it would be empty: {}", output.tally().name, why_empty());
            }
            add_losses(report, output.tally().name, output.finish());
            report.outputs.push_back(output.tally());
        }
        keep_earlier_outputs(report);
        for (ConversionOutput& output : outputs_) {
            output.commit();
        }
        log_selection();
        return report;
    }

private:
    bool is_splitting() const { return !settings_.validation_output.empty(); }
    bool is_mixing() const {
        return selection_.sample_share < 1 || selection_.interleaves || selection_.shuffles;
    }
    bool mixes_games() const {
        return selection_.unit ? selection_.unit == MixingUnit::games : outputs_.front().format().has_chains;
    }
    uint64_t key_for(StageKey stage) const { return random_key(settings_.seed, stage); }
    GameSource& last_stage() { return stages_.empty() ? inputs_ : *stages_.back(); }

    void add_selecting_stages() {
        const FilterRecipe& filters = selection_.filters;
        if (filters.with_games != FilterSettings() || filters.without_games != FilterSettings()) {
            stages_.push_back(filter_games(last_stage(), filters, key_for(StageKey::filter), filtered_));
        }
        if (is_mixing() && !mixes_games()) {
            stages_.push_back(split_into_positions(last_stage()));
        }
        if (selection_.sample_share < 1) {
            stages_.push_back(sample_games(last_stage(), selection_.sample_share, key_for(StageKey::sample)));
        }
    }

    void add_reordering_stages() {
        // The program itself, the buffers of its files, and what the filters look ahead at.
        constexpr uint64_t kOtherMemory = uint64_t{48} << 20;
        const bool interleaves = selection_.interleaves && !selection_.shuffles;
        const int sharers = static_cast<int>(selection_.removes_duplicates) +
                            static_cast<int>(interleaves || selection_.shuffles) +
                            static_cast<int>(is_splitting());
        const size_t memory = (selection_.memory - kOtherMemory) / std::max(sharers, 1);
        if (is_splitting()) {
            held_out_.emplace(memory);
        }
        if (interleaves) {
            stages_.push_back(interleave_inputs(last_stage(), key_for(StageKey::interleave), memory));
        }
        if (selection_.removes_duplicates) {
            stages_.push_back(
                remove_duplicates(last_stage(), outputs_.front().format().detail, memory, duplicates_));
        }
        if (selection_.shuffles) {
            stages_.push_back(shuffle_games(last_stage(), key_for(StageKey::shuffle), memory));
        }
    }

    // They count as written, for --head.
    void hold_out(SourcedGame& game) {
        game.entries.resize(std::min<uint64_t>(game.entries.size(), selection_.most_positions - written_));
        written_ += game.entries.size();
        held_positions_ += game.entries.size();
        held_out_->add(game);
    }

    void write_held_out(ConversionReport& report) {
        written_ -= held_positions_;
        for (SourcedGame game; held_positions_ > 0 && held_out_->next(game);) {
            write_game(game, outputs_.back());
        }
        if (const ConvertedFile& tally = outputs_.back().tally();
            tally.positions == 0 && pipe_ending_signal() != 0) {
            add_losses(report, tally.name, {"not written, since no game was held out"});
            outputs_.pop_back();
        }
    }

    void write_game(const SourcedGame& game, ConversionOutput& output) {
        constexpr uint64_t kPositionsBetweenReports = 1 << 16;
        for (size_t index = 0; index < game.entries.size() && written_ < selection_.most_positions; ++index) {
            if (held_out_ && !game.is_held_out) {
                held_out_->note_trained(game.entries[index]);
            }
            try {
                written_ += output.write(game.entries[index]) ? 1 : 0;
            } catch (const Error& cause) {
                // A failed write names the output, and is no fault of the record.
                if (std::string_view(cause.what()).starts_with(output.tally().name + ": ")) {
                    throw;
                }
                throw Error("{}: {}", name_entry(game, index, output.tally()), cause.what());
            }
        }
        offered_ += game.entries.size();
        if (offered_ % kPositionsBetweenReports < game.entries.size()) {
            throw_if_stopped();
            log_.progress(fmt::format("wrote {} positions", format_count(written_)));
        }
    }

    std::string name_entry(const SourcedGame& game, size_t index, const ConvertedFile& output) const {
        return game.first_record == 0
                   ? fmt::format("{}: record {}", output.name, format_count(output.positions + 1))
                   : fmt::format("{}: record {}", inputs_.name(game.input),
                                 format_count(game.first_record + index));
    }

    std::vector<std::string> what_it_lacks(const InputGames::Input& input) const {
        constexpr uint64_t kEnoughToTell = 100;
        const std::string& format = input.tally.format;
        std::vector<std::string> lacks;
        if (input.detail < outputs_.front().format().detail) {
            lacks.push_back(
                input.detail == Detail::plies
                    ? format + " has no moves, so filters of moves cannot be trusted on the output"
                    : format +
                          " has no moves, plies or colours: each position is written with White to "
                          "move, ply 0 and no move");
        }
        if (selection_.filters.possible_for(input.detail) != selection_.filters.asked_of(input.detail)) {
            lacks.push_back(describe_missing_filters(format, input.detail));
        }
        const bool looks_shuffled = input.tally.games >= std::max(kEnoughToTell, input.tally.positions / 2);
        if (is_splitting() && (input.detail == Detail::boards || looks_shuffled)) {
            lacks.push_back(fmt::format("{}: positions of one game may fall on both sides of the split",
                                        input.detail == Detail::boards
                                            ? format + " does not tell games apart"
                                            : "it looks shuffled, or lacks move numbers"));
        }
        return lacks;
    }

    static void add_losses(ConversionReport& report, const std::string& name,
                           const std::vector<std::string>& losses) {
        for (const std::string& loss : losses) {
            report.losses.push_back(fmt::format("{}: {}", name, loss));
        }
    }

    std::string_view why_empty() const {
        if (held_positions_ > 0 && held_out_->removed() == held_positions_) {
            return "every held-out position is in the training output too";
        }
        if (written_ > 0) {
            return "there are too few games for this --validation-share";
        }
        return offered_ > 0 ? "its format can hold none of the positions" : "no position was selected";
    }

    void log_selection() {
        if (filtered_ > 0) {
            log_.info("the filters dropped {} positions", format_count(filtered_));
        }
        if (selection_.removes_duplicates) {
            log_.info("removed {} positions that were duplicates or had no score", format_count(duplicates_));
        }
        if (held_out_ && held_out_->removed() > 0) {
            log_.info("removed {} held-out positions that are in the training output too",
                      format_count(held_out_->removed()));
        }
        if (is_mixing() && mixes_games() && !selection_.unit) {
            log_.info("kept games together, as {} stores them; --unit positions parts them",
                      outputs_.front().format().name);
        }
    }

    const ConversionSettings& settings_;
    const Selection& selection_;
    Log& log_;
    uint64_t filtered_ = 0;
    uint64_t duplicates_ = 0;
    uint64_t offered_ = 0;
    uint64_t written_ = 0;
    uint64_t held_positions_ = 0;
    InputGames inputs_;
    std::optional<HeldOutGames> held_out_;
    std::vector<std::unique_ptr<GameSource>> stages_;
    std::deque<ConversionOutput> outputs_;
};

std::filesystem::path real_path(const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
}

}  // namespace

ConversionReport convert(const ConversionSettings& settings, const InputOpener& opener, Log& log) {
    if (!settings.validation_output.empty() &&
        real_path(settings.output) == real_path(settings.validation_output)) {
        throw UsageError("{}: the training and validation outputs are the same file", settings.output);
    }
    check_readable(settings.inputs);
    return Converter(settings, opener, log).run();
}

}  // namespace plyline::data

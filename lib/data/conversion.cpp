#include "data/conversion.h"

#include <unistd.h>

#include <deque>
#include <filesystem>

#include "core/error.h"
#include "core/numbers.h"
#include "core/signals.h"
#include "data/game_split.h"

namespace plyline::data {
namespace {

// One output, with its tallies.
class ConversionOutput {
public:
    ConversionOutput(const std::string& path, const ConversionSettings& settings)
        : format_(output_format(path, find_format(settings.output_format))),
          drops_chess960_castling_(settings.drops_chess960_castling),
          file_(path),
          writer_(format_.open_writer(file_)),
          tally_{file_.name(), std::string(format_.name)} {}

    // `source` has counted this game's positions.
    void write_game(std::span<const Entry> game, const ConvertedFile& source) {
        uint64_t record = source.positions - game.size();
        const uint64_t before = tally_.positions;
        for (const Entry& entry : game) {
            ++record;
            try {
                tally_.positions += write(entry) ? 1 : 0;
            } catch (const Error& cause) {
                // A failed write names the output, and is no fault of the record.
                if (std::string_view(cause.what()).starts_with(file_.name() + ": ")) {
                    throw;
                }
                throw Error("{}: record {}: {}", source.name, format_count(record), cause.what());
            }
        }
        tally_.games += tally_.positions > before ? 1 : 0;
    }

    void finish(ConversionReport& report) {
        writer_->finish();
        file_.finish();
        std::vector<std::string> losses = writer_->losses();
        if (dropped_rights_ > 0) {
            losses.push_back(
                fmt::format("{} has no Chess960 castling: dropped the rights of {} positions, and left "
                            "out {} whose move castles",
                            format_.name, format_count(dropped_rights_), format_count(dropped_castlings_)));
        }
        for (const std::string& loss : losses) {
            report.losses.push_back(fmt::format("{}: {}", file_.name(), loss));
        }
        report.outputs.push_back(tally_);
    }

    const Format& format() const { return format_; }
    void commit() { file_.commit(); }

private:
    bool write(const Entry& entry) {
        // A format without games keeps no castling of any kind, and says so itself.
        if (format_.has_chess960_castling || format_.detail == Detail::boards ||
            !entry.position.needs_chess960()) {
            return writer_->write(entry);
        }
        if (!drops_chess960_castling_) {
            throw Error("{} cannot hold Chess960 castling; write plain, or give --drop-chess960-castling",
                        format_.name);
        }
        if (entry.move.kind() == chess::MoveKind::castling) {
            ++dropped_castlings_;
            return false;
        }
        ++dropped_rights_;
        Entry without_rights = entry;
        without_rights.position.remove_castling_rights();
        return writer_->write(without_rights);
    }

    const Format& format_;
    bool drops_chess960_castling_;
    ByteWriter file_;
    std::unique_ptr<EntryWriter> writer_;
    ConvertedFile tally_;
    uint64_t dropped_rights_ = 0;
    uint64_t dropped_castlings_ = 0;
};

class Converter {
public:
    Converter(const ConversionSettings& settings, Log& log) : settings_(settings), log_(log) {
        outputs_.emplace_back(settings.output, settings);
        if (is_splitting()) {
            outputs_.emplace_back(settings.validation_output, settings);
        }
    }

    void add_input(const EntryInput& input) {
        ConvertedFile tally = {input.name, input.format};
        for (Entry entry; input.reader->read(entry); game_.push_back(entry)) {
            if (!game_.empty() && !continues_game(game_.back(), entry)) {
                write_game(tally);
            }
        }
        if (game_.empty()) {
            throw Error("{}: empty: it holds no positions", tally.name);
        }
        write_game(tally);

        std::vector<std::string> notes = input.reader->notes();
        if (input.detail == Detail::boards && outputs_.front().format().detail != Detail::boards) {
            notes.push_back(
                fmt::format("{} has no moves, plies or colours: each position is written with White to "
                            "move, ply 0 and no move",
                            input.format));
        }
        if (input.detail == Detail::boards && is_splitting()) {
            notes.push_back(
                fmt::format("{} does not tell games apart: positions of one game may fall on both "
                            "sides of the split",
                            input.format));
        }
        for (const std::string& note : notes) {
            report_.losses.push_back(fmt::format("{}: {}", tally.name, note));
        }
        report_.inputs.push_back(tally);
    }

    ConversionReport finish() {
        for (ConversionOutput& output : outputs_) {
            output.finish(report_);
            if (report_.outputs.back().positions == 0) {
                throw Error("{}: it would be empty: {}", report_.outputs.back().name,
                            is_splitting() ? "there are too few games for this --validation-share"
                                           : "its format can hold none of the positions");
            }
        }
        for (ConversionOutput& output : outputs_) {
            output.commit();
        }
        return report_;
    }

private:
    static constexpr uint64_t kPositionsBetweenReports = 1 << 16;

    bool is_splitting() const { return !settings_.validation_output.empty(); }

    void write_game(ConvertedFile& tally) {
        tally.positions += game_.size();
        ++tally.games;
        const bool is_held_out =
            is_splitting() && is_validation_game(game_, settings_.validation_share, settings_.seed);
        outputs_[is_held_out ? 1 : 0].write_game(game_, tally);
        if (tally.positions % kPositionsBetweenReports < game_.size()) {
            throw_if_stopped();
            log_.progress(fmt::format("{}: {} positions", tally.name, format_count(tally.positions)));
        }
        game_.clear();
    }

    const ConversionSettings& settings_;
    Log& log_;
    std::deque<ConversionOutput> outputs_;
    std::vector<Entry> game_;
    ConversionReport report_;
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
    // A misspelt last name should not cost the hours that the others take.
    for (const std::string& path : settings.inputs) {
        if (path != "-" && access(path.c_str(), R_OK) != 0) {
            throw_system_error(path, "cannot open");
        }
    }
    Converter converter(settings, log);
    for (const std::string& path : settings.inputs) {
        converter.add_input(opener.open(path));
    }
    return converter.finish();
}

}  // namespace plyline::data

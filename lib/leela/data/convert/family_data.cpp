#include "leela/data/convert/family_data.h"

#include <filesystem>

#include "chess/pgn_files.h"
#include "chess/pgn_reader.h"
#include "core/error.h"
#include "core/pipe_stop.h"
#include "core/text.h"
#include "data/earlier_output.h"
#include "leela/data/convert/entries.h"
#include "leela/data/convert/game_sink.h"
#include "leela/data/convert/pgn_games.h"
#include "leela/data/convert/survey.h"
#include "leela/shape.h"

namespace plyline::leela {
namespace {

// By Packaging.
constexpr std::array<const char*, 3> kPackagingNames = {"chunks", "chunk-tar", "chunkpack"};

std::string name_of(Packaging packaging) {
    return kPackagingNames[static_cast<size_t>(packaging)];
}

std::optional<std::string> stored_format(const std::string& path) {
    const std::optional<Packaging> packaging =
        std::filesystem::is_directory(path) ? Packaging::chunk : packaging_of(path);
    return packaging ? std::optional(name_of(*packaging)) : std::nullopt;
}

PgnRecordSettings read_pgn_record_settings(const Options& options) {
    PgnRecordSettings settings = {.keeps_unfinished = options.is_on("keep-unfinished")};
    if (const std::optional<std::string> net = options.text("net")) {
        settings.format = *input_format_numbered(parse_shape(*net).input_format);
    }
    return settings;
}

class GameConverter {
public:
    GameConverter(const data::ConversionRequest& request, const Options& options, Log& log)
        : request_(request),
          options_(options),
          log_(log),
          pgn_(read_pgn_record_settings(options)),
          selector_(options) {
        add_output(request.output);
        if (!request.validation_output.empty()) {
            using std::filesystem::absolute;
            if (weakly_canonical(absolute(request.output)) ==
                weakly_canonical(absolute(request.validation_output))) {
                throw UsageError("{}: the training and validation outputs are the same file", request.output);
            }
            add_output(request.validation_output);
        }
    }

    void add_input(const std::string& path) {
        data::ConvertedFile tally = {path == "-" ? "standard input" : path};
        const uint64_t refused_before = selector_.refused_games();
        const std::unique_ptr<GameSource> games = open_input(path, tally.format);
        while (const PackedGame* game = games->next()) {
            const bool is_set_aside =
                sinks_.size() > 1 && is_held_out(game->key, request_.validation_share, request_.seed);
            const size_t output = is_set_aside ? 1 : 0;
            sinks_[output]->write(*game);
            for (data::ConvertedFile* counted : {&tally, &report_.outputs[output]}) {
                ++counted->games;
                counted->positions += game->records.size();
            }
        }
        std::string reasons;
        for (const std::string& note : games->notes()) {
            report_.losses.push_back(fmt::format("{}: {}", tally.name, note));
            reasons += " (" + note + ")";
        }
        if (tally.games == 0 && selector_.refused_games() > refused_before) {
            // One month's file may have no game of the player's.
            first_barren_input_ = first_barren_input_.value_or(fmt::format("{}{}", tally.name, reasons));
        } else if (tally.games == 0) {
            // Some published tars are empty, and a chunk that is cut short was one game.
            const bool may_be_empty = options_.is_on("skip-damaged") ||
                                      tally.format == name_of(Packaging::tar) || games->is_cut_short();
            if (!may_be_empty || request_.inputs.size() == 1) {
                throw Error("{}: empty: no game gives a record{}", tally.name, reasons);
            }
            report_.losses.push_back(tally.name + ": it gives no game");
        }
        report_.inputs.push_back(tally);
    }

    data::ConversionReport finish() {
        check_selection();
        if (sinks_.size() > 1 && report_.outputs.back().games == 0 && pipe_ending_signal() != 0) {
            report_.losses.push_back(report_.outputs.back().name +
                                     ": not written, since no game was held out");
            report_.outputs.pop_back();
            sinks_.pop_back();
        }
        for (size_t output = 0; output < sinks_.size(); ++output) {
            if (report_.outputs[output].games == 0) {
                throw Error("{}: it would be empty: {}", report_.outputs[output].name,
                            sinks_.size() > 1 ? "there are too few games for this --validation-share"
                                              : "no game gives a record");
            }
            sinks_[output]->finish();
        }
        data::keep_earlier_outputs(report_);
        for (const std::unique_ptr<GameSink>& sink : sinks_) {
            sink->commit();
        }
        return report_;
    }

private:
    void check_selection() {
        if (first_barren_input_ || pipe_ending_signal() == 0) {
            selector_.refuse_unmatched();
        }
        const auto is_empty = [](const data::ConvertedFile& file) { return file.games == 0; };
        if (first_barren_input_ && std::ranges::all_of(report_.inputs, is_empty)) {
            throw Error("{}: no game is left{}", *first_barren_input_,
                        report_.inputs.size() > 1 ? ", nor in any other input" : "");
        }
        std::ranges::move(selector_.notes(), std::back_inserter(report_.losses));
    }

    // Records do not say who played.
    void check_stored_input(const std::string& path) {
        const std::optional<std::string> flag = given_selection_flag(options_);
        if (flag && request_.inputs.size() == 1) {
            throw UsageError("{}: --{} applies only to PGN, and this is Leela data", path, *flag);
        }
        if (flag) {
            report_.losses.push_back(
                fmt::format("{}: --{} applies only to PGN, so all of its games are copied", path, *flag));
        }
    }

    void add_output(const std::string& path) {
        std::string format = request_.output_format;
        if (!options_.given("output-format")) {
            format = family_data().recognise_output(path).value_or(format);
        }
        sinks_.push_back(create_game_sink(path, format));
        report_.outputs.push_back({path == "-" ? "standard output" : path, format});
    }

    std::unique_ptr<GameSource> open_input(const std::string& path, std::string& format) {
        constexpr size_t kPgnTellingBytes = 4096;
        format = request_.input_format;
        if (format.empty() && path != "-" &&
            (std::filesystem::is_regular_file(path) || std::filesystem::is_directory(path))) {
            format = stored_format(path).value_or("");
        }
        if (std::ranges::find(kPackagingNames, format) != kPackagingNames.end()) {
            check_stored_input(path);
            return std::make_unique<StoredGames>(std::vector{path}, options_.is_on("skip-damaged"), log_);
        }
        ByteReader bytes(path, chess::pgn_contents());
        if (format.empty() && (to_lower(path).find(".pgn") != std::string::npos ||
                               chess::starts_like_pgn(as_text(bytes.peek(kPgnTellingBytes))))) {
            format = "pgn";
        }
        if (format != "pgn") {
            throw Error("{}: Leela records are made only from PGN, or from a file or directory of Leela data",
                        bytes.name());
        }
        return open_pgn_games(std::move(bytes), pgn_, selector_, log_);
    }

    const data::ConversionRequest& request_;
    const Options& options_;
    Log& log_;
    PgnRecordSettings pgn_;
    GameSelector selector_;
    std::optional<std::string> first_barren_input_;  // Of which nothing was selected, with the reasons.
    std::vector<std::unique_ptr<GameSink>> sinks_;
    data::ConversionReport report_;
};

class LeelaData final : public data::FamilyData {
public:
    std::vector<std::string> format_names() const override {
        return {kPackagingNames.begin(), kPackagingNames.end()};
    }

    std::vector<Flag> conversion_flags() const override {
        std::vector<Flag> flags = game_selection_flags();
        flags.push_back({"skip-damaged", "", "leela: skip damaged chunks and count them, rather than stop."});
        return flags;
    }

    void refuse_writing_flags(const Options& options) const override {
        if (const std::optional<std::string> flag = given_selection_flag(options)) {
            throw UsageError(
                "--{} applies only to Leela records that are made from PGN: name an output that ends in "
                ".chunkpack, .tar or /",
                *flag);
        }
    }

    std::optional<std::string> recognise_input(const std::string& path) const override {
        return stored_format(path);
    }

    bool holds_records(const std::string& path) const override {
        return packaging_by_content(path).has_value();
    }

    std::optional<std::string> recognise_output(const std::string& path) const override {
        const std::string name = to_lower(path);
        if (name.ends_with('/')) {
            return name_of(Packaging::chunk);
        }
        if (name.ends_with(".tar")) {
            return name_of(Packaging::tar);
        }
        return name.ends_with(".chunkpack") ? std::optional(name_of(Packaging::chunkpack)) : std::nullopt;
    }

    data::ConversionReport convert(const data::ConversionRequest& request, const Options& options,
                                   Log& log) const override {
        GameConverter converter(request, options, log);
        for (const std::string& path : request.inputs) {
            if (pipe_ending_signal() == 0) {
                converter.add_input(path);
            }
        }
        return converter.finish();
    }

    std::unique_ptr<data::EntryReader> open_entries(const std::string& path, std::optional<double> pawn_score,
                                                    const Options& options, Log& log) const override {
        return open_chunk_entries(path, pawn_score, options.is_on("skip-damaged"), log);
    }

    data::DataReport survey(const std::vector<std::string>& paths, const Options& /*options*/,
                            Log& log) const override {
        return survey_chunks(paths, log);
    }
};

}  // namespace

std::unique_ptr<GameSink> create_game_sink(const std::string& path, const std::string& format) {
    if (format == name_of(Packaging::chunkpack)) {
        return create_chunkpack(path);
    }
    return format == name_of(Packaging::tar) ? create_chunk_tar(path) : create_chunk_directory(path);
}

const data::FamilyData& family_data() {
    static const LeelaData instance;
    return instance;
}

}  // namespace plyline::leela

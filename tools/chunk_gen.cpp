// chunk-gen: new training data, from games or search trees, by a net or any UCI engine.

#include <filesystem>

#include "commands/chunk_gen.h"
#include "commands/data_paths.h"
#include "commands/output_kinds.h"
#include "commands/tool_main.h"
#include "core/checksum.h"
#include "core/error.h"
#include "core/file_names.h"
#include "core/json_output.h"
#include "core/numbers.h"
#include "core/signals.h"
#include "data/input_paths.h"
#include "datagen/gen/generated_stream.h"
#include "datagen/gen/pgn_encoder.h"
#include "families/families.h"
#include "stream/batch_sink.h"

namespace plyline {
namespace {

// Where the games go, and how.
struct Destination {
    std::string path;
    const data::Format* format = nullptr;  // Null for the spool of a teacher's RecordWriter.
    // If set, the user has asked for this family's records, which are made from the PGN or spool at `path`.
    std::optional<data::FamilyFormat> records;

    bool is_pgn() const { return format != nullptr && format->name == "pgn"; }
};

bool is_named_as_pgn(const std::filesystem::path& path) {
    const std::string plain = compression_by_name(path) == Compression::none ? path : path.stem();
    return lower_extension(plain) == ".pgn";
}

Destination choose_destination(const Options& options) {
    const std::string path = options.required_text("output");
    const std::string stated =
        options.choice("output-format", data::all_format_names(all_family_data())).value_or("");
    const data::Format* pgn = data::find_format("pgn");
    if (std::optional<data::FamilyFormat> records = data::family_output(all_family_data(), path, stated)) {
        if (path == "-" || records->name == "chunk") {
            throw UsageError("{}: write a tar or a chunkpack to a file, and let chunk-convert unpack it",
                             path);
        }
        check_may_replace(path, training_data_kind(records->name));
        const bool is_taught = options.is_on("policy");
        const std::string games = path + (is_taught ? ".games" : ".pgn");
        if (std::filesystem::exists(path) && !std::filesystem::exists(games)) {
            throw UsageError(
                "{}: the file exists, and there is no {} to continue from; remove it, or choose another name",
                path, games);
        }
        return {games, is_taught ? nullptr : pgn, std::move(records)};
    }
    if (options.given("keep-results")) {
        throw UsageError("--keep-results applies only to Leela records");
    }
    check_may_write(path);
    const bool is_pgn = stated.empty() ? is_named_as_pgn(path) : stated == pgn->name;
    return {path, is_pgn ? pgn : &data::output_format(path, data::find_format(stated))};
}

datagen::GenerationSettings read_settings_with_roots(const Options& options, Log& log) {
    datagen::GenerationSettings settings = read_generation_settings(options, log);
    const std::vector<std::string> named = named_and_listed_data(options);
    if (named.empty()) {
        return settings;
    }
    if (!settings.tree && !settings.policy) {
        throw UsageError(
            "{}: data files are roots for --tree or --policy; give openings by --book, and new scores by "
            "chunk-label",
            named.front());
    }
    settings.roots = data::find_data_files(named, all_family_data(), log);
    refuse_output_among_inputs(options.text("output").value_or("-"), named, settings.roots);
    return settings;
}

// The same seed gives the same games, under whatever name.
void warn_of_twin(const std::filesystem::path& path, uint64_t fingerprint, Log& log) {
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(absolute(path).parent_path(), ignored)) {
        const std::filesystem::path& other = entry.path();
        if (other.extension() != datagen::kJournalExtension || other.stem() == path.filename() ||
            !exists(other.parent_path() / other.stem(), ignored) || match::checksum_of_file(other) == 0) {
            continue;
        }
        if (const auto journal = datagen::read_journal(other);
            journal && journal->fingerprint == fingerprint) {
            log.warn("{} has the very same games; for new ones give another --seed or --shard",
                     other.stem().string());
            return;
        }
    }
}

void show_report(const datagen::GenerationReport& report, const std::string& path, uint64_t bytes,
                 double seconds, const Options& options, Log& log) {
    const datagen::Progress& done = report.progress;
    if (report.faults > 0) {
        log.warn("left out {} that the engine spoilt", format_count(report.faults, "game"));
    }
    if (report.stopped_by == "openings") {
        log.warn("every opening has been played; for more games give --random-plies");
    }
    log.info("{}: {} positions of {}; {} are new, in {}", path, format_count(done.positions),
             format_count(done.games, "game"), format_count(report.positions_made), format_duration(seconds));
    if (options.is_on("json")) {
        print_output(
            json_line({{"positions", done.positions},
                       {"games", done.games},
                       {"next_game", done.next},
                       {"bytes", bytes},
                       {"seconds", done.seconds},
                       {"stopped_by", report.stopped_by},
                       {"positions_per_second", static_cast<double>(report.positions_made) / seconds},
                       {"evaluations_per_second", report.verdicts_per_second},
                       {"unplayable_openings", report.unplayable_openings},
                       {"spoilt_games", report.faults}}));
    }
}

void write_file(const Options& options, const data::InputOpener& opener) {
    const Stopwatch started;
    Log& log = opener.log;
    const Destination output = choose_destination(options);
    const datagen::GenerationLimits limits = read_generation_limits(options);
    datagen::GenerationSettings settings = read_settings_with_roots(options, log);
    if (options.is_on("json") && output.path == "-") {
        throw UsageError("--json and the data cannot both go to standard output");
    }
    if (settings.tree && output.is_pgn()) {
        throw UsageError("the positions of --tree are no games; write them as bulletformat, to NAME.bf");
    }
    datagen::TeacherSettings teacher = read_generating_teacher(options, log);
    if (output.is_pgn()) {
        teacher.pawn_score = 100;
    }
    const std::string named = options.required_text("output");
    std::unique_ptr<datagen::RecordWriter> writer;
    if (output.records && teacher.policy) {
        writer = teacher.policy->create_writer(named, output.records->name, options);
        settings.records = writer.get();
    }
    datagen::Generator generator(std::move(teacher), settings, opener);
    const datagen::EntryEncoder entries = {output.path, output.format,
                                           options.is_on("drop-chess960-castling")};
    const auto encode = [&](std::span<const datagen::GameEntries> games) {
        return output.is_pgn() ? datagen::encode_as_pgn(games, output.path) : entries.encode(games);
    };
    const uint64_t fingerprint = random_key(
        generator.fingerprint(), writer ? 0 : checksum(output.format->name), entries.drops_chess960_castling);
    datagen::JournaledFile file(output.path, fingerprint);
    if (!file.is_direct()) {
        warn_of_twin(output.path, fingerprint, log);
    }
    const datagen::GenerationReport report = generate_file(generator, encode, limits, started, file);
    file.close();
    if (output.records && stop_signal() == 0 && file.bytes() > 0) {
        if (writer) {
            writer->write_spooled(output.path, log);
        } else {
            output.records->family->convert(
                {.inputs = {output.path}, .output = named, .output_format = output.records->name}, Options(),
                log);
        }
    }
    show_report(report, named, file.bytes(), started.seconds(), options, log);
    throw_if_stopped();
}

// A window has each position once, so nothing is held out. Trees are filtered as they are made.
datagen::StreamPlan plan_stream(const stream::TrainerLink& trainer, const Options& options, uint64_t seed) {
    constexpr uint64_t kTreeWindow = 3'000'000;
    constexpr uint64_t kGamesWindow = 200'000;
    const Family& family = family_of(trainer.net);
    if (!family.entry_traits) {
        throw UsageError("--to feeds an NNUE, and that run trains {}", trainer.net);
    }
    const bool is_tree = options.is_on("tree");
    Options window_options;
    window_options.add("validation-share", "0");
    window_options.add("filters", is_tree ? "none" : "viriformat");
    window_options.add("input-format", is_tree ? "bulletformat" : "viriformat");
    const stream::StreamRequest request = {
        .net = trainer.net, .batch_size = trainer.batch_size, .seed = seed};
    return {
        .header = {family.catalogue->encoding(trainer.net), trainer.batch_size},
        .window_positions = options.count("window-size", 1).value_or(is_tree ? kTreeWindow : kGamesWindow),
        .limits = read_generation_limits(options),
        .open_window = [=, encoder = family.encoder](const std::string& path) {
            static Log silent;
            stream::StreamRequest window = request;
            window.files = {path};
            return encoder->open(window, window_options, silent);
        }};
}

void feed_trainer(const Options& options, const data::InputOpener& opener) {
    if (options.given("output") || options.is_on("json")) {
        throw UsageError("--to cannot go with -o or --json");
    }
    const datagen::GenerationSettings settings = read_settings_with_roots(options, opener.log);
    datagen::TeacherSettings teacher = read_generating_teacher(options, opener.log);
    const stream::TrainerLink trainer = stream::connect_to_trainer(options.required_text("to"), opener.log);
    datagen::StreamPlan plan = plan_stream(trainer, options, settings.seed);
    if (!options.given("pawn-score")) {
        teacher.pawn_score = family_of(trainer.net).entry_traits(trainer.net).pawn_score;
    }
    datagen::Generator generator(std::move(teacher), settings, opener);
    try {
        send_stream(*open_generated_stream(generator, std::move(plan)), {}, *trainer.sink, opener.log);
    } catch (const datagen::EndOfStream&) {
        trainer.sink->finish();
    }
}

int run_chunk_gen(const Options& options, Log& log) {
    watch_stop_signals();
    const std::string root_format =
        options.choice("input-format", data::all_format_names(all_family_data())).value_or("");
    const data::InputOpener opener = {all_family_data(),
                                      root_format,
                                      {.keeps_forfeits = true,
                                       .keeps_unfinished = true,
                                       .keeps_unevaluated = options.is_on("policy"),
                                       .ignores_scores = options.is_on("policy")},
                                      options,
                                      log};
    if (options.given("to")) {
        feed_trainer(options, opener);
    } else {
        write_file(options, opener);
    }
    return 0;
}

}  // namespace
}  // namespace plyline

int main(int argc, char** argv) {
    return plyline::tool_main(plyline::chunk_gen_command(), argc, argv, plyline::run_chunk_gen);
}

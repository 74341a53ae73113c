// The registry of training-data formats, and how a file's is told. A new format is a file and a line here.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/byte_reader.h"
#include "core/byte_writer.h"
#include "core/options.h"
#include "data/entry.h"
#include "data/sample.h"

namespace plyline::data {

// A range of a file's bytes. It owns the records, or groups of records, that start in it.
struct Block {
    uint64_t begin = 0;
    uint64_t end = 0;
};

enum class ScoreSide { mover, white };

// How games with evaluations, and the lines of a text set, become labelled positions.
struct LabelSettings {
    std::optional<double> pawn_score;  // What 100 centipawns are stored as. 100 if not stated.
    bool keeps_forfeits = false;
    bool keeps_unfinished = false;  // With their scores alone.
    std::optional<ScoreSide> side;  // Of scores whose notation does not say. By default the data tells.
    bool is_pawn_score_by_flag = false;
    bool keeps_unevaluated = false;  // Finished games with no evaluation, with their results alone.
    bool ignores_scores = false;     // Then every game is one of those, and has all its positions.
};

struct Format {
    std::string_view name;
    std::vector<std::string_view> extensions;
    Detail detail = Detail::moves;
    bool has_chess960_castling = false;
    bool has_chains = false;  // Whether an entry that follows from the one before takes far less room.

    // Whether a file with this start, its first few kilobytes, is plainly of this format.
    bool (*recognises)(std::span<const std::byte> start) = nullptr;
    std::unique_ptr<EntryReader> (*open_reader)(ByteReader bytes) = nullptr;
    // For a format whose labels need interpreting: the same reader, with other than the default settings.
    std::unique_ptr<EntryReader> (*open_labeller)(ByteReader bytes, const LabelSettings& settings) = nullptr;
    // Null if it is only read. The file must outlive the writer.
    std::unique_ptr<EntryWriter> (*open_writer)(ByteWriter& file) = nullptr;

    // Both null unless records can be found from any offset.
    // A warning if the file is cut short, and else empty. Throws if its end is damaged.
    std::string (*check_end)(const InputFile& file) = nullptr;
    // Goes on until soon after the sink has had enough. Returns the bytes that the samples given took up.
    uint64_t (*read_block)(const InputFile& file, Block block, SeeThreshold see,
                           const SampleSink& sink) = nullptr;

    bool has_clocks() const { return detail != Detail::boards; }
};

template <typename Reader>
std::unique_ptr<EntryReader> make_reader(ByteReader bytes) {
    return std::make_unique<Reader>(std::move(bytes));
}

template <typename Writer>
std::unique_ptr<EntryWriter> make_writer(ByteWriter& file) {
    return std::make_unique<Writer>(file);
}

Format binpack_format();
Format bin_format();
Format plain_format();
Format bullet_format();
Format marlin_format();
Format viri_format();
Format text_format();
Format pgn_format();

std::span<const Format> all_formats();

std::vector<std::string> list_format_names();

// "binpack, bin, ...", for help and messages.
std::string format_names();

// Null if no format has this name.
const Format* find_format(std::string_view name);

// The format that a flag names, or null without the flag.
const Format* format_option(const Options& options, const std::string& flag);

// By `stated` if not null, else by name, else by content. Throws Error if the input is empty, of no known
// format, or plainly not of the format that it is said to be.
const Format& input_format(ByteReader& bytes, const Format* stated);

// By `stated` if not null, else by name. Throws UsageError.
const Format& output_format(const std::string& path, const Format* stated);

[[noreturn]] void refuse_empty_input(const std::string& name);

}  // namespace plyline::data

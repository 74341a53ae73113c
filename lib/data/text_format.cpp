// bullet's text: a line "FEN | score | result" for each position, with both as White sees them.

#include <algorithm>
#include <iterator>
#include <utility>

#include "chess/fen.h"
#include "core/error.h"
#include "core/line_reader.h"
#include "core/numbers.h"
#include "core/text.h"
#include "data/format.h"
#include "data/text_start.h"
#include "data/white_view.h"

namespace plyline::data {
namespace {

// By White's result, from a loss up. The first of each is written.
constexpr std::array<std::array<std::string_view, 4>, 3> kResultSpellings = {
    {{"0.0", "0", "[0.0]", "0-1"}, {"0.5", "1/2", "[0.5]", "1/2-1/2"}, {"1.0", "1", "[1.0]", "1-0"}}};

int parse_text_result(std::string_view text) {
    for (size_t index = 0; index < kResultSpellings.size(); ++index) {
        if (std::ranges::count(kResultSpellings[index], text) > 0) {
            return static_cast<int>(index) - 1;
        }
    }
    throw Error("the result {} is not 1.0, 0.5 or 0.0", quote(text));
}

Entry parse_text_line(std::string_view line) {
    const std::vector<std::string_view> fields = split(line, '|');
    if (fields.size() != 3) {
        throw Error("it is not of the form FEN | score | result, since it has {} bars: {}", fields.size() - 1,
                    quote(line));
    }
    // bullet reads only the board and the colour, so some writers give no more.
    const std::string_view fen = trim(fields[0]);
    const bool is_short = std::ranges::count(fen, ' ') == 1;
    Entry entry = {.position =
                       is_short ? chess::parse_fen(std::string(fen) + " - -") : chess::parse_fen(fen)};
    const std::optional<int64_t> score = parse_integer(trim(fields[1]));
    if (!score || !std::in_range<int16_t>(*score)) {
        throw Error("the score {} is not a whole number from {} to {}", quote(trim(fields[1])), INT16_MIN,
                    INT16_MAX);
    }
    const chess::Color mover = entry.position.side_to_move();
    entry.score = turn_score(static_cast<int>(*score), mover);
    entry.result = turn_result(parse_text_result(trim(fields[2])), mover);
    entry.ply = ply_of_move_number(entry.position.fullmove_number(), mover);
    entry.position.set_fullmove_number(entry.ply / 2 + 1);
    return entry;
}

bool is_column_names(std::string_view line) {
    std::string letters = to_lower(line);
    std::erase(letters, ' ');
    return letters == "fen|score|result";
}

class TextReader final : public EntryReader {
public:
    explicit TextReader(ByteReader bytes) : lines_(std::move(bytes)) {}

    bool read(Entry& entry) override {
        while (const std::optional<std::string_view> untrimmed = lines_.next()) {
            const std::string_view line = trim(*untrimmed);
            // No FEN starts with an f.
            if (line.empty() || line.front() == '#' ||
                ((line.front() == 'f' || line.front() == 'F') && is_column_names(line))) {
                continue;
            }
            try {
                entry = parse_text_line(line);
            } catch (const Error& cause) {
                throw Error("{}: {}", lines_.where(), cause.what());
            }
            return true;
        }
        return false;
    }

private:
    LineReader lines_;
};

class TextWriter final : public EntryWriter {
public:
    explicit TextWriter(ByteWriter& file) : file_(file) {}

    bool write(const Entry& entry) override {
        const std::optional<Entry> fitted = fitter_.fit(entry);
        if (!fitted) {
            return false;
        }
        const chess::Position& position = fitted->position;
        line_.clear();
        append_fen(
            line_, position,
            position.needs_chess960() ? chess::CastlingNotation::shredder : chess::CastlingNotation::x_fen);
        fmt::format_to(std::back_inserter(line_), " | {} | {}\n",
                       turn_score(fitted->score, position.side_to_move()),
                       kResultSpellings[turn_result(fitted->result, position.side_to_move()) + 1].front());
        file_.write(line_);
        return true;
    }

    std::vector<std::string> losses() const override { return fitter_.losses(); }

private:
    ByteWriter& file_;
    WhiteViewFitter fitter_{{.format = "text", .highest_clock = UINT16_MAX}};
    std::string line_;
};

// Some line starts with a board and has a bar.
bool starts_as_text(std::span<const std::byte> start) {
    const std::string text = ascii_lines(start);
    return std::ranges::any_of(split(text, '\n'), [](std::string_view line) {
        const std::string_view board = line.substr(0, line.find_first_not_of("12345678/PNBRQKpnbrqk"));
        return std::ranges::count(board, '/') == 7 && line.find('|') != std::string_view::npos;
    });
}

}  // namespace

Format text_format() {
    return {.name = "text",
            .extensions = {".txt", ".text"},
            .detail = Detail::plies,
            .has_chess960_castling = true,
            .recognises = starts_as_text,
            .open_reader = [](ByteReader bytes) -> std::unique_ptr<EntryReader> {
                return std::make_unique<TextReader>(std::move(bytes));
            },
            .open_writer = [](ByteWriter& file) -> std::unique_ptr<EntryWriter> {
                return std::make_unique<TextWriter>(file);
            }};
}

}  // namespace plyline::data

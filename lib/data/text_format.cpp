// Text with a line for each position. We write bullet's "FEN | score | result", with both as White sees them,
// and also read the forms of the public sets.

#include <algorithm>
#include <iterator>
#include <utility>

#include "chess/fen.h"
#include "chess/pgn_reader.h"
#include "core/bytes.h"
#include "core/line_reader.h"
#include "core/tally.h"
#include "core/text.h"
#include "data/cut_short.h"
#include "data/evaluation.h"
#include "data/text_conventions.h"
#include "data/text_start.h"
#include "data/white_view.h"

namespace plyline::data {
namespace {

class TextReader final : public EntryReader {
public:
    TextReader(ByteReader bytes, const LabelSettings& settings)
        : lines_(std::move(bytes)), settings_(settings) {
        constexpr size_t kBytesAhead = size_t{1} << 20;
        for (size_t held = 0; held < kBytesAhead;) {
            const std::optional<std::string_view> line = read_on();
            if (!line) {
                break;
            }
            first_lines_.emplace_back(*line);
            held += line->size() + sizeof(std::string);
        }
        try {
            conventions_ = settle_conventions(first_lines_, settings);
        } catch (const Error& cause) {
            throw Error("{}: {}", lines_.name(), cause.what());
        }
    }

    bool read(Entry& entry) override {
        while (const std::optional<std::string_view> line = next_line()) {
            try {
                if (read_line(*line, entry)) {
                    has_entries_ = true;
                    return true;
                }
            } catch (const Error& cause) {
                if (!is_unended() || !dynamic_cast<const UnfinishedLine*>(&cause) || !has_entries_) {
                    throw Error("{}: line {}: {}", lines_.name(), line_number_, cause.what());
                }
                cut_.note(lines_.name(), fmt::format("line {}", line_number_), true);
            }
        }
        return false;
    }

    std::vector<std::string> notes() const override {
        std::vector<std::string> notes = cut_.notes();
        for (const std::string& line : skipped_.lines("position")) {
            notes.push_back("skipped " + line);
        }
        for (const auto& [labels, side] :
             {std::pair("scores", settings_.side ? std::nullopt : conventions_.score_side),
              std::pair("results", conventions_.result_side)}) {
            if (side) {
                notes.push_back(fmt::format("the {} look inverted with Black to move, so they are read as {}",
                                            labels, side == ScoreSide::white ? "White's" : "the mover's"));
            }
        }
        if (has_centipawns_ && !settings_.pawn_score) {
            notes.emplace_back(kUnscaledNote);
        }
        if (has_copied_scores_ && settings_.is_pawn_score_by_flag) {
            notes.emplace_back(
                "--pawn-score does not apply to text that does not show its unit, so its scores are copied");
        }
        return notes;
    }

private:
    std::optional<std::string_view> read_on() {
        return cut_.read([&] { return lines_.next(); });
    }

    std::optional<std::string_view> next_line() {
        return ++line_number_ <= first_lines_.size() ? first_lines_[line_number_ - 1] : read_on();
    }

    // Whether the current line is the last, and has no line ending.
    bool is_unended() const { return line_number_ >= first_lines_.size() && !lines_.has_line_ending(); }

    // False if it gives no entry.
    bool read_line(std::string_view line, Entry& entry) {
        const std::optional<TextCells> cells = splitter_.split(line);
        if (!cells) {
            return false;
        }
        try {
            read_text_position(*cells, entry.position);
        } catch (const Error& cause) {
            // Lichess's set has whatever people have put on its analysis board.
            if (cells->form != TextForm::json) {
                throw;
            }
            skipped_.add("outside the rules",
                         [&] { return fmt::format("line {}: {}", line_number_, cause.what()); });
            return false;
        }
        check_is_whole(line, *cells);
        read_text_labels(*cells, conventions_, entry);
        if (entry.labels != LabelSet::result_only) {
            (is_in_centipawns(*cells, conventions_) ? has_centipawns_ : has_copied_scores_) = true;
        }
        return true;
    }

    // A file need not end with a line ending. But a last result of 0, where the others are longer, is what is
    // left of 0.5, and an EPD operation ends with a semicolon if the others do.
    void check_is_whole(std::string_view line, const TextCells& cells) {
        const std::string_view result = conventions_.is_lone_cell_a_result ? cells.lone : cells.result;
        const bool is_short = result == "0" || result == "0." || result == "1";
        const bool is_open =
            cells.form == TextForm::epd && !trim(line).ends_with(';') && !trim(line).ends_with('"');
        const bool lacks_result = result.empty() && cells.form != TextForm::json;
        if (is_unended() && has_entries_ &&
            ((is_short && !has_short_results_) || (is_open && !has_open_lines_) ||
             (lacks_result && !has_lacked_results_))) {
            throw UnfinishedLine("it is cut short");
        }
        has_short_results_ = has_short_results_ || is_short || conventions_.counts_half_points;
        has_open_lines_ = has_open_lines_ || is_open;
        has_lacked_results_ = has_lacked_results_ || lacks_result;
    }

    LineReader lines_;
    LabelSettings settings_;
    std::vector<std::string> first_lines_;
    TextConventions conventions_;
    TextSplitter splitter_;
    uint64_t line_number_ = 0;
    bool has_entries_ = false;
    bool has_short_results_ = false;
    bool has_open_lines_ = false;
    bool has_lacked_results_ = false;
    bool has_centipawns_ = false;
    bool has_copied_scores_ = false;
    Tally skipped_;
    CutShort cut_;
};

std::unique_ptr<EntryReader> open_text(ByteReader bytes, const LabelSettings& settings) {
    return std::make_unique<TextReader>(std::move(bytes), settings);
}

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
        constexpr std::array<std::string_view, 3> kWhitesPoints = {"0.0", "0.5", "1.0"};
        const fmt::format_int score(turn_score(fitted->score, position.side_to_move()));
        const std::string_view result =
            kWhitesPoints[turn_result(fitted->result, position.side_to_move()) + 1];
        fmt::format_to(std::back_inserter(line_), " | {} | {}\n",
                       entry.labels == LabelSet::result_only ? kMissingLabel : score.c_str(),
                       entry.labels == LabelSet::score_only ? kMissingLabel : result);
        file_.write(line_);
        return true;
    }

    std::vector<std::string> losses() const override { return fitter_.losses(); }

private:
    ByteWriter& file_;
    WhiteViewFitter fitter_{{.format = "text", .highest_clock = UINT16_MAX}};
    std::string line_;
};

// Some line has a board and labels. A book of openings has no labels, and PGN and plain have boards too.
bool starts_as_text(std::span<const std::byte> start) {
    const std::string text = ascii_lines(start);
    if (!has_fen_board(text) || chess::starts_like_pgn(as_text(start))) {
        return false;
    }
    TextSplitter splitter;
    return std::ranges::any_of(split(text, '\n'), [&](std::string_view line) {
        try {
            const TextCells cells = splitter.split(line).value_or(TextCells());
            const std::string_view label = cells.lone.empty() ? cells.score : cells.lone;
            return has_fen_board(cells.fen.substr(0, cells.fen.find(' '))) &&
                   (cells.form != TextForm::separated || parse_text_result(cells.result) ||
                    label.find_first_of("+-#[.0123456789") == 0);
        } catch (const Error&) {
            // A line of JSON may be longer than the start, and the reader names the fault of one with bars.
            return has_fen_board(line) && (line.starts_with('{') || line.find('|') != std::string_view::npos);
        }
    });
}

}  // namespace

Format text_format() {
    return {.name = "text",
            .extensions = {".txt", ".text"},
            .detail = Detail::plies,
            .has_chess960_castling = true,
            .recognises = starts_as_text,
            .open_reader = [](ByteReader bytes) { return open_text(std::move(bytes), {}); },
            .open_labeller = open_text,
            .open_writer = make_writer<TextWriter>};
}

}  // namespace plyline::data

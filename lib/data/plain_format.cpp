// Stockfish's .plain: a line of text for each field of an entry, and then the line "e".

#include <algorithm>
#include <iterator>
#include <limits>

#include "chess/fen.h"
#include "chess/uci_move.h"
#include "core/error.h"
#include "core/line_reader.h"
#include "core/ranged_number.h"
#include "core/text.h"
#include "data/cut_short.h"
#include "data/format.h"
#include "data/text_start.h"

namespace plyline::data {
namespace {

constexpr std::array<std::string_view, 5> kPlainKeys = {"fen", "move", "score", "ply", "result"};

// For a few letters, quicker than a call of memcmp().
bool is_same_word(std::string_view one, std::string_view other) {
    return std::ranges::equal(one, other, [](char left, char right) { return left == right; });
}

class PlainReader final : public EntryReader {
public:
    explicit PlainReader(ByteReader bytes) : lines_(std::move(bytes)) {}

    bool read(Entry& entry) override {
        if (!read_fields()) {
            return false;
        }
        const auto& [fen, move, score, ply, result] = fields_;
        try {
            entry.position = chess::parse_fen(fen.text);
        } catch (const Error& cause) {
            refuse(fen.line, cause.what());
        }
        entry.move = parse_move(entry.position, move);
        entry.labels = score.text == kMissingLabel ? LabelSet::result_only : LabelSet::both;
        entry.labels = result.text == kMissingLabel ? LabelSet::score_only : entry.labels;
        entry.score =
            entry.labels == LabelSet::result_only ? int16_t{0} : parse_number<int16_t>(score, "score");
        entry.ply = parse_number<uint16_t>(ply, "ply");
        entry.result =
            entry.labels == LabelSet::score_only ? int8_t{0} : parse_number<int8_t>(result, "result", -1, 1);
        has_entries_ = true;
        return true;
    }

    std::vector<std::string> notes() const override { return cut_.notes(); }

private:
    struct Field {
        std::string text;
        uint64_t line = 0;  // 0 until it is seen.
    };

    [[noreturn]] void refuse(uint64_t line, std::string_view cause) const {
        throw Error("{}: line {}: {}", lines_.name(), line, cause);
    }

    // The fields may come in any order. False if the input ends before another entry starts.
    bool read_fields() {
        for (Field& field : fields_) {
            field.line = 0;
        }
        bool has_started = false;
        while (const std::optional<std::string_view> untrimmed = cut_.read([&] { return lines_.next(); })) {
            const std::string_view line = trim(*untrimmed);
            if (is_same_word(line, "e")) {
                check_complete();
                return true;
            }
            if (!line.empty() && line.front() != '#') {
                store_field(line);
                has_started = true;
            }
        }
        if (has_started) {
            cut_.note(lines_.name(), fmt::format("the entry at line {}", lines_.line_number()), has_entries_);
        }
        return false;
    }

    void store_field(std::string_view line) {
        std::string_view value = line;
        const std::string_view key = take_word(value);
        const auto* known =
            std::ranges::find_if(kPlainKeys, [&](std::string_view name) { return name[0] == key[0]; });
        if (known == kPlainKeys.end() || !is_same_word(*known, key)) {
            const uint64_t number = lines_.line_number();
            const std::string cause = fmt::format("{} is not fen, move, score, ply, result or e", quote(key));
            const auto is_cut_from = [&](std::string_view whole) { return whole.starts_with(line); };
            if (std::ranges::any_of(kPlainKeys, is_cut_from) && !lines_.next()) {
                return;
            }
            refuse(number, cause);
        }
        Field& field = fields_[known - kPlainKeys.begin()];
        if (field.line != 0) {
            refuse(lines_.line_number(), fmt::format("a second {} before the closing line 'e'", key));
        }
        field.text = trim(value.substr(value.starts_with(' ') ? 1 : 0));
        field.line = lines_.line_number();
    }

    void check_complete() const {
        for (size_t index = 0; index < fields_.size(); ++index) {
            if (fields_[index].line == 0) {
                refuse(lines_.line_number(),
                       fmt::format("the entry that ends here has no {}", kPlainKeys[index]));
            }
        }
    }

    chess::Move parse_move(const chess::Position& position, const Field& field) const {
        if (const std::string_view text = field.text; text == "0000" || text == "a1a1" || text == "(none)") {
            return {};
        }
        const std::optional<chess::Move> move = parse_uci(position, field.text);
        if (!move) {
            refuse(field.line, fmt::format("{} is not a legal move in UCI notation", quote(field.text)));
        }
        return *move;
    }

    template <typename Number>
    Number parse_number(const Field& field, std::string_view key,
                        int least = std::numeric_limits<Number>::min(),
                        int most = std::numeric_limits<Number>::max()) const {
        const std::optional<int64_t> number = parse_in_range<int64_t>(field.text, least, most);
        if (!number) {
            refuse(field.line, fmt::format("the {} {} is not an integer from {} to {}", key,
                                           quote(field.text), least, most));
        }
        return static_cast<Number>(*number);
    }

    LineReader lines_;
    std::array<Field, kPlainKeys.size()> fields_;
    bool has_entries_ = false;
    CutShort cut_;
};

class PlainWriter final : public EntryWriter {
public:
    explicit PlainWriter(ByteWriter& file) : file_(file) {}

    // Chess960 rights are spelt by file, so that no reader takes them for standard ones.
    bool write(const Entry& entry) override {
        const bool is_chess960 = entry.position.needs_chess960();
        const auto label = [&](int value, LabelSet without_it) {
            return entry.labels == without_it ? std::string(kMissingLabel) : std::to_string(value);
        };
        text_ = "fen ";
        append_fen(text_, entry.position,
                   is_chess960 ? chess::CastlingNotation::shredder : chess::CastlingNotation::x_fen);
        fmt::format_to(std::back_inserter(text_), "\nmove {}\nscore {}\nply {}\nresult {}\ne\n",
                       to_uci(entry.move, is_chess960), label(entry.score, LabelSet::result_only), entry.ply,
                       label(entry.result, LabelSet::score_only));
        file_.write(text_);
        return true;
    }

private:
    ByteWriter& file_;
    std::string text_;
};

// Some line starts with "fen".
bool starts_as_plain(std::span<const std::byte> start) {
    const std::string text = ascii_lines(start);
    return text.find("\nfen ") != std::string::npos || text.find("\nfen\t") != std::string::npos;
}

}  // namespace

Format plain_format() {
    return {.name = "plain",
            .extensions = {".plain", ".txt"},
            .has_chess960_castling = true,
            .recognises = starts_as_plain,
            .open_reader = make_reader<PlainReader>,
            .open_writer = make_writer<PlainWriter>};
}

}  // namespace plyline::data

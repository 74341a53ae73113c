// Stockfish's .plain: a line of text for each field of an entry, and then the line "e".

#include <algorithm>
#include <iterator>
#include <utility>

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

// The last three keys have numbers.
constexpr size_t kFirstNumber = 2;
constexpr std::array<std::pair<int, int>, 3> kPlainRanges = {
    {{INT16_MIN, INT16_MAX}, {0, UINT16_MAX}, {-1, 1}}};

// Removes the key from a line, and returns its place among the keys, or their number if it is none.
size_t take_key(std::string_view& line) {
#pragma GCC unroll 5
    for (size_t index = 0; index < kPlainKeys.size(); ++index) {
        if (line.starts_with(kPlainKeys[index])) {
            line.remove_prefix(kPlainKeys[index].size());
            return is_between_words(line) ? index : kPlainKeys.size();
        }
    }
    return kPlainKeys.size();
}

class PlainReader final : public EntryReader {
public:
    explicit PlainReader(ByteReader bytes) : lines_(std::move(bytes)) {}

    [[gnu::flatten]] bool read(Entry& entry) override {
        if (!read_fields()) {
            return false;
        }
        const auto& [fen, move, score, ply, result] = fields_;
        try {
            chess::read_fen(fen.text, entry.position);
        } catch (const Error& cause) {
            refuse(fen.line, cause.what());
        }
        entry.move = parse_move(entry.position, move);
        entry.labels = score.is_missing() ? LabelSet::result_only : LabelSet::both;
        entry.labels = result.is_missing() ? LabelSet::score_only : entry.labels;
        entry.score = static_cast<int16_t>(entry.labels == LabelSet::result_only ? 0 : number_of(score));
        entry.ply = static_cast<uint16_t>(number_of(ply));
        entry.result = static_cast<int8_t>(entry.labels == LabelSet::score_only ? 0 : number_of(result));
        has_entries_ = true;
        return true;
    }

    std::vector<std::string> notes() const override { return cut_.notes(); }

private:
    struct Field {
        std::optional<int64_t> number;
        std::string text;   // If it has no number.
        uint64_t line = 0;  // 0 until it is seen.

        bool is_missing() const { return !number && text == kMissingLabel; }
    };

    [[noreturn, gnu::noinline]] void refuse(uint64_t line, std::string_view cause) const {
        throw Error("{}: line {}: {}", lines_.name(), line, cause);
    }

    // The fields may come in any order. False if the input ends before another entry starts.
    bool read_fields() {
        for (Field& field : fields_) {
            field.line = 0;
        }
        uint64_t first_line = 0;
        while (const std::optional<std::string_view> untrimmed = cut_.read([&] { return lines_.next(); })) {
            const std::string_view line = trim(*untrimmed);
            if (line == "e") {
                check_complete();
                return true;
            }
            if (!line.empty() && line.front() != '#') {
                first_line = first_line == 0 ? lines_.line_number() : first_line;
                store_field(line);
            }
        }
        if (first_line != 0) {
            cut_.note(lines_.name(), fmt::format("the entry at line {}", first_line), has_entries_);
        }
        return false;
    }

    void store_field(std::string_view line) {
        std::string_view value = line;
        const size_t index = take_key(value);
        if (index == kPlainKeys.size()) {
            refuse_unless_cut(line);
            return;
        }
        Field& field = fields_[index];
        if (field.line != 0) {
            refuse(lines_.line_number(),
                   fmt::format("a second {} before the closing line 'e'", kPlainKeys[index]));
        }
        field.line = lines_.line_number();
        if (index >= kFirstNumber) {
            const auto [least, most] = kPlainRanges[index - kFirstNumber];
            if (const std::optional<int64_t> number = parse_in_range<int64_t>(value, least, most)) {
                // NOLINTNEXTLINE(bugprone-optional-value-conversion): a copy of it all is slower.
                field.number = *number;
                return;
            }
        }
        field.number.reset();
        field.text = trim(value);
    }

    // The last line may end inside its key, and after a crash go on with zeros.
    [[gnu::noinline]] void refuse_unless_cut(std::string_view line) {
        const uint64_t number = lines_.line_number();
        const std::string cause =
            fmt::format("{} is not fen, move, score, ply, result or e", quote(split_words(line).front()));
        const std::string_view written = line.substr(0, line.find_last_not_of('\0') + 1);
        const auto is_cut_from = [&](std::string_view whole) { return whole.starts_with(written); };
        if ((written != "e" && std::ranges::none_of(kPlainKeys, is_cut_from)) || lines_.next()) {
            refuse(number, cause);
        }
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

    int64_t number_of(const Field& field) const {
        if (!field.number) {
            const size_t index = &field - fields_.data();
            const auto [least, most] = kPlainRanges[index - kFirstNumber];
            refuse(field.line, fmt::format("the {} {} is not an integer from {} to {}", kPlainKeys[index],
                                           quote(field.text), least, most));
        }
        return *field.number;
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

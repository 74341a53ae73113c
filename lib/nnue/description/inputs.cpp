// The lines of a description that say which rows and which output bucket a position has.
#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/bytes.h"
#include "core/numbers.h"
#include "core/text.h"
#include "nnue/description/described.h"
#include "nnue/description/king_buckets.h"
#include "nnue/description/scanner.h"

namespace plyline::nnue {
namespace {

// Those of FeatureKind, and then of BlockKind.
constexpr std::array<std::string_view, 6> kInputNames = {"halfkp",  "halfkav2_hm", "pieces",
                                                         "threats", "pawn-pairs",  "clock"};
constexpr size_t kPieceKinds = 3;

// "P:NR N:PNBRQ ...".
InputBlock read_threats(train::ShapeOptions& lines) {
    constexpr std::array<std::string_view, 6> kAttackers = {"p", "n", "b", "r", "q", "k"};
    Scanner line(lines, "threats");
    std::array<std::string, 6> targets;
    do {
        const size_t attacker = line.choice(kAttackers);
        line.expect(":");
        if (!targets[attacker].empty()) {
            line.refuse(fmt::format("has the attacker {} twice", quote(kAttackers[attacker])));
        }
        targets[attacker] = line.word("the letters of its targets");
        if (targets[attacker].find_first_not_of(kTypeLetters) != std::string::npos) {
            line.refuse(
                fmt::format("has the targets {}, but the letters are PNBRQK", quote(targets[attacker])));
        }
        line.take(",");
    } while (!line.is_at_end());
    std::array<std::string_view, 6> letters;
    std::ranges::copy(targets, letters.begin());
    ThreatTable table = ThreatTable::of_letters(letters);
    table.counts_both_ways = lines.choice("mutual-threats", {"once", "twice"}) == 1;
    return threat_block(table);
}

InputBlock read_clock(train::ShapeOptions& lines) {
    constexpr int64_t kLatest = 100;
    Scanner line(lines, "clock");
    std::vector<uint8_t> first_plies;
    do {
        first_plies.push_back(static_cast<uint8_t>(line.plain_integer(
            "a row's first ply", first_plies.empty() ? 0 : first_plies.back() + 1, kLatest)));
        line.take(",");
    } while (!line.is_at_end());
    return clock_block(std::move(first_plies));
}

// It ends at 32 pieces.
void read_bucket_table(train::ShapeOptions& lines, const std::vector<std::string>& words,
                       Topology& topology) {
    if (words.size() + 1 < kMostPieces || words.size() > kMostPieces + 1) {
        lines.refuse("output-buckets",
                     fmt::format("has {} entries; a table has one for each number of pieces from "
                                 "0, 1 or 2 to 32",
                                 words.size()));
    }
    for (size_t pieces = 2; pieces <= kMostPieces; ++pieces) {
        const std::string& word = words[words.size() - 1 + pieces - kMostPieces];
        if (parse_count(word) >= kMostStacks) {
            lines.refuse_value("output-buckets", word, fmt::format("below {} in every entry", kMostStacks));
        }
        topology.stack_by_material[pieces] = static_cast<uint8_t>(parse_count(word).value_or(0));
    }
}

// Returns whether the queens matter.
bool read_bucket_formula(Scanner& line, Topology& topology) {
    auto& table = topology.stack_by_material;
    bool needs_queens = false;
    for (size_t material = 0; material < kMaterials; ++material) {
        const size_t pieces = material & kPieceCountBits;
        if (pieces < 2 || pieces > kMostPieces) {
            continue;
        }
        line.rewind();
        const double stack = line.number({{"n", pieces},
                                          {"our-queen", (material & kMoverHasQueen) != 0},
                                          {"their-queen", (material & kOtherHasQueen) != 0}},
                                         true);
        line.expect_end();
        if (stack < 0 || stack >= kMostStacks || stack != std::floor(stack)) {
            line.refuse(fmt::format("gives {} for {} pieces, but buckets go from 0 to {}", stack, pieces,
                                    kMostStacks - 1));
        }
        table[material] = static_cast<uint8_t>(stack);
        needs_queens = needs_queens || table[material] != table[pieces];
    }
    if (!needs_queens) {
        std::fill(table.begin() + kOtherHasQueen, table.end(), 0);
    }
    return needs_queens;
}

// A number, a table or a formula. Returns whether the queens matter.
bool read_output_buckets(train::ShapeOptions& lines, Topology& topology) {
    const std::string key = "output-buckets";
    const std::vector<std::string> words = lines.list(key).value_or(std::vector<std::string>{"1"});
    const bool are_numbers =
        std::ranges::all_of(words, [](const std::string& word) { return parse_count(word).has_value(); });
    bool needs_queens = false;
    if (are_numbers && words.size() == 1) {
        topology.stacks = lines.count(key, 1, kMostStacks);
        divide_stacks_evenly(topology);
        return false;
    }
    if (are_numbers) {
        read_bucket_table(lines, words, topology);
    } else {
        Scanner line(lines, key);
        needs_queens = read_bucket_formula(line, topology);
    }
    topology.stacks = size_t{std::ranges::max(topology.stack_by_material)} + 1;
    return needs_queens;
}

FeatureSet read_pieces(train::ShapeOptions& lines, FeatureKind kind, bool reports_queens) {
    constexpr size_t kMostRows = 0xFFFF;
    PieceVariant variant = {.reports_queens = reports_queens};
    variant.has_queen_buckets = kind != FeatureKind::half_kp && lines.boolean("queen-buckets", false);
    if (kind != FeatureKind::chess768) {
        return with_variant(feature_set(kind), variant);
    }
    variant.merges_kings = lines.boolean("merged-kings", false);
    variant.alternates_sides = lines.choice("planes", {"by-side", "by-type"}) == 1;
    variant.starts_at_a8 = lines.choice("first-square", {"a1", "a8"}) == 1;
    FeatureSet pieces = with_variant(bucketed_chess768(read_king_buckets(lines)), variant);
    if (pieces.rows() >= kMostRows) {
        lines.refuse("queen-buckets", fmt::format("makes {} rows of pieces, but there may be {}",
                                                  format_count(pieces.rows()), format_count(kMostRows - 1)));
    }
    return pieces;
}

// By kInputNames.
std::array<bool, kInputNames.size()> read_input_list(train::ShapeOptions& lines) {
    std::array<bool, kInputNames.size()> has = {};
    Scanner line(lines, "inputs");
    do {
        const size_t input = line.choice(kInputNames);
        if (std::exchange(has[input], true)) {
            line.refuse(fmt::format("has {} twice", kInputNames[input]));
        }
    } while (line.take("+") || line.take(","));
    line.expect_end();
    if (std::count(has.begin(), has.begin() + kPieceKinds, true) != 1) {
        line.refuse("needs exactly one of pieces, HalfKP and HalfKAv2_hm");
    }
    return has;
}

}  // namespace

void divide_stacks_evenly(Topology& topology) {
    for (size_t pieces = 2; pieces <= kMostPieces; ++pieces) {
        topology.stack_by_material[pieces] =
            static_cast<uint8_t>((pieces - 2) / divide_up(kMostPieces, topology.stacks));
    }
}

void read_inputs_and_buckets(train::ShapeOptions& lines, Shape& shape) {
    const auto has = read_input_list(lines);
    const auto has_block = [&](BlockKind kind) { return has[kPieceKinds + static_cast<size_t>(kind)]; };
    const bool reports_queens = read_output_buckets(lines, shape);
    const FeatureSet pieces = read_pieces(
        lines, static_cast<FeatureKind>(std::ranges::find(has, true) - has.begin()), reports_queens);
    shape.is_factorised = lines.boolean("factors", pieces.factor_rows > 0);
    if (shape.is_factorised && pieces.factor_rows == 0) {
        lines.refuse("factors", "are shared between king buckets, so they need king-buckets");
    }
    std::vector<InputBlock> blocks;
    if (has_block(BlockKind::threats)) {
        blocks.push_back(read_threats(lines));
    }
    if (has_block(BlockKind::pawn_pairs)) {
        blocks.push_back(pawn_pair_block());
    }
    if (has_block(BlockKind::clock)) {
        blocks.push_back(read_clock(lines));
    }
    shape.features = std::make_shared<FeatureSet>(with_relations(pieces, std::move(blocks)));
    Scanner width(lines, "hidden");
    shape.width = static_cast<size_t>(width.integer("its value", 1, kWidestTransformer));
    width.expect_end();
}

}  // namespace plyline::nnue

#include "nnue/engine/conversion.h"

#include <algorithm>
#include <numeric>

#include "core/bytes.h"
#include "core/error.h"
#include "nnue/description/difference.h"
#include "nnue/engine/factoring.h"
#include "nnue/engine/float_net.h"
#include "nnue/engine/listed_file.h"
#include "nnue/engine/shape_file.h"
#include "nnue/engine/stockfish_file.h"
#include "nnue/model/feature_index.h"

namespace plyline::nnue {
namespace {

// For each bucket, row or stack of the new net, the old one that it starts as.
using Origins = std::vector<std::optional<size_t>>;

// False if a new one would have two origins.
bool set_origin(Origins& origins, size_t place, size_t origin) {
    return std::exchange(origins[place], origin).value_or(origin) == origin;
}

struct Ancestry {
    Origins rows;
    Origins relations;
    Origins stacks;
};

std::optional<Origins> origins_of_rows(const FeatureSet& held, const FeatureSet& wanted) {
    Origins rows(wanted.rows());
    for (const chess::Square king : chess::SquaresOf(~chess::Bitboard{0})) {
        const chess::Bitboard beside_king = attacks(chess::PieceType::king, king, 0) | bit(king);
        for (const bool faces_queen : {false, true}) {
            const FeatureIndex from(held, chess::Color::white, king, faces_queen);
            const FeatureIndex to(wanted, chess::Color::white, king, faces_queen);
            for (const chess::Square square : chess::SquaresOf(~chess::Bitboard{0})) {
                for (int index = 0; index < index_of(chess::Piece::none); ++index) {
                    const auto piece = static_cast<chess::Piece>(index);
                    const bool is_possible =
                        type_of(piece) != chess::PieceType::king ||
                        (held.includes_kings &&
                         (piece == chess::Piece::white_king ? square == king
                                                            : (beside_king & bit(square)) == 0));
                    if (is_possible && !set_origin(rows, to.row(piece, square), from.row(piece, square))) {
                        return std::nullopt;
                    }
                }
            }
        }
    }
    return rows;
}

std::optional<Origins> origins_of_relations(const FeatureSet& held, const FeatureSet& wanted) {
    Origins rows(wanted.relation_rows());
    for (const InputBlock& block : held.relations) {
        const auto same = std::ranges::find(wanted.relations, block.name, &InputBlock::name);
        if (same == wanted.relations.end()) {
            return std::nullopt;
        }
        const std::span own = std::span(rows).subspan(wanted.first_row_of(*same), block.rows);
        std::iota(own.begin(), own.end(), held.first_row_of(block));
    }
    return rows;
}

std::optional<Origins> origins_of_stacks(const Shape& held, const Shape& wanted) {
    Origins stacks(wanted.stacks);
    for (size_t material = 0; material < kMaterials; ++material) {
        const auto stack_in = [&](const Shape& shape) {
            return shape.stack_of(static_cast<Material>(
                shape.features->variant.reports_queens ? material : material & kPieceCountBits));
        };
        const size_t pieces = material & kPieceCountBits;
        if (pieces >= 2 && pieces <= kMostPieces && !set_origin(stacks, stack_in(wanted), stack_in(held))) {
            return std::nullopt;
        }
    }
    // One that no position has.
    for (size_t stack = 0; stack < stacks.size(); ++stack) {
        stacks[stack] = stacks[stack].value_or(std::min(stack, held.stacks - 1));
    }
    return stacks;
}

bool has_same_rows(const FeatureSet& one, const FeatureSet& other) {
    PieceVariant variant = one.variant;
    variant.reports_queens = other.variant.reports_queens;
    return one.kind == other.kind && one.king_buckets == other.king_buckets && variant == other.variant;
}

std::optional<Ancestry> ancestry_of(const Shape& held, const Shape& wanted) {
    const FeatureSet& from = *held.features;
    const FeatureSet& to = *wanted.features;
    // Black's board is rotated in HalfKP alone, which is also the one set without kings.
    if (held.width > wanted.width || !has_same_head(held, wanted) || (held.has_psqt && !wanted.has_psqt) ||
        from.includes_kings != to.includes_kings) {
        return std::nullopt;
    }
    std::optional<Origins> rows = origins_of_rows(from, to);
    if (rows && has_same_rows(from, to)) {
        std::iota(rows->begin(), rows->end(), size_t{0});  // Even those that no position has.
    }
    std::optional<Origins> relations = origins_of_relations(from, to);
    std::optional<Origins> stacks = origins_of_stacks(held, wanted);
    if (!rows || !relations || !stacks) {
        return std::nullopt;
    }
    return Ancestry{std::move(*rows), std::move(*relations), std::move(*stacks)};
}

class Converter {
public:
    Converter(const train::Weights& weights, const Shape& wanted, Ancestry ancestry)
        : weights_(weights),
          held_(parse_shape(weights.net)),
          wanted_(wanted),
          ancestry_(std::move(ancestry)),
          old_parameters_(held_),
          new_parameters_(wanted) {}

    bool keeps_factors() const {
        return held_.is_factorised && wanted_.is_factorised &&
               has_same_rows(*held_.features, *wanted_.features);
    }

    void copy(const Parameter& parameter, std::span<float> values) {
        const std::vector<float> old_values = take(parameter);
        const std::optional<size_t> index = old_parameters_.index_of(parameter.role, parameter.layer);
        if (old_values.empty() || !index) {
            return;
        }
        const Origins* origins = origins_of(parameter.role);
        const size_t lines = origins ? origins->size() : 1;
        const size_t old_size =
            old_values.size() / (origins ? old_parameters_[*index].tensor.shape.front() : 1);
        for (size_t line = 0; line < lines; ++line) {
            if (const std::optional<size_t> origin = origins ? (*origins)[line] : 0) {
                copy_line(parameter, std::span(old_values).subspan(*origin * old_size, old_size),
                          values.subspan(line * (values.size() / lines), values.size() / lines));
            }
        }
    }

private:
    const Origins* origins_of(Role role) const {
        if (role == Role::transformer_weight || role == Role::psqt_weight) {
            return &ancestry_.rows;
        }
        if (role == Role::relation_weight || role == Role::relation_psqt) {
            return &ancestry_.relations;
        }
        return role == Role::layer_weight || role == Role::layer_bias ? &ancestry_.stacks : nullptr;
    }

    // An addend that the new net cannot keep apart is added in. Empty for that, and for what the old net
    // lacks.
    std::vector<float> take(const Parameter& parameter) {
        const std::optional<size_t> index = old_parameters_.index_of(parameter.role, parameter.layer);
        const bool is_factor =
            parameter.role == Role::transformer_factor || parameter.role == Role::psqt_factor;
        if (!index || (is_factor && !keeps_factors())) {
            return {};
        }
        const bool stays_apart =
            is_dense(parameter.role) ? new_parameters_.addend_of(parameter).has_value() : keeps_factors();
        if (old_parameters_.addend_of(old_parameters_[*index]) && !stays_apart) {
            return (floats_ ? *floats_ : floats_.emplace(weights_)).folded(parameter.role, parameter.layer);
        }
        std::vector<float> values(old_parameters_[*index].tensor.size());
        weights_.read(old_parameters_[*index].tensor, values);
        return values;
    }

    // What grows with the width is a series of blocks with a value for each activation of one perspective. A
    // row of the first layer is one block, or two that are multiplied in pairs. A row of the next has one a
    // perspective.
    void copy_line(const Parameter& parameter, std::span<const float> from, std::span<float> to) const {
        if (is_summed(parameter.role) || (is_matrix(parameter.role) && parameter.layer == 0)) {
            const size_t narrow = held_.activated_width();
            for (size_t block = 0; block < from.size() / narrow; ++block) {
                std::ranges::copy(from.subspan(block * narrow, narrow),
                                  &to[block * wanted_.activated_width()]);
            }
        } else if (is_dense(parameter.role)) {
            std::ranges::copy(from, to.begin());
        } else {
            for (size_t place = 0; place < to.size(); ++place) {
                to[place] = from[place / wanted_.stacks * held_.stacks +
                                 ancestry_.stacks[place % wanted_.stacks].value_or(0)];
            }
        }
    }

    const train::Weights& weights_;
    Shape held_;
    const Shape& wanted_;
    Ancestry ancestry_;
    Parameters old_parameters_;
    Parameters new_parameters_;
    std::optional<FloatNet> floats_;
};

// Of the units that the old net lacks.
void fill_new_units(const Shape& wanted, size_t old_units, const Parameter& parameter, uint64_t seed,
                    std::span<float> values) {
    initial_values(wanted, parameter, seed, values);
    for (size_t start = 0; start < values.size(); start += wanted.activated_width()) {
        std::ranges::fill(values.subspan(start, old_units), 0.0F);
    }
}

std::string at_width(const std::string& net, size_t width) {
    return with_option(net, fmt::format("hidden={}", width));
}

}  // namespace

std::optional<std::string> smaller_net_in(train::NetFile& file) {
    const Shape stated = parse_shape(*file.net);
    const std::optional<Shape> recorded =
        is_stockfish_file(file) ? hashed_shape(file, stated) : other_recorded_shape(file, stated);
    if (!recorded || recorded->width > stated.width) {
        return std::nullopt;
    }
    // The user's other options overrule the shape file's, as they do at the same width.
    if (stated.needs_shape_file() && recorded->needs_shape_file() && stated.file_layout().is_bullets) {
        const Shape narrow = parse_shape(at_width(
            *file.net, stated.activation.is_pairwise() ? round_up(recorded->width, 2) : recorded->width));
        if (narrow.width < stated.width && has_size_of(narrow, file.bytes.file().size())) {
            return at_width(*file.net, recorded->width);
        }
    }
    return difference(*recorded, stated) && ancestry_of(*recorded, stated) ? std::optional(recorded->name)
                                                                           : std::nullopt;
}

std::optional<std::string> converted_net(const std::string& held, const std::string& wanted) {
    const Shape from = parse_shape(held);
    const Shape to = parse_shape(wanted);
    return from.name != to.name && ancestry_of(from, to) ? std::optional(to.name) : std::nullopt;
}

train::Weights convert(const train::Weights& weights, const std::string& net, std::optional<uint64_t> seed) {
    const Shape held = parse_shape(weights.net);
    const Shape wanted = parse_shape(net);
    std::optional<Ancestry> ancestry = ancestry_of(held, wanted);
    if (!ancestry) {
        throw Error("the net {} cannot become {}", weights.net, net);
    }
    Converter converter(weights, wanted, std::move(*ancestry));
    const Parameters parameters(wanted);
    TensorValues values = zero_values(parameters);
    for (size_t index = 0; index < parameters.size(); ++index) {
        if (seed && held.width < wanted.width && is_summed(parameters[index].role)) {
            fill_new_units(wanted, held.activated_width(), parameters[index], *seed, values[index]);
        }
        converter.copy(parameters[index], values[index]);
    }
    if (!converter.keeps_factors()) {
        part_with_factors(wanted, values);
    }
    train::Weights converted = weights_of(wanted, std::move(values));
    converted.description = weights.description;
    return converted;
}

}  // namespace plyline::nnue

// The line of a description that lists what the engine's file holds.
#include <algorithm>
#include <bit>
#include <set>

#include <fmt/ranges.h>

#include "core/bytes.h"
#include "nnue/description/described.h"
#include "nnue/description/scanner.h"

namespace plyline::nnue {
namespace {

constexpr int64_t kLongestGap = 1 << 16;

class ItemReader {
public:
    ItemReader(Scanner& line, const std::vector<StoredTensor>& tensors, const Shape& shape)
        : line_(line), tensors_(tensors), shape_(shape) {}

    FileLayout read() {
        read_list(false);
        line_.expect_end();
        for (const StoredTensor& tensor : tensors_) {
            if (!named_.contains(tensor.name)) {
                line_.refuse(fmt::format("leaves out {}", tensor.name));
            }
        }
        // At the end it is padding, which authors often trim.
        if (const auto* last = std::get_if<Filler>(&layout_.items.back());
            last && last->kind == Filler::Kind::alignment) {
            layout_.padding = last->count;
            layout_.items.pop_back();
        }
        return std::move(layout_);
    }

private:
    void read_list(bool is_by_bucket) {
        do {
            if (!is_by_bucket && line_.take("each-bucket")) {
                read_for_each_bucket();
            } else if (!is_by_bucket && !has_zstd_ && line_.take("zstd")) {
                has_zstd_ = true;
                layout_.items.emplace_back(Filler{Filler::Kind::zstd});
            } else if (line_.take("leb128")) {
                is_leb128_ = true;
            } else if (line_.take("zeros")) {
                add_gap(Filler::Kind::zeros);
            } else if (line_.take("align")) {
                add_gap(Filler::Kind::alignment);
            } else if (!read_constant()) {
                read_tensor_name(is_by_bucket);
            }
        } while (line_.take(",") || (!line_.is_at_end() && line_.peek() != ")"));
    }

    void add_gap(Filler::Kind kind) {
        layout_.items.emplace_back(
            Filler{kind, "", static_cast<size_t>(line_.integer("a number of bytes", 1, kLongestGap))});
    }

    bool read_constant() {
        const Scanner::Variables variables = {{"hidden", shape_.width}};
        const auto add = [&](uint32_t bits, size_t bytes) {
            layout_.items.emplace_back(
                Filler{.bytes = std::string(as_text(std::as_bytes(std::span(&bits, 1)).first(bytes)))});
            return true;
        };
        if (line_.take("f32")) {
            const double value = std::clamp(line_.number(variables), -largest_of(NumberType::f32),
                                            largest_of(NumberType::f32));
            return add(std::bit_cast<uint32_t>(static_cast<float>(value)), sizeof(float));
        }
        for (const int bits : {8, 16, 32}) {
            if (const bool is_signed = line_.take(fmt::format("i{}", bits));
                is_signed || line_.take(fmt::format("u{}", bits))) {
                const int64_t least = is_signed ? -(int64_t{1} << (bits - 1)) : 0;
                return add(static_cast<uint32_t>(line_.integer("a constant", least,
                                                               least + (int64_t{1} << bits) - 1, variables)),
                           bits / 8);
            }
        }
        return false;
    }

    void read_tensor_name(bool is_by_bucket) {
        const auto tensor = std::ranges::find(tensors_, line_.peek(), &StoredTensor::name);
        if (const std::string_view name = line_.peek(); tensor == tensors_.end() && name.size() == 3 &&
                                                        name[0] == 'l' && name[1] != '0' && name[2] == 'w') {
            line_.refuse(
                fmt::format("has {}, but no formula that leads to y applies {}", name, name.substr(0, 2)));
        }
        if (tensor == tensors_.end()) {
            std::vector<std::string> names;
            std::ranges::transform(tensors_, std::back_inserter(names), &StoredTensor::name);
            line_.refuse_next(fmt::format(
                "a tensor ({}), a constant such as u32 1, zeros, align, each-bucket, leb128 or zstd",
                fmt::join(names, ", ")));
        }
        line_.take(tensor->name);
        if (!named_.insert(tensor->name).second) {
            line_.refuse(fmt::format("has {} twice", tensor->name));
        }
        if (is_by_bucket && !is_dense(tensor->role)) {
            line_.refuse(fmt::format("has {} in each-bucket, but only dense layers have output buckets",
                                     tensor->name));
        }
        std::get<StoredTensor>(layout_.items.emplace_back(*tensor)).is_leb128 = is_leb128_;
    }

    void read_for_each_bucket() {
        auto items = std::exchange(layout_.items, {});
        line_.expect("(");
        read_list(true);
        line_.expect(")");
        for (size_t bucket = 0; bucket < shape_.stacks; ++bucket) {
            for (const auto& item : layout_.items) {
                if (auto* tensor = std::get_if<StoredTensor>(&items.emplace_back(item))) {
                    tensor->bucket = bucket;
                }
            }
        }
        layout_.items = std::move(items);
    }

    Scanner& line_;
    const std::vector<StoredTensor>& tensors_;
    const Shape& shape_;
    FileLayout layout_;
    std::set<std::string> named_;
    bool has_zstd_ = false;
    bool is_leb128_ = false;
};

NumberType type_in_stockfish(Role role, TransformerLayout layout) {
    if (role == Role::layer_bias) {
        return NumberType::i32;
    }
    const bool is_wide = role == Role::transformer_bias ||
                         (role == Role::transformer_weight && layout != TransformerLayout::bytes);
    return is_wide ? NumberType::i16 : NumberType::i8;
}

// After its first word: "stockfish 0x7AF32F20 leb128".
StockfishFile read_stockfish_line(train::ShapeOptions& lines, Scanner& line,
                                  const std::vector<StoredTensor>& tensors, const Shape& shape) {
    using enum TransformerLayout;
    constexpr std::array<std::string_view, 5> kLayouts = {"plain", "leb128", "joint-psqt", "by-block",
                                                          "bytes"};
    constexpr size_t kWidthStep = 32;  // The file pads a dense layer's inputs to this.
    const StockfishFile file = {static_cast<uint32_t>(line.plain_integer("the version", 0, UINT32_MAX)),
                                static_cast<TransformerLayout>(line.choice(kLayouts))};
    line.expect_end();
    if (shape.width % kWidthStep != 0) {
        lines.refuse("hidden", "must be a multiple of 32");
    }
    for (const StoredTensor& tensor : tensors) {
        const NumberType type = type_in_stockfish(tensor.role, file.layout);
        if (tensor.type != type || !tensor.order.empty() || tensor.is_by_square) {
            lines.refuse(tensor.name, fmt::format("must be {}, with no order, in Stockfish's file",
                                                  kTypeNames[static_cast<size_t>(type)]));
        }
    }
    const bool has_room =
        (!shape.features->has_relations() || file.layout >= joint_psqt) &&
        (!shape.has_psqt || (file.layout != bytes && shape.quantisation.psqt.type == NumberType::i32));
    if (!has_room || shape.features->kind == FeatureKind::chess768 ||
        !std::ranges::all_of(shape.head.layers, &DenseLayer::has_bias)) {
        line.refuse("is a layout of Stockfish's that has no place for these inputs, psqt weights or layers");
    }
    return file;
}

}  // namespace

void read_file_line(train::ShapeOptions& lines, const std::vector<StoredTensor>& tensors, Shape& shape) {
    Scanner line(lines, "file");
    if (line.take("stockfish")) {
        shape.file = read_stockfish_line(lines, line, tensors, shape);
    } else if (shape.has_psqt) {
        lines.refuse("psqt", "has a place in Stockfish's file only");
    } else {
        shape.file = ItemReader(line, tensors, shape).read();
    }
}

}  // namespace plyline::nnue

#include "nnue/engine/stockfish_file.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include <fmt/ranges.h>

#include "core/bytes.h"
#include "core/collect.h"
#include "core/error.h"
#include "core/numbers.h"
#include "nnue/description/difference.h"
#include "nnue/engine/leb128.h"
#include "nnue/engine/size_hint.h"
#include "train/net_catalogue.h"

namespace plyline::nnue {
namespace {

// The engine pads each row of a dense layer to a whole number of SIMD registers.
constexpr size_t kRowPadding = 32;
constexpr uint32_t kLongestDescription = 1 << 20;
constexpr std::string_view kLeb128Mark = "COMPRESSED_LEB128";

uint32_t transformer_hash(const Shape& shape) {
    return shape.features->hash ^ static_cast<uint32_t>(2 * shape.width);
}

uint32_t stack_hash(const Shape& shape) {
    // The engine's marks for its input, a dense layer and an activation.
    constexpr uint32_t kInputMark = 0xEC42E90D;
    constexpr uint32_t kDenseMark = 0xCC03DAE4;
    constexpr uint32_t kActivationMark = 0x538D24C7;
    uint32_t hash = kInputMark ^ static_cast<uint32_t>(2 * shape.width);
    for (const DenseLayer& layer : shape.head.layers) {
        hash = (kDenseMark + static_cast<uint32_t>(layer.outputs)) ^ std::rotr(hash, 1);
        hash += &layer == &shape.head.layers.back() ? 0 : kActivationMark;
    }
    return hash;
}

uint32_t file_hash(const Shape& shape) {
    return transformer_hash(shape) ^ stack_hash(shape);
}

const std::vector<Shape>& stockfish_shapes() {
    static const std::vector<Shape> shapes =
        map_to_vector(stockfish_shape_names(), [](const std::string& name) { return parse_shape(name); });
    return shapes;
}

template <typename Net, typename Transfer>
void transfer_transformer(Net& net, Transfer& transfer) {
    const Shape& shape = net.shape;
    const std::span biases(net.transformer_biases);
    const std::span weights = net.transformer_weights.span();
    const std::span psqt(net.psqt_weights);
    const std::span relations = net.relation_weights.span();
    const std::span relation_psqt(net.relation_psqt);
    if (shape.stockfish_file().layout == TransformerLayout::bytes) {
        transfer.array(biases);
        transfer.bytes(relations);
        transfer.bytes(weights);
        return;
    }
    if (shape.stockfish_file().layout == TransformerLayout::plain) {
        transfer.array(biases);
        transfer.array(weights);
        transfer.array(psqt);
        return;
    }
    transfer.block(biases);
    if (shape.stockfish_file().layout == TransformerLayout::joint_psqt) {
        transfer.bytes(relations);
        transfer.block(weights);
        transfer.block(relation_psqt, psqt);
        return;
    }
    const size_t psqt_columns = shape.has_psqt ? shape.stacks : 0;
    size_t first = 0;
    for (const InputBlock& block : shape.features->relations) {
        transfer.bytes(relations.subspan(first * shape.width, block.rows * shape.width));
        transfer.block(relation_psqt.subspan(first * psqt_columns, block.rows * psqt_columns));
        first += block.rows;
    }
    transfer.block(weights);
    transfer.block(psqt);
}

// All that follows the description, in order, for a reader or a writer to go through.
template <typename Net, typename Transfer>
void transfer_body(Net& net, Transfer& transfer) {
    const Shape& shape = net.shape;
    transfer.hash(transformer_hash(shape));
    transfer_transformer(net, transfer);
    for (size_t stack = 0; stack < shape.stacks; ++stack) {
        transfer.hash(stack_hash(shape));
        for (size_t index = 0; index < shape.head.layers.size(); ++index) {
            const DenseLayer& layer = shape.head.layers[index];
            auto& integers = net.layers[index];
            const size_t first_row = stack * layer.outputs;
            transfer.array(std::span(integers.biases).subspan(first_row, layer.outputs));
            for (size_t row = first_row; row < first_row + layer.outputs; ++row) {
                transfer.bytes(std::span(integers.weights).subspan(row * layer.inputs, layer.inputs));
            }
        }
    }
}

class StockfishWriter {
public:
    StockfishWriter(std::string& output, std::string_view padding) : output_(output), padding_(padding) {}

    template <typename Item>
    void array(std::span<Item> items) {
        output_ += as_text(std::as_bytes(items));
    }
    void word(uint32_t value) { array(std::span(&value, 1)); }
    void hash(uint32_t value) { word(value); }

    // One byte each, and then padding.
    template <typename Integer>
    void bytes(std::span<const Integer> values) {
        const size_t start = output_.size();
        output_.resize(start + round_up(values.size(), kRowPadding));
        std::ranges::transform(values, &output_[start],
                               [](Integer value) { return static_cast<char>(value); });
        padding_.remove_prefix(
            padding_.copy(&output_[start + values.size()], output_.size() - start - values.size()));
    }

    template <typename Integer>
    void block(std::span<const Integer> first, std::span<const Integer> second = {}) {
        output_ += kLeb128Mark;
        word(0);
        const size_t start = output_.size();
        for (const std::span<const Integer> values : {first, second}) {
            for (const Integer value : values) {
                append_leb128(value, output_);
            }
        }
        store_little(&std::as_writable_bytes(std::span(output_))[start - sizeof(uint32_t)],
                     static_cast<uint32_t>(output_.size() - start));
    }

private:
    std::string& output_;
    std::string_view padding_;  // What is left of it.
};

class StockfishReader {
public:
    explicit StockfishReader(ByteReader& bytes) : bytes_(bytes) {}

    template <typename Item>
    void array(std::span<Item> items) {
        const size_t count = bytes_.read(std::as_writable_bytes(items));
        offset_ += count;
        if (count < items.size_bytes()) {
            throw Error("{}: truncated: the net ends early, after {} bytes", bytes_.name(),
                        format_count(offset_));
        }
    }

    uint32_t word() {
        uint32_t value = 0;
        array(std::span(&value, 1));
        return value;
    }

    void hash(uint32_t expected) {
        const uint64_t start = offset_;
        if (const uint32_t found = word(); found != expected) {
            throw Error("{}: byte {}: damaged: the hash {:08X} stands where {:08X} belongs", bytes_.name(),
                        format_count(start), found, expected);
        }
    }

    template <typename Integer>
    void bytes(std::span<Integer> values) {
        constexpr size_t kPiece = size_t{1} << 16;
        std::vector<int8_t> piece;
        for (size_t start = 0; start < values.size(); start += kPiece) {
            const size_t count = std::min(kPiece, values.size() - start);
            piece.resize(round_up(count, kRowPadding));
            array(std::span(piece));
            std::ranges::copy(std::span(piece).first(count), &values[start]);
            padding_ += as_text(std::as_bytes(std::span(piece).subspan(count)));
        }
    }

    template <typename Integer>
    void block(std::span<Integer> first, std::span<Integer> second = {}) {
        const uint64_t start = offset_;
        const size_t count = first.size() + second.size();
        const auto refuse = [&](std::string_view problem) {
            throw Error("{}: byte {}: damaged: the LEB128 block of {} numbers {}", bytes_.name(),
                        format_count(start), format_count(count), problem);
        };
        std::string mark(kLeb128Mark.size(), ' ');
        array(std::span(mark));
        if (mark != kLeb128Mark) {
            refuse("is missing");
        }
        const size_t size = word();
        if (size < count || size > count * kLongestLeb128<Integer>) {
            refuse(fmt::format("claims to have {} bytes", format_count(size)));
        }
        PageBuffer<std::byte> packed(size);
        array(packed.span());
        std::span<const std::byte> left = packed.span();
        if (!take_leb128s(left, first) || !take_leb128s(left, second)) {
            refuse("has too few, or one that is too large");
        }
        if (!left.empty()) {
            refuse("has too many");
        }
    }

    // Some trainers gave the inputs that are always zero a weight too.
    std::string unusual_padding() const {
        return padding_.find_first_not_of('\0') == std::string::npos ? "" : padding_;
    }

    void expect_end() {
        if (!bytes_.peek(1).empty()) {
            throw Error("{}: damaged: the net ends after {} bytes, but the file goes on", bytes_.name(),
                        format_count(offset_));
        }
    }

private:
    ByteReader& bytes_;
    uint64_t offset_ = 0;
    std::string padding_;
};

// What a file's start says of its shape.
struct StockfishHeader {
    uint32_t version = 0;
    uint32_t hash = 0;
    bool is_compressed = false;

    bool has_hash_of(const Shape& shape) const {
        return !shape.needs_shape_file() && shape.stockfish_file().version == version &&
               file_hash(shape) == hash;
    }
    bool fits(const Shape& shape) const {
        return has_hash_of(shape) &&
               is_compressed == (shape.stockfish_file().layout != TransformerLayout::plain &&
                                 shape.stockfish_file().layout != TransformerLayout::bytes);
    }
};

std::optional<size_t> width_with_hash(const StockfishHeader& header, Shape shape) {
    constexpr size_t kWidest = 8192;
    for (shape.width = kRowPadding; shape.width <= kWidest; shape.width += kRowPadding) {
        if (header.has_hash_of(shape)) {
            return shape.width;
        }
    }
    return std::nullopt;
}

// Each version at its own width, and then at any other. Versions that differ in width alone go by the widest.
std::vector<Shape> shapes_with_hash(const StockfishHeader& header) {
    std::vector<Shape> versions = stockfish_shapes();
    std::vector<Shape> found;
    std::ranges::copy_if(versions, std::back_inserter(found),
                         [&](const Shape& shape) { return header.has_hash_of(shape); });
    std::ranges::stable_sort(versions, std::greater(), &Shape::width);
    for (const Shape& shape : versions) {
        if (const std::optional<size_t> width = width_with_hash(header, shape)) {
            found.push_back(parse_shape(fmt::format("{}:hidden={}", shape.name, *width)));
        }
    }
    return found;
}

// The file does not say whether the net was trained with factors, so the user's spelling is kept.
Shape recognise_shape(const train::NetFile& file, const StockfishHeader& header,
                      std::span<const Shape> candidates) {
    const auto fitting =
        std::ranges::find_if(candidates, [&](const Shape& shape) { return header.fits(shape); });
    // If none fits, reading on will name the damage.
    const Shape& found = fitting == candidates.end() ? candidates.front() : *fitting;
    Shape shape = file.net ? parse_shape(*file.net) : found;
    if (!header.has_hash_of(shape) || (header.fits(found) && !header.fits(shape))) {
        throw Error("{}: holds the net {}, not {}: {}", file.bytes.name(), found.name,
                    train::short_net_name(shape.name), difference(found, shape).value_or(""));
    }
    return shape;
}

}  // namespace

bool is_stockfish_file(train::NetFile& file) {
    const std::span<const std::byte> start = file.bytes.peek(sizeof(uint32_t));
    return start.size() == sizeof(uint32_t) &&
           std::ranges::any_of(stockfish_shapes(), [&](const Shape& shape) {
               return shape.stockfish_file().version == load_little<uint32_t>(start.data());
           });
}

std::optional<Shape> hashed_shape(train::NetFile& file, const Shape& shape) {
    const std::span<const std::byte> start = file.bytes.peek(2 * sizeof(uint32_t));
    if (start.size() < 2 * sizeof(uint32_t)) {
        return std::nullopt;
    }
    const StockfishHeader header = {load_little<uint32_t>(start.data()),
                                    load_little<uint32_t>(&start[sizeof(uint32_t)])};
    const std::optional<size_t> width = width_with_hash(header, shape);
    return width ? std::optional(parse_shape(with_option(shape.name, fmt::format("hidden={}", *width))))
                 : std::nullopt;
}

IntegerNet read_stockfish_file(train::NetFile& file) {
    StockfishReader reader(file.bytes);
    StockfishHeader header = {.version = reader.word(), .hash = reader.word()};
    const std::vector<Shape> candidates = shapes_with_hash(header);
    if (candidates.empty()) {
        throw Error(
            "{}: not a Stockfish net of a known shape ({}): its version is {:08X} and its hash {:08X}{}",
            file.bytes.name(), fmt::join(stockfish_shape_names(), ", "), header.version, header.hash,
            size_hint(sizeof header.version + sizeof header.hash + count_bytes_left(file.bytes), std::nullopt,
                      file.net_flag));
    }
    const uint32_t description_bytes = reader.word();
    if (description_bytes > kLongestDescription) {
        throw Error("{}: damaged: its description claims to have {} bytes", file.bytes.name(),
                    format_count(description_bytes));
    }
    std::string description(description_bytes, ' ');
    reader.array(std::span(description));
    header.is_compressed =
        as_text(file.bytes.peek(sizeof(uint32_t) + kLeb128Mark.size())).ends_with(kLeb128Mark);
    IntegerNet net(recognise_shape(file, header, candidates));
    net.description = std::move(description);
    transfer_body(net, reader);
    reader.expect_end();
    net.padding = reader.unusual_padding();
    return net;
}

std::string stockfish_file_bytes(const IntegerNet& net) {
    if (net.description.size() > kLongestDescription) {
        throw Error("a description may have at most {}", format_bytes(kLongestDescription));
    }
    std::string bytes;
    bytes.reserve(3 * net.transformer_weights.size() + net.relation_weights.size());
    StockfishWriter writer(bytes, net.padding);
    writer.word(net.shape.stockfish_file().version);
    writer.word(file_hash(net.shape));
    writer.word(static_cast<uint32_t>(net.description.size()));
    writer.array(std::span(net.description));
    transfer_body(net, writer);
    return bytes;
}

}  // namespace plyline::nnue

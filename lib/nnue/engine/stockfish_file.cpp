#include "nnue/engine/stockfish_file.h"

#include <algorithm>
#include <bit>

#include <fmt/ranges.h>

#include "core/bytes.h"
#include "core/error.h"
#include "core/numbers.h"

namespace plyline::nnue {
namespace {

// The engine pads each row of a dense layer to a whole number of SIMD registers.
constexpr size_t kRowPadding = 32;
constexpr uint32_t kLongestDescription = 1 << 20;

uint32_t transformer_hash(const Shape& shape) {
    return shape.features->hash ^ static_cast<uint32_t>(2 * shape.width);
}

uint32_t stack_hash(const Shape& shape) {
    // The engine's marks for its input, a dense layer and an activation.
    constexpr uint32_t kInputMark = 0xEC42E90D;
    constexpr uint32_t kDenseMark = 0xCC03DAE4;
    constexpr uint32_t kActivationMark = 0x538D24C7;
    uint32_t hash = kInputMark ^ static_cast<uint32_t>(2 * shape.width);
    for (const DenseLayer& layer : shape.layers) {
        hash = (kDenseMark + static_cast<uint32_t>(layer.outputs)) ^ std::rotr(hash, 1);
        hash += layer.activation == Activation::none ? 0 : kActivationMark;
    }
    return hash;
}

uint32_t file_hash(const Shape& shape) {
    return transformer_hash(shape) ^ stack_hash(shape);
}

std::vector<Shape> stockfish_shapes() {
    std::vector<Shape> shapes;
    for (const std::string& name : shape_names()) {
        shapes.push_back(parse_shape(name));
    }
    std::erase_if(shapes, [](const Shape& shape) { return shape.lineage != Lineage::stockfish; });
    return shapes;
}

// All that follows the description, in order, for a reader or a writer to go through.
template <typename Net, typename Transfer>
void transfer_body(Net& net, Transfer& transfer) {
    const Shape& shape = net.shape;
    transfer.hash(transformer_hash(shape));
    transfer.array(std::span(net.transformer_biases));
    transfer.array(net.transformer_weights.span());
    transfer.array(std::span(net.psqt_weights));
    for (size_t stack = 0; stack < shape.stacks; ++stack) {
        transfer.hash(stack_hash(shape));
        for (size_t index = 0; index < shape.layers.size(); ++index) {
            const DenseLayer& layer = shape.layers[index];
            auto& integers = net.layers[index];
            const size_t first_row = stack * layer.outputs;
            transfer.array(std::span(integers.biases).subspan(first_row, layer.outputs));
            for (size_t row = first_row; row < first_row + layer.outputs; ++row) {
                transfer.byte_row(std::span(integers.weights).subspan(row * layer.inputs, layer.inputs));
            }
        }
    }
}

class StockfishWriter {
public:
    explicit StockfishWriter(OutputFile& output) : output_(output) {}

    template <typename Item>
    void array(std::span<Item> items) {
        output_.write(std::as_bytes(items));
    }
    void word(uint32_t value) { array(std::span(&value, 1)); }
    void hash(uint32_t value) { word(value); }

    void byte_row(std::span<const int16_t> weights) {
        std::vector<int8_t> row(weights.begin(), weights.end());
        row.resize(round_up(row.size(), kRowPadding));
        array(std::span(row));
    }

private:
    OutputFile& output_;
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

    void byte_row(std::span<int16_t> weights) {
        std::vector<int8_t> row(round_up(weights.size(), kRowPadding));
        array(std::span(row));
        std::ranges::copy(std::span(row).first(weights.size()), weights.begin());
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
};

// The file does not say whether the net was trained with factors, so the user's spelling is kept.
Shape recognise_shape(const train::NetFile& file, uint32_t version, uint32_t hash) {
    const auto fits = [&](const Shape& shape) {
        return shape.file_version == version && file_hash(shape) == hash;
    };
    const std::vector<Shape> shapes = stockfish_shapes();
    const auto found = std::ranges::find_if(shapes, fits);
    if (found == shapes.end()) {
        std::vector<std::string> names(shapes.size());
        std::ranges::transform(shapes, names.begin(), &Shape::name);
        throw Error(
            "{}: not a Stockfish net of a known shape ({}): its version is {:08X} and its hash {:08X}",
            file.bytes.name(), fmt::join(names, ", "), version, hash);
    }
    Shape shape = file.net ? parse_shape(*file.net) : *found;
    if (!fits(shape)) {
        throw Error("{}: holds the net {}, not {}", file.bytes.name(), found->name, shape.name);
    }
    return shape;
}

}  // namespace

bool is_stockfish_file(train::NetFile& file) {
    const std::span<const std::byte> start = file.bytes.peek(sizeof(uint32_t));
    return start.size() == sizeof(uint32_t) &&
           std::ranges::any_of(stockfish_shapes(), [&](const Shape& shape) {
               return shape.file_version == load_little<uint32_t>(start.data());
           });
}

IntegerNet read_stockfish_file(train::NetFile& file) {
    StockfishReader reader(file.bytes);
    const uint32_t version = reader.word();
    const uint32_t hash = reader.word();
    IntegerNet net(recognise_shape(file, version, hash));
    const uint32_t description_bytes = reader.word();
    if (description_bytes > kLongestDescription) {
        throw Error("{}: damaged: its description claims to have {} bytes", file.bytes.name(),
                    format_count(description_bytes));
    }
    net.description.resize(description_bytes);
    reader.array(std::span(net.description));
    transfer_body(net, reader);
    reader.expect_end();
    return net;
}

void write_stockfish_file(const IntegerNet& net, OutputFile& output) {
    if (net.description.size() > kLongestDescription) {
        throw Error("{}: a description may have at most {}", output.name(),
                    format_bytes(kLongestDescription));
    }
    StockfishWriter writer(output);
    writer.word(net.shape.file_version);
    writer.word(file_hash(net.shape));
    writer.word(static_cast<uint32_t>(net.description.size()));
    writer.array(std::span(net.description));
    transfer_body(net, writer);
}

}  // namespace plyline::nnue

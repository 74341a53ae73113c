#include "nnue/engine/bullet_file.h"

#include <algorithm>
#include <filesystem>

#include "core/bytes.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/recipe_file.h"
#include "core/text.h"

namespace plyline::nnue {
namespace {

constexpr std::string_view kShapeFileVersion = "1";
constexpr size_t kBulletAlignment = 64;
constexpr std::string_view kBulletPadding = "bullet";

size_t unpadded_bytes(const Shape& shape) {
    size_t values = (shape.features->rows() + 1) * shape.width;
    for (const DenseLayer& layer : shape.layers) {
        values += shape.stacks * layer.outputs * (layer.inputs + 1);
    }
    return values * sizeof(int16_t);
}

size_t padded_bytes(const Shape& shape) {
    return round_up(unpadded_bytes(shape), kBulletAlignment);
}

// Engines' authors often trim the padding.
bool has_size_of(const Shape& shape, uint64_t bytes) {
    return bytes == padded_bytes(shape) || bytes == unpadded_bytes(shape);
}

// A guess for a message. It is never acted on, since nets with other arithmetic have the same sizes.
std::string size_hint(uint64_t bytes) {
    const size_t unit_bytes =
        unpadded_bytes(parse_shape("chess768:hidden=2")) - unpadded_bytes(parse_shape("chess768:hidden=1"));
    try {
        const Shape shape = parse_shape(fmt::format("chess768:hidden={}", bytes / unit_bytes));
        return has_size_of(shape, bytes) ? fmt::format("; its size fits --net {}", shape.name) : "";
    } catch (const UsageError&) {
        return "";
    }
}

uint64_t count_bytes_left(ByteReader& bytes) {
    std::vector<std::byte> buffer(size_t{1} << 16);
    uint64_t total = 0;
    while (const size_t count = bytes.read_some(buffer)) {
        total += count;
    }
    return total;
}

Shape parse_shape_line(const RecipeLine& line) {
    try {
        return parse_shape(line.value);
    } catch (const UsageError& error) {
        throw Error("{}: {}", line.where, error.what());
    }
}

Shape read_shape_file(const std::string& path) {
    std::vector<RecipeLine> lines;
    try {
        lines = read_recipe_file(path);
    } catch (const UsageError& error) {
        throw Error("{}", error.what());  // Here it is bad data, not a bad command line.
    }
    const auto required = [&](std::string_view key) {
        if (std::ranges::count(lines, key, &RecipeLine::key) != 1) {
            throw Error("{}: a shape file needs one line '{} = ...'", path, key);
        }
        return *std::ranges::find(lines, key, &RecipeLine::key);
    };
    if (const RecipeLine version = required("version"); version.value != kShapeFileVersion) {
        throw Error("{}: the shape file has version {}, but this program reads version {}", version.where,
                    quote(version.value), kShapeFileVersion);
    }
    for (const RecipeLine& line : lines) {
        if (line.key != "version" && line.key != "net") {
            throw Error("{}: unknown key {}", line.where, quote(line.key));
        }
    }
    return parse_shape_line(required("net"));
}

Shape stated_shape(train::NetFile& file) {
    if (!file.net && !has_shape_file(file)) {
        throw UsageError("{}: a net without a header needs --net, or its shape file beside it{}",
                         file.bytes.name(), size_hint(count_bytes_left(file.bytes)));
    }
    Shape shape = file.net ? parse_shape(*file.net) : read_shape_file(shape_file_path(file.path));
    if (shape.lineage != Lineage::bullet) {
        throw Error("{}: not a file of the net {}: it has no Stockfish header", file.bytes.name(),
                    shape.name);
    }
    return shape;
}

}  // namespace

std::string shape_file_path(const std::string& net_path) {
    return net_path + ".shape";
}

bool has_shape_file(const train::NetFile& file) {
    std::error_code ignored;
    return std::filesystem::exists(shape_file_path(file.path), ignored);
}

void write_shape_file(const Shape& shape, OutputFile& output) {
    output.write(
        fmt::format("# The shape of the net beside this file. See plyline-nets(5).\nversion = {}\nnet = {}\n",
                    kShapeFileVersion, shape.name));
}

IntegerNet read_bullet_file(train::NetFile& file) {
    IntegerNet net(stated_shape(file));
    uint64_t bytes = 0;
    const auto read = [&](std::span<int16_t> values) {
        bytes += file.bytes.read(std::as_writable_bytes(values));
    };
    read(net.transformer_weights.span());
    read(net.transformer_biases);
    for (IntegerLayer& layer : net.layers) {
        std::vector<int16_t> biases(layer.biases.size());
        read(layer.weights);
        read(biases);
        std::ranges::copy(biases, layer.biases.begin());
    }
    bytes += count_bytes_left(file.bytes);
    if (!has_size_of(net.shape, bytes)) {
        throw Error("{}: has {} bytes, but the net {} has {}{}", file.bytes.name(), format_count(bytes),
                    net.shape.name, format_count(padded_bytes(net.shape)), size_hint(bytes));
    }
    return net;
}

void write_bullet_file(const IntegerNet& net, OutputFile& output) {
    const auto write = [&](std::span<const int16_t> values) { output.write(std::as_bytes(values)); };
    write(net.transformer_weights.span());
    write(net.transformer_biases);
    for (const IntegerLayer& layer : net.layers) {
        write(layer.weights);
        write(std::vector<int16_t>(layer.biases.begin(), layer.biases.end()));
    }
    for (size_t index = 0; index < padded_bytes(net.shape) - unpadded_bytes(net.shape); ++index) {
        output.write(kBulletPadding.substr(index % kBulletPadding.size(), 1));
    }
}

}  // namespace plyline::nnue

#include "nnue/engine/bullet_file.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "core/byte_source.h"
#include "core/bytes.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/recipe_file.h"
#include "core/text.h"
#include "data/data_contents.h"
#include "nnue/engine/bullet_size.h"

namespace plyline::nnue {
namespace {

constexpr std::string_view kShapeFileVersion = "1";
constexpr std::string_view kBulletPadding = "bullet";

// Calls visit(number, place) for each of a tensor's numbers, with its index in the file's order.
template <typename Net, typename Visit>
void visit_stored(Net& net, const StoredTensor& tensor, const Visit& visit) {
    const size_t columns =
        is_matrix(tensor.role) ? net.shape.head.layers[tensor.layer].inputs : net.shape.width;
    visit_tensor(net, tensor.role, tensor.layer, [&](auto numbers) {
        const size_t rows = numbers.size() / columns;
        for (size_t index = 0; index < numbers.size(); ++index) {
            visit(numbers[index], tensor.is_transposed ? index % columns * rows + index / columns : index);
        }
    });
}

// Calls visit(zero) with a number of the type.
template <typename Visit>
void with_number_type(NumberType type, const Visit& visit) {
    switch (type) {
        case NumberType::i8:
            visit(int8_t{});
            break;
        case NumberType::i16:
            visit(int16_t{});
            break;
        case NumberType::i32:
            visit(int32_t{});
            break;
        case NumberType::f32:
            visit(float{});
            break;
    }
}

void read_stored(const std::string& name, const std::byte* bytes, const StoredTensor& tensor,
                 IntegerNet& net) {
    with_number_type(
        net.shape.quantisation.of(tensor.role, tensor.layer).type, [&]<typename Stored>(Stored /*zero*/) {
            visit_stored(net, tensor, [&]<typename Held>(Held& number, size_t place) {
                const auto stored = load_little<Stored>(bytes + place * sizeof(Stored));
                if (!std::isfinite(stored)) {
                    throw Error(
                        "{}: {} holds a value that is not finite; the file is damaged, or is not the net {}",
                        name, tensor.name, net.shape.name);
                }
                number = static_cast<Held>(+stored);
            });
        });
}

void write_stored(const IntegerNet& net, const StoredTensor& tensor, std::byte* bytes) {
    with_number_type(net.shape.quantisation.of(tensor.role, tensor.layer).type,
                     [&]<typename Stored>(Stored /*zero*/) {
                         visit_stored(net, tensor, [&](auto number, size_t place) {
                             store_little(bytes + place * sizeof(Stored), static_cast<Stored>(number));
                         });
                     });
}

std::string usual_padding(const Shape& shape) {
    std::string padding(padded_bytes(shape) - unpadded_bytes(shape), '\0');
    for (size_t index = 0; index < padding.size(); ++index) {
        padding[index] = kBulletPadding[index % kBulletPadding.size()];
    }
    return padding;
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
        throw Error("{}: shape file format {} needs a later plyline; this one reads format {}", version.where,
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
                         file.bytes.name(), size_hint(count_bytes_left(file.bytes), std::nullopt));
    }
    Shape shape = file.net ? parse_shape(*file.net) : read_shape_file(shape_file_path(file.path));
    if (!shape.is_headerless()) {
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

bool is_shape_file(train::NetFile& file) {
    read_shape_file(file.path);
    return true;
}

bool may_be_bullet_file(train::NetFile& file, const Shape& shape) {
    const std::span<const std::byte> start = file.bytes.peek(ByteSource::kStartBytes);
    if (file.bytes.is_compressed() || is_plain_text(start) || data::starts_as_binary_data(start)) {
        return false;
    }
    const uint64_t size = file.bytes.file().size();
    return has_shape_file(file) || (shape.is_headerless() && has_size_of(shape, size)) ||
           !size_hint(size, std::nullopt).empty();
}

std::string net_with_recorded_options(const train::NetFile& file) {
    const std::string& typed = *file.net;
    try {
        if (!has_shape_file(file) || !parse_shape(typed).is_headerless()) {
            return typed;
        }
        const size_t colon = typed.find(':');
        const Shape joined = parse_shape(read_shape_file(shape_file_path(file.path)).name +
                                         (colon == std::string::npos ? "" : "," + typed.substr(colon + 1)));
        // If not, the shape file is that of an earlier net.
        return file.bytes.is_compressed() || has_size_of(joined, file.bytes.file().size()) ? joined.name
                                                                                           : typed;
    } catch (const Error&) {
        return typed;  // shape_file_conflict() tells of it.
    }
}

std::optional<size_t> recorded_width(const train::NetFile& file, const Shape& stated) {
    if (!has_shape_file(file) || file.bytes.is_compressed() ||
        has_size_of(stated, file.bytes.file().size())) {
        return std::nullopt;
    }
    const Shape recorded = read_shape_file(shape_file_path(file.path));
    return has_size_of(recorded, file.bytes.file().size()) ? std::optional(recorded.width) : std::nullopt;
}

void write_shape_file(const Shape& shape, OutputFile& output) {
    output.write(
        fmt::format("# The shape of the net beside this file. See plyline-nets(5).\nversion = {}\nnet = {}\n",
                    kShapeFileVersion, shape.name));
}

std::optional<std::string> shape_file_conflict(const train::NetFile& file) {
    if (!file.net || !has_shape_file(file)) {
        return std::nullopt;
    }
    const std::string stated = parse_shape(*file.net).name;
    const std::string path = shape_file_path(file.path);
    std::string objection;
    try {
        const std::string recorded = read_shape_file(path).name;
        if (recorded == stated) {
            return std::nullopt;
        }
        objection = fmt::format("{}: it names the net {}", path, recorded);
    } catch (const Error& damage) {
        objection = damage.what();
    }
    return fmt::format("{}; the file is read as {}, as asked", objection, stated);
}

IntegerNet read_bullet_file(train::NetFile& file) {
    const Shape shape = stated_shape(file);
    PageBuffer<std::byte> bytes(padded_bytes(shape));
    uint64_t size = file.bytes.read(bytes.span());
    size += count_bytes_left(file.bytes);
    if (!has_size_of(shape, size)) {
        throw Error("{}: has {} bytes, but the net {} has {}{}", file.bytes.name(), format_count(size),
                    shape.name, format_count(padded_bytes(shape)), size_hint(size, shape));
    }
    IntegerNet net(shape);
    size_t start = 0;
    for (const StoredTensor& tensor : shape.headerless_file().tensors) {
        read_stored(file.bytes.name(), &bytes[start], tensor, net);
        start += stored_bytes(shape, tensor);
    }
    const std::string_view padding = as_text(bytes.span().subspan(start, size - start));
    net.padding = padding == usual_padding(shape) ? "" : padding;
    return net;
}

std::string bullet_file_bytes(const IntegerNet& net) {
    std::string bytes(padded_bytes(net.shape), '\0');
    size_t start = 0;
    for (const StoredTensor& tensor : net.shape.headerless_file().tensors) {
        write_stored(net, tensor, &std::as_writable_bytes(std::span(bytes))[start]);
        start += stored_bytes(net.shape, tensor);
    }
    (net.padding.empty() ? usual_padding(net.shape) : net.padding).copy(&bytes[start], bytes.size() - start);
    return bytes;
}

}  // namespace plyline::nnue

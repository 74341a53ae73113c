#include "nnue/engine/shape_file.h"

#include <algorithm>

#include "core/byte_source.h"
#include "core/error.h"
#include "core/file_system.h"
#include "core/recipe_file.h"
#include "core/text.h"
#include "data/data_contents.h"
#include "nnue/description/difference.h"
#include "nnue/engine/listed_file.h"
#include "nnue/engine/size_hint.h"
#include "train/net_catalogue.h"

namespace plyline::nnue {
namespace {

constexpr std::string_view kShapeFileVersion = "1";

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

}  // namespace

Shape stated_shape(train::NetFile& file) {
    if (!file.net && !has_shape_file(file)) {
        throw UsageError("{}: a net without a header needs {}, or its shape file beside it{}",
                         file.bytes.name(), file.net_flag,
                         size_hint(count_bytes_left(file.bytes), std::nullopt, file.net_flag));
    }
    Shape shape = file.net ? parse_shape(*file.net) : read_shape_file(shape_file_path(file.path));
    if (!shape.needs_shape_file()) {
        throw Error("{}: not a file of the net {}: it has no Stockfish header", file.bytes.name(),
                    shape.name);
    }
    return shape;
}

std::string shape_file_path(const std::string& net_path) {
    return net_path + ".shape";
}

bool has_shape_file(const train::NetFile& file) {
    return path_exists(shape_file_path(file.path));
}

bool is_shape_file(train::NetFile& file) {
    read_shape_file(file.path);
    return true;
}

bool may_be_bullet_file(train::NetFile& file, const Shape& shape) {
    const std::span<const std::byte> start = file.bytes.peek(ByteSource::kStartBytes);
    if (is_plain_text(start) || data::starts_as_binary_data(start)) {
        return false;
    }
    if (file.bytes.is_compressed()) {
        return has_shape_file(file) && !has_fixed_size(stated_shape(file));
    }
    const uint64_t size = file.bytes.file().size();
    return has_shape_file(file) || (shape.needs_shape_file() && has_size_of(shape, size)) ||
           !size_hint(size, std::nullopt, file.net_flag).empty();
}

std::string net_with_recorded_options(const train::NetFile& file) {
    const std::string& typed = *file.net;
    try {
        if (!has_shape_file(file) || !parse_shape(typed).needs_shape_file()) {
            return typed;
        }
        const size_t colon = typed.find(':');
        const std::string recorded = read_shape_file(shape_file_path(file.path)).name;
        if (to_lower(trim(typed.substr(0, colon))) != recorded.substr(0, recorded.find(':'))) {
            return typed;
        }
        const Shape joined = parse_shape(
            colon == std::string::npos ? recorded : with_option(recorded, typed.substr(colon + 1)));
        // If not, the shape file is that of an earlier net.
        return file.bytes.is_compressed() || !has_fixed_size(joined) ||
                       has_size_of(joined, file.bytes.file().size())
                   ? joined.name
                   : typed;
    } catch (const Error&) {
        return typed;  // shape_file_conflict() tells of it.
    }
}

std::optional<Shape> other_recorded_shape(const train::NetFile& file, const Shape& stated) {
    if (!has_shape_file(file)) {
        return std::nullopt;
    }
    const auto fits = [&](const Shape& shape) {
        return shape.needs_shape_file() && !file.bytes.is_compressed() &&
               has_size_of(shape, file.bytes.file().size());
    };
    if (fits(stated)) {
        return std::nullopt;
    }
    const Shape recorded = read_shape_file(shape_file_path(file.path));
    const bool is_packed = recorded.needs_shape_file() && !has_fixed_size(recorded);
    return fits(recorded) || is_packed ? std::optional(recorded) : std::nullopt;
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
    const Shape stated = parse_shape(*file.net);
    const std::string path = shape_file_path(file.path);
    std::string objection;
    try {
        const Shape recorded = read_shape_file(path);
        const std::optional<std::string> differences = difference(recorded, stated);
        if (!differences) {
            return std::nullopt;
        }
        objection = fmt::format("{}: it names the net {}; {}", path, train::short_net_name(recorded.name),
                                *differences);
    } catch (const Error& damage) {
        objection = damage.what();
    }
    return fmt::format("{}; the file is read as {}, as asked", objection, train::short_net_name(stated.name));
}

}  // namespace plyline::nnue

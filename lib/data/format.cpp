#include "data/format.h"

#include <algorithm>
#include <filesystem>

#include <fmt/ranges.h>

#include "core/bytes.h"
#include "core/collect.h"
#include "core/error.h"
#include "core/file_names.h"
#include "core/truncated.h"
#include "core/utf8.h"

namespace plyline::data {
namespace {

constexpr size_t kRecognisedBytes = 4096;

// Several formats share some extensions; the usual owner comes first.
std::vector<const Format*> formats_by_name(const std::filesystem::path& path) {
    const std::string extension =
        lower_extension((compression_by_name(path) == Compression::none ? path : path.stem()).native());
    std::vector<const Format*> formats;
    for (const Format& format : all_formats()) {
        if (std::ranges::find(format.extensions, extension) != format.extensions.end()) {
            formats.push_back(&format);
        }
    }
    return formats;
}

// Of packed data that breaks off early, as much as there is.
std::span<const std::byte> start_of(ByteReader& bytes) {
    std::span<const std::byte> start = bytes.peek(1);
    for (size_t count = kRecognisedBytes; count > 1; count /= 2) {
        try {
            return bytes.peek(count);
        } catch (const Truncated&) {
            start = bytes.peek(1);
        }
    }
    return start;
}

}  // namespace

std::span<const Format> all_formats() {
    static const std::vector<Format> formats = {
        binpack_format(), bin_format(),  bullet_format(), marlin_format(),
        viri_format(),    text_format(), plain_format(),  pgn_format(),
    };
    return formats;
}

std::vector<std::string> list_format_names() {
    return map_to_vector<std::string>(all_formats(), &Format::name);
}

std::string format_names() {
    return fmt::to_string(fmt::join(list_format_names(), ", "));
}

const Format* find_format(std::string_view name) {
    const auto format = std::ranges::find(all_formats(), name, &Format::name);
    return format == all_formats().end() ? nullptr : &*format;
}

const Format* format_option(const Options& options, const std::string& flag) {
    return find_format(options.choice(flag, list_format_names()).value_or(""));
}

const Format& input_format(ByteReader& bytes, const Format* stated) {
    const std::span<const std::byte> start = start_of(bytes);
    if (start.empty()) {
        refuse_empty_input(bytes.name());
    }
    const std::vector<const Format*> labels =
        stated ? std::vector{stated} : formats_by_name(bytes.content_name());
    for (const Format* label : labels) {
        if (label->recognises(start)) {
            return *label;
        }
    }
    for (const Format& format : all_formats()) {
        if (!format.recognises(start)) {
            continue;
        }
        if (!labels.empty()) {
            throw Error("{0}: mislabelled: its content is {1}, not {2}; {3}give --input-format {1}",
                        bytes.name(), format.name, labels.front()->name, stated ? "" : "rename it or ");
        }
        return format;
    }
    if (labels.empty()) {
        refuse_unmarked_utf16(bytes.name(), as_text(start));
        throw Error("{}: not training data in a known format ({})", bytes.name(), format_names());
    }
    // Its reader will say what is wrong with the first record.
    return *labels.front();
}

const Format& output_format(const std::string& path, const Format* stated) {
    const std::vector<const Format*> labels = stated ? std::vector{stated} : formats_by_name(path);
    if (labels.empty()) {
        throw UsageError("{}: its name does not tell the format; give --output-format ({})",
                         path == "-" ? "standard output" : path, format_names());
    }
    if (!labels.front()->open_writer) {
        throw UsageError("{}: {} can be read but not written", path, labels.front()->name);
    }
    return *labels.front();
}

void refuse_empty_input(const std::string& name) {
    throw Error("{}: empty: it holds no positions", name);
}

}  // namespace plyline::data

// The one kind of output that takes every format and net family to recognise.
#include <algorithm>

#include "commands/output_kinds.h"
#include "core/byte_source.h"
#include "core/bytes.h"
#include "core/file_names.h"
#include "data/data_contents.h"
#include "data/entry_inputs.h"
#include "families/families.h"

namespace plyline {
namespace {

// The public sets are read as text too, but only we write it with bars.
bool is_as_written(const data::Format& format, std::span<const std::byte> start) {
    const std::string_view first_line = as_text(start).substr(0, as_text(start).find('\n'));
    return format.open_writer != nullptr && format.recognises(start) &&
           (format.name != "text" || first_line.find(" | ") != std::string_view::npos);
}

// A name that tells no format may be given to one after another.
bool holds_entries(const std::string& path, const data::Format& written) {
    ByteReader bytes(path, {.kind_of = nullptr, .is_plain = data::starts_as_binary_data});
    const std::string extension = lower_extension(bytes.content_name());
    const std::span<const std::byte> start = bytes.peek(ByteSource::kStartBytes);
    const auto is_named = [&](const data::Format& format) {
        return std::ranges::count(format.extensions, extension) > 0;
    };
    const auto is_held = [&](const data::Format& format) { return is_as_written(format, start); };
    return std::ranges::any_of(data::all_formats(), is_named)
               ? is_held(written)
               : std::ranges::any_of(data::all_formats(), is_held);
}

bool holds_format(const std::string& path, const std::string& name) {
    if (const data::Format* format = data::find_format(name)) {
        return holds_entries(path, *format);
    }
    const std::optional<data::FamilyFormat> found = data::family_input(all_family_data(), path, "");
    return found && found->name == name && found->family->holds_records(path);
}

}  // namespace

OutputKind training_data_kind(const std::string& format) {
    return {"training data in the format " + format,
            [format](const std::string& path) { return holds_format(path, format); }};
}

}  // namespace plyline

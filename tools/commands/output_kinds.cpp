#include "commands/output_kinds.h"

#include <algorithm>
#include <array>

#include "core/byte_source.h"
#include "core/bytes.h"
#include "core/file_names.h"
#include "core/numbers.h"
#include "data/data_contents.h"
#include "data/entry_inputs.h"
#include "families/families.h"
#include "stream/batch_source.h"

namespace plyline {
namespace {

// As it is stored, since no report is written compressed.
std::string stored_text(const std::string& path, bool is_from_end) {
    const InputFile file(path);
    std::string text(std::min<uint64_t>(file.size(), ByteSource::kStartBytes), '\0');
    file.read_at(is_from_end ? file.size() - text.size() : 0, std::as_writable_bytes(std::span(text)));
    return text;
}

std::string start_of(const std::string& path) {
    return stored_text(path, false);
}

bool has_part(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

// The public sets are read as text too, but only we write it with bars.
bool is_as_written(const data::Format& format, std::span<const std::byte> start) {
    const std::string_view first_line = as_text(start).substr(0, as_text(start).find('\n'));
    return format.open_writer != nullptr && format.recognises(start) &&
           (format.name != "text" || has_part(first_line, " | "));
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

bool is_value_table(const std::string& path) {
    constexpr ptrdiff_t kSlashesOfBoard = 7;
    const std::string start = start_of(path);
    const std::string_view line = std::string_view(start).substr(0, start.find('\n'));
    const std::string_view position = line.substr(line.rfind('\t') + 1);
    return parse_real(line.substr(0, line.find('\t'))) &&
           std::ranges::count(position, '/') == kSlashesOfBoard;
}

bool is_rating_report(const std::string& path) {
    constexpr auto kHeadings = std::to_array<std::string_view>(
        {"\n   # ", R"("#",")", R"("N","NAME")", "Head to head statistics:", "Group connectivity:",
         "\n\n     Program", "Individual statistics:", "\nGames        :", "   #      ELO "});
    const std::string start = start_of(path);
    return std::ranges::any_of(kHeadings,
                               [&](std::string_view heading) { return start.starts_with(heading); });
}

}  // namespace

OutputKind training_data_kind(const std::string& format) {
    return {"training data in the format " + format,
            [format](const std::string& path) { return holds_format(path, format); }};
}

OutputKind batch_stream_kind() {
    return {"a saved stream", stream::is_saved_stream};
}

OutputKind value_table_kind() {
    return {"a table of a net's values", is_value_table};
}

OutputKind rating_report_kind() {
    return {"a report of ratings", is_rating_report};
}

OutputKind run_report_kind() {
    return {"a page of run-report", [](const std::string& path) {
                return has_part(stored_text(path, true), "<footer>Written by run-report");
            }};
}

OutputKind sweep_results_kind() {
    return {"the results of bench-threads", [](const std::string& path) {
                const std::string start = start_of(path);
                return start.starts_with('{') && has_part(start, R"("cpu_count")") &&
                       has_part(start, R"("workload")");
            }};
}

OutputKind deal_games_kind() {
    return {"the games of deal-match",
            [](const std::string& path) { return start_of(path).starts_with(R"([Event "DouDizhu"])"); }};
}

}  // namespace plyline

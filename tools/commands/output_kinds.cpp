#include "commands/output_kinds.h"

#include <algorithm>
#include <array>

#include "core/byte_source.h"
#include "core/input_file.h"
#include "core/numbers.h"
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

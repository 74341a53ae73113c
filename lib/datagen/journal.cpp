#include "datagen/journal.h"

#include <algorithm>

#include "core/input_file.h"
#include "core/json_input.h"
#include "core/json_output.h"

namespace plyline::datagen {
namespace {

constexpr uint64_t kJournalVersion = 1;
constexpr uint64_t kLongestJournal = 4096;

}  // namespace

std::string format_journal(const Journal& journal) {
    return json_line({{"plyline_journal", kJournalVersion},
                      {"fingerprint", journal.fingerprint},
                      {"next", journal.progress.next},
                      {"games", journal.progress.games},
                      {"positions", journal.progress.positions},
                      {"seconds", journal.progress.seconds},
                      {"bytes", journal.bytes},
                      {"tail_checksum", journal.tail_checksum},
                      {"open", journal.is_open}});
}

std::optional<Journal> parse_journal(std::string_view text) {
    const nlohmann::json json = parse_json(text);
    const auto count = [&](const char* key) { return json_count(json.at(key)); };
    try {
        if (count("plyline_journal") != kJournalVersion) {
            return std::nullopt;
        }
        return Journal{count("fingerprint"),
                       {count("next"), count("games"), count("positions"), json.at("seconds").get<double>()},
                       count("bytes"),
                       count("tail_checksum"),
                       json.at("open").get<bool>()};
    } catch (const nlohmann::json::exception&) {
        return std::nullopt;
    }
}

std::optional<Journal> read_journal(const std::string& path) {
    const InputFile file(path);
    std::string text(std::min(file.size(), kLongestJournal), '\0');
    file.read_at(0, std::as_writable_bytes(std::span(text)));
    return parse_journal(text);
}

}  // namespace plyline::datagen

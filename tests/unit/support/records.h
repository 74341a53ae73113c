// Tables of expected answers: lines of words, with "#" in front of a heading.
#pragma once

#include <string>
#include <vector>

#include "core/line_reader.h"
#include "core/text.h"

namespace plyline {

using Record = std::vector<std::string>;

inline std::vector<Record> read_records(const std::string& path) {
    std::vector<Record> records;
    LineReader lines(path);
    while (const std::optional<std::string_view> line = lines.next()) {
        const std::vector<std::string_view> words = split_words(*line);
        if (!words.empty() && !line->starts_with('#')) {
            records.emplace_back(words.begin(), words.end());
        }
    }
    return records;
}

}  // namespace plyline

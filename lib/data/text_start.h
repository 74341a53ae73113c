// The start of a file as lines of ASCII, by which the text formats are recognised.
#pragma once

#include <span>
#include <string>

namespace plyline::data {

// Each line follows a line feed and has no indent. Dropping all but ASCII undoes a byte-order mark and
// UTF-16.
inline std::string ascii_lines(std::span<const std::byte> start) {
    std::string text = "\n";
    for (const std::byte byte : start) {
        const auto letter = static_cast<char>(byte);
        const bool is_indent = text.back() == '\n' && (letter == ' ' || letter == '\t');
        if (byte != std::byte{0} && byte < std::byte{0x80} && !is_indent) {
            text += letter == '\r' ? '\n' : letter;
        }
    }
    return text;
}

}  // namespace plyline::data

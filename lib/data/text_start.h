// The start of a file as lines of ASCII, by which the text formats are recognised.
#pragma once

#include <span>
#include <string>

#include "core/bytes.h"
#include "core/utf8.h"

namespace plyline::data {

// Each line follows a line feed, and has no indent or byte-order mark.
inline std::string ascii_lines(std::span<const std::byte> start) {
    std::string text = "\n";
    for (const char letter : decode_start(as_text(start))) {
        const bool is_indent = text.back() == '\n' && (letter == ' ' || letter == '\t');
        if (static_cast<unsigned char>(letter) < 0x80 && !is_indent) {
            text += letter == '\r' ? '\n' : letter;
        }
    }
    return text;
}

}  // namespace plyline::data

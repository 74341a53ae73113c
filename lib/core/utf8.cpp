#include "core/utf8.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace plyline {
namespace {

// What Windows-1252 has at 0x80 to 0x9F. Elsewhere its bytes are their own code points.
constexpr std::u16string_view kWindowsLetters =
    u"\u20AC\uFFFD\u201A\u0192\u201E\u2026\u2020\u2021\u02C6\u2030\u0160\u2039\u0152\uFFFD\u017D\uFFFD"
    u"\uFFFD\u2018\u2019\u201C\u201D\u2022\u2013\u2014\u02DC\u2122\u0161\u203A\u0153\uFFFD\u017E\u0178";

bool is_well_formed_utf8(std::string_view text) {
    int bytes_owed = 0;
    for (const char letter : text) {
        const int ones = std::countl_one(static_cast<unsigned char>(letter));
        if ((bytes_owed > 0) != (ones == 1) || std::cmp_greater(ones, kLongestUtf8)) {
            return false;
        }
        bytes_owed = ones > 1 ? ones - 1 : bytes_owed - ones;
    }
    return bytes_owed == 0;
}

// An overlong spelling counts too, since a lenient terminal takes it for the short one.
bool is_steering(std::string_view character) {
    auto code = static_cast<char32_t>(static_cast<unsigned char>(character.front()));
    code &= character.size() == 1 ? 0x7F : 0x7F >> character.size();
    for (const char letter : character.substr(1)) {
        code = code << 6 | (letter & 0x3F);
    }
    std::array<char, kLongestUtf8> shortest{};
    return code < ' ' || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069) || encode_utf8(code, shortest.data()) != character.size();
}

}  // namespace

size_t encode_utf8(char32_t code, char* output) {
    if (code < 0x80) {
        output[0] = static_cast<char>(code);
        return 1;
    }
    const size_t length = 2 + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
    for (size_t index = length - 1; index > 0; --index) {
        output[index] = static_cast<char>(0x80 | (code & 0x3F));
        code >>= 6;
    }
    output[0] = static_cast<char>((0xFF00 >> length) | code);
    return length;
}

std::string to_utf8(std::string_view text) {
    if (is_well_formed_utf8(text)) {
        return std::string(text);
    }
    std::string converted;
    for (const char letter : text) {
        const auto byte = static_cast<unsigned char>(letter);
        const char32_t code = byte >= 0x80 && byte < 0xA0 ? kWindowsLetters[byte - 0x80] : char16_t{byte};
        std::array<char, kLongestUtf8> bytes{};
        converted.append(bytes.data(), encode_utf8(code, bytes.data()));
    }
    return converted;
}

std::string displayable(std::string_view text) {
    const std::string utf8 = to_utf8(text);
    std::string safe;
    for (std::string_view rest = utf8; !rest.empty();) {
        const std::string_view character =
            rest.substr(0, std::max(1, std::countl_one(static_cast<unsigned char>(rest.front()))));
        safe += is_steering(character) ? "?" : character;
        rest.remove_prefix(character.size());
    }
    return safe;
}

}  // namespace plyline

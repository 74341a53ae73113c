// Bytes to UTF-8, by ICU. A byte-order mark names the encoding, and text that has none is kept as its bytes.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace plyline {

// The encoding that a byte-order mark names, such as "UTF-16LE". Null for UTF-8, and if there is no mark.
const char* marked_encoding(std::string_view start);

// Throws Error if a file starts with a letter and a zero byte, as UTF-16 without a mark does.
void refuse_unmarked_utf16(const std::string& name, std::string_view start);

// The first bytes of a file, which may end inside a character, as UTF-8.
std::string decode_start(std::string_view start);

// Decodes one file, block by block.
class TextDecoder {
public:
    // The most bytes of UTF-8 that one byte can give.
    static constexpr size_t kGrowth = 4;

    explicit TextDecoder(const char* encoding);
    ~TextDecoder();

    // An empty block is the end. Returns how much of `output` is filled. Throws Error, naming `name`.
    size_t decode(std::string_view block, std::span<char> output, const std::string& name);

private:
    struct State;
    std::unique_ptr<State> state_;
};

// With U+FFFD for whatever is not UTF-8.
std::string to_utf8(std::string_view text);

// Anyone's text as UTF-8 that is safe to show, with "?" for each character that would steer a terminal or
// turn the direction of writing.
std::string displayable(std::string_view text);

}  // namespace plyline

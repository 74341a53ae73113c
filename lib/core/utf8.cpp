#include "core/utf8.h"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <array>

#include "core/byte_source.h"
#include "core/error.h"

namespace plyline {
namespace {

std::string utf8_of(const icu::UnicodeString& text) {
    std::string bytes;
    return text.toUTF8String(bytes);
}

}  // namespace

const char* marked_encoding(std::string_view start) {
    UErrorCode status = U_ZERO_ERROR;
    const char* encoding =
        ucnv_detectUnicodeSignature(start.data(), static_cast<int32_t>(start.size()), nullptr, &status);
    return encoding && std::string_view(encoding) != "UTF-8" ? encoding : nullptr;
}

void refuse_unmarked_utf16(const std::string& name, std::string_view start) {
    std::string letter(start.substr(0, 2));
    if (std::erase(letter, '\0') == 1 && !letter.empty() && is_plain_text(std::as_bytes(std::span(letter)))) {
        throw Error("{}: is binary, or UTF-16 or UTF-32 without a byte-order mark; save text as UTF-8", name);
    }
}

std::string decode_start(std::string_view start) {
    const char* encoding = marked_encoding(start);
    return encoding ? utf8_of({start.data(), static_cast<int32_t>(start.size()), encoding})
                    : std::string(start);
}

struct TextDecoder::State {
    const char* encoding;
    UErrorCode status = U_ZERO_ERROR;
    icu::LocalUConverterPointer from{ucnv_open(encoding, &status)};
    icu::LocalUConverterPointer to{ucnv_open("UTF-8", &status)};
    // ICU converts by way of UTF-16.
    std::array<UChar, 1024> pivot = {};
    UChar* pivot_read = pivot.data();
    UChar* pivot_written = pivot.data();
};

TextDecoder::TextDecoder(const char* encoding) : state_(new State{encoding}) {
    ucnv_setToUCallBack(state_->from.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                        &state_->status);
}

TextDecoder::~TextDecoder() = default;

size_t TextDecoder::decode(std::string_view block, std::span<char> output, const std::string& name) {
    auto& [encoding, status, from, to, pivot, pivot_read, pivot_written] = *state_;
    const char* read = block.data();
    char* written = output.data();
    ucnv_convertEx(to.getAlias(), from.getAlias(), &written, written + output.size(), &read,
                   read + block.size(), pivot.data(), &pivot_read, &pivot_written,
                   pivot.data() + pivot.size(), 0, static_cast<UBool>(block.empty()), &status);
    if (status > U_ZERO_ERROR) {
        throw Error("{}: starts like {} text but {}; is this a text file?", name, encoding,
                    status == U_TRUNCATED_CHAR_FOUND ? "ends inside a character" : "is not");
    }
    return written - output.data();
}

std::string to_utf8(std::string_view text) {
    return utf8_of(icu::UnicodeString::fromUTF8(text));
}

std::string displayable(std::string_view text) {
    icu::UnicodeString safe = icu::UnicodeString::fromUTF8(text);
    for (int32_t index = 0; index < safe.length(); ++index) {
        const char16_t code = safe[index];
        if (code < ' ' || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
            (code >= 0x2066 && code <= 0x2069)) {
            safe.setCharAt(index, '?');
        }
    }
    return utf8_of(safe);
}

}  // namespace plyline

#include "rating/normal_name.h"

#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>

#include "core/error.h"
#include "core/utf8.h"

namespace plyline::rating {

std::string normal_name(std::string_view name) {
    std::string composed;
    icu::StringByteSink sink(&composed);
    UErrorCode status = U_ZERO_ERROR;
    if (const icu::Normalizer2* normalizer = icu::Normalizer2::getNFCInstance(status)) {
        normalizer->normalizeUTF8(0, name, sink, nullptr, status);
    }
    if (status > U_ZERO_ERROR) {
        throw Error("cannot compare the players' names: {}", u_errorName(status));
    }
    return composed;
}

std::string encoding_hint(std::string_view name) {
    return to_utf8(name) == name ? "" : "; the name is not UTF-8, so convert its file with iconv";
}

}  // namespace plyline::rating

#include "match/line_file.h"

#include <array>

#include "core/error.h"

namespace plyline::match {
namespace {

// By Mode. To zlib, T means plain text and e that children do not inherit the file.
constexpr std::array kZlibModes = {"aTe", "wTe", "we"};

}  // namespace

LineFile::LineFile(std::string path, Mode mode)
    : path_(std::move(path)),
      is_compressed_(mode == Mode::replace_compressed),
      file_(gzopen(path_.c_str(), kZlibModes[static_cast<size_t>(mode)]), gzclose) {
    if (!file_) {
        throw_system_error(path_, "cannot open for writing");
    }
}

void LineFile::write(std::string_view line) {
    const std::string text = fmt::format("{}\n", line);
    if (gzfwrite(text.data(), text.size(), 1, file_.get()) != 1 ||
        (!is_compressed_ && gzflush(file_.get(), Z_SYNC_FLUSH) != Z_OK)) {
        throw_system_error(path_, "cannot write");
    }
}

}  // namespace plyline::match

// A file that grows line by line while a match runs: a log, an engine's stderr, the final positions.
#pragma once

#include <zlib.h>

#include <memory>
#include <string>
#include <string_view>

namespace plyline::match {

class LineFile {
public:
    enum class Mode { append, replace, replace_compressed };

    LineFile(std::string path, Mode mode);

    // Unless it is compressed, the line is in the file on return.
    void write(std::string_view line);

private:
    std::string path_;
    bool is_compressed_;
    std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

}  // namespace plyline::match

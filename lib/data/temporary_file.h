// A file without a name, which vanishes however the process ends.
#pragma once

#include <span>
#include <string>

#include "core/descriptor.h"
#include "core/input_file.h"

namespace plyline::data {

class TemporaryFile {
public:
    // TMPDIR, or else /var/tmp.
    static std::string folder();

    // `description` is for messages: "the temporary copy of a.plain".
    explicit TemporaryFile(const std::string& description);

    // Not buffered. Throws Interrupted once a stop signal has come.
    void append(std::span<const std::byte> bytes);

    // For reading all that has been appended so far. It stays valid when this is gone.
    InputFile reopen(const std::string& name) const;
    InputFile reopen() const { return reopen(name_); }

private:
    std::string name_;
    Descriptor descriptor_;
};

}  // namespace plyline::data

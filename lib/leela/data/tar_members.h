// Where the files in an uncompressed tar lie, so that each can be read in place.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "core/input_file.h"

namespace plyline::leela {

struct TarMember {
    std::string name;
    uint64_t offset = 0;
    uint64_t size = 0;
    int64_t time = 0;
};

// Visits each regular file. Throws Error at damage, after the whole members before it.
void for_each_tar_member(const InputFile& tar, const std::function<void(TarMember)>& visit);

}  // namespace plyline::leela

// Finds the files of Syzygy tables and checks them, since Fathom trusts every byte.
#pragma once

#include <set>
#include <string>

namespace plyline::syzygy {

struct TableFiles {
    std::set<std::string> folders;  // Those that hold a table themselves.
    std::set<std::string> names;    // Such as KQvKR.rtbw.
    int most_pieces = 0;
};

// Colons separate the folders. Tables of up to five pieces are held to their checksums. Larger ones would
// take minutes to read, so only their lengths and their two ends are checked.
TableFiles find_tables(const std::string& folders);

}  // namespace plyline::syzygy

// Counts records by what was wrong with them, and remembers the first of each kind, for a closing report.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace plyline {

class Tally {
public:
    // `where` returns a string that names the record. It is called only for the first of a kind.
    template <typename Where>
    void add(std::string_view kind, const Where& where) {
        for (Entry& entry : entries_) {
            if (entry.kind == kind) {
                ++entry.count;
                return;
            }
        }
        entries_.push_back({std::string(kind), where(), 1});
    }

    uint64_t total() const;

    // One for each kind: "3 games KIND; the first is WHERE".
    std::vector<std::string> lines(std::string_view noun) const;

private:
    struct Entry {
        std::string kind;
        std::string first;
        uint64_t count;
    };

    std::vector<Entry> entries_;
};

}  // namespace plyline

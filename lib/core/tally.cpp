#include "core/tally.h"

#include <fmt/format.h>

#include "core/numbers.h"

namespace plyline {

uint64_t Tally::total() const {
    uint64_t sum = 0;
    for (const Entry& entry : entries_) {
        sum += entry.count;
    }
    return sum;
}

std::vector<std::string> Tally::lines(std::string_view noun) const {
    std::vector<std::string> texts;
    texts.reserve(entries_.size());
    for (const Entry& entry : entries_) {
        texts.push_back(entry.count == 1
                            ? fmt::format("1 {} {}: {}", noun, entry.kind, entry.first)
                            : fmt::format("{} {}s {}; the first is {}", format_count(entry.count), noun,
                                          entry.kind, entry.first));
    }
    return texts;
}

}  // namespace plyline

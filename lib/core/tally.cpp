#include "core/tally.h"

#include <fmt/format.h>

#include "core/collect.h"
#include "core/numbers.h"

namespace plyline {

uint64_t Tally::total() const {
    return sum_of(entries_, &Entry::count);
}

std::vector<std::string> Tally::lines(std::string_view noun) const {
    return map_to_vector(entries_, [&](const Entry& entry) {
        return entry.count == 1 ? fmt::format("1 {} {}: {}", noun, entry.kind, entry.first)
                                : fmt::format("{} {}s {}; the first is {}", format_count(entry.count), noun,
                                              entry.kind, entry.first);
    });
}

}  // namespace plyline

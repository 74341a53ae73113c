#include "commands/shard_flag.h"

#include "core/ranged_number.h"
#include "core/text.h"
#include "parallel/launch.h"

namespace plyline {

Shard choose_shard(const Options& options, Log& log) {
    if (!options.given("shard")) {
        const parallel::Launch launch = parallel::read_launch();
        if (!launch.is_alone()) {
            log.info("sending shard {}/{}, by {}", launch.rank, launch.ranks, launch.source);
        }
        return {launch.rank, launch.ranks};
    }
    const std::string text = *options.text("shard");
    const std::vector<std::string_view> numbers = split(text, '/');
    const std::optional<uint64_t> count = parse_in_range<uint64_t>(numbers.back(), 1, parallel::kMostRanks);
    const std::optional<uint64_t> index = parse_in_range<uint64_t>(numbers.front(), 0, count.value_or(1) - 1);
    if (numbers.size() != 2 || !index || !count) {
        options.refuse("shard", fmt::format("I/N with I from 0 to N - 1 and N at most {}, such as 0/8",
                                            parallel::kMostRanks));
    }
    return {*index, *count};
}

}  // namespace plyline

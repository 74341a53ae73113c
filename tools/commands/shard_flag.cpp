#include "commands/shard_flag.h"

#include "core/numbers.h"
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
    const std::optional<uint64_t> index = parse_count(trim(numbers.front()));
    const uint64_t count = parse_count(trim(numbers.back())).value_or(0);
    if (numbers.size() != 2 || !index || *index >= count || count > parallel::kMostRanks) {
        options.refuse("shard", fmt::format("I/N with I from 0 to N - 1 and N at most {}, such as 0/8",
                                            parallel::kMostRanks));
    }
    return {*index, count};
}

}  // namespace plyline

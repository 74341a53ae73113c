#include "commands/foreign_flags.h"

#include <algorithm>

#include "families/families.h"

namespace plyline {

void warn_of_foreign_flags(std::span<const Flag> every_family, std::span<const Flag> own,
                           const Options& options, Log& log) {
    for (const Flag& flag : every_family) {
        if (options.given(flag.name) && std::ranges::find(own, flag.name, &Flag::name) == own.end()) {
            log.warn("--{} is for another kind of net, and has no effect", flag.name);
        }
    }
}

std::vector<Flag> all_training_flags() {
    Command holder;
    for (const Family& family : all_families()) {
        holder.add_flags(family.catalogue->training_flags());
    }
    return holder.flags;
}

std::vector<Flag> all_encoder_flags() {
    Command holder;
    for (const Family& family : all_families()) {
        if (family.encoder) {
            holder.add_flags(family.encoder->flags());
        }
    }
    return holder.flags;
}

}  // namespace plyline

// A recipe's keys "net" and "net.OPTION", joined into the one value of --net that every tool then reads.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/options.h"
#include "core/recipe_file.h"

namespace plyline {

// Options count in the order given, the command line's last. Naming a net again replaces what followed the
// colon before, and naming a different one also drops the earlier keys.
class NetKeys {
public:
    // Whether the line is one of these.
    bool take(const RecipeLine& line);
    // The recipe has a section [net], so its path names the net.
    void take_description(const std::string& path);

    void apply(const std::optional<std::string>& typed_net, Options& options);

private:
    void name_net(const RecipeLine& line);

    std::optional<RecipeLine> net_;   // Its value ends before the colon.
    std::vector<RecipeLine> pieces_;  // Their values go after it.
};

}  // namespace plyline

// Reads the files that say what is already known of players' ratings.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "rating/name_file.h"
#include "rating/problem.h"

namespace plyline::rating {

// Finds players by name or alias, in any encoding.
class PlayerNames {
public:
    PlayerNames(const std::vector<std::string>& names, const std::vector<NameRow>& aliases);

    // Throws Error, starting with `where`, if there is no such player.
    Player find(std::string_view name, std::string_view where) const;

private:
    std::vector<std::string> names_;
    std::map<std::string, Player> players_;
};

// The files hold rating points, and the results logits.
std::vector<FixedAnchor> read_fixed_anchors(const std::string& path, const PlayerNames& names,
                                            double points_per_logit);
std::vector<LooseAnchor> read_loose_anchors(const std::string& path, const PlayerNames& names,
                                            double points_per_logit);
std::vector<Relation> read_relations(const std::string& path, const PlayerNames& names,
                                     double points_per_logit);

}  // namespace plyline::rating

#include "rating/anchors.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/error.h"
#include "core/text.h"
#include "rating/normal_name.h"

namespace plyline::rating {
namespace {

constexpr double kLargestRating = 1e6;

double rating_cell(const NameRow& row, size_t cell) {
    const double rating = row.number(cell);
    if (std::abs(rating) > kLargestRating) {
        throw Error("{}: {} is too large for a rating", row.where, quote(row.cells[cell]));
    }
    return rating;
}

Prior belief_cells(const NameRow& row, size_t first_cell, double points_per_logit) {
    constexpr double kLeastDeviation = 1e-4;  // As good as fixed, and still within a double's precision.
    const double mean = rating_cell(row, first_cell);
    const double deviation = rating_cell(row, first_cell + 1);
    if (deviation <= 0) {
        throw Error("{}: the uncertainty must be above 0", row.where);
    }
    return {mean / points_per_logit, std::max(deviation, kLeastDeviation) / points_per_logit};
}

Player new_anchor(const NameRow& row, const PlayerNames& names, std::set<Player>& earlier) {
    const Player player = names.find(row.cells[0], row.where);
    if (!earlier.insert(player).second) {
        throw Error("{}: {} is listed twice", row.where, quote(row.cells[0]));
    }
    return player;
}

}  // namespace

PlayerNames::PlayerNames(const std::vector<std::string>& names, const std::vector<NameRow>& aliases) {
    for (const std::string& name : names) {
        players_.emplace(normal_name(name), names_.size());
        names_.push_back(normal_name(name));
    }
    for (const NameRow& row : aliases) {
        if (const auto main = players_.find(normal_name(row.cells.front())); main != players_.end()) {
            for (const std::string& alias : row.cells) {
                players_.emplace(normal_name(alias), main->second);
            }
        }
    }
}

Player PlayerNames::find(std::string_view name, std::string_view where) const {
    const auto found = players_.find(normal_name(name));
    if (found == players_.end()) {
        throw Error("{}: no rated game has the player {}{}{}", where, quote(name), encoding_hint(name),
                    suggest_nearest(name, names_));
    }
    return found->second;
}

std::vector<FixedAnchor> read_fixed_anchors(const std::string& path, const PlayerNames& names,
                                            double points_per_logit) {
    std::vector<FixedAnchor> anchors;
    std::set<Player> listed;
    for (const NameRow& row : read_rows(path, "name,rating")) {
        const double strength = rating_cell(row, 1) / points_per_logit;
        anchors.push_back({new_anchor(row, names, listed), strength});
    }
    return anchors;
}

std::vector<LooseAnchor> read_loose_anchors(const std::string& path, const PlayerNames& names,
                                            double points_per_logit) {
    std::vector<LooseAnchor> anchors;
    std::set<Player> listed;
    for (const NameRow& row : read_rows(path, "name,rating,uncertainty")) {
        const Prior strength = belief_cells(row, 1, points_per_logit);
        anchors.push_back({new_anchor(row, names, listed), strength});
    }
    return anchors;
}

std::vector<Relation> read_relations(const std::string& path, const PlayerNames& names,
                                     double points_per_logit) {
    std::vector<Relation> relations;
    for (const NameRow& row : read_rows(path, "newer,older,difference,uncertainty")) {
        const Prior lead = belief_cells(row, 2, points_per_logit);
        relations.push_back({names.find(row.cells[0], row.where), names.find(row.cells[1], row.where), lead});
        if (relations.back().newer == relations.back().older) {
            throw Error("{}: a relation needs two different players", row.where);
        }
    }
    return relations;
}

}  // namespace plyline::rating

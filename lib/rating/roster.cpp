#include "rating/roster.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "core/utf8.h"
#include "rating/normal_name.h"

namespace plyline::rating {

Roster::Roster(const GameSelection& selection) : selection_(selection) {
    for (const NameRow& row : selection.aliases) {
        const std::string main = normal_name(row.cells.front());
        if (main.empty()) {
            throw Error("{}: the main name, in the first cell, is empty", row.where);
        }
        for (const std::string& alias : row.cells) {
            const auto entry = main_names_.emplace(normal_name(alias), main).first;
            if (!alias.empty() && entry->second != main) {
                throw Error("{}: {} already stands for {}", row.where, quote(alias), quote(entry->second));
            }
        }
    }
    for (const NameRow& row : selection.listed) {
        listed_.insert(main_name(normal_name(row.cells.front())));
    }
}

std::string Roster::main_name(const std::string& name) const {
    const auto alias = main_names_.find(name);
    return alias == main_names_.end() ? name : alias->second;
}

uint32_t Roster::find(const Spelling& spelling) {
    const uint32_t number =
        spellings_.number(spelling_key(spelling.name, spelling.signature, spelling.match, spelling.opponent));
    if (number == entry_of_spelling_.size()) {
        entry_of_spelling_.push_back(find_entry(spelling));
    }
    return entry_of_spelling_[number];
}

// A match without signatures that is continued keeps its fingerprint. If the same two names start another
// instead, something has changed. Nothing tells whose net it was, but to split the first engine, which is the
// one under test by custom, keeps the two results apart and the players connected.
std::string Roster::signature_in_match(const std::string& name, const Spelling& spelling) {
    if (spelling.match.empty()) {
        return spelling.signature;
    }
    auto& [signed_matches, unsigned_matches, was_first_engine] =
        meetings_[{name, normal_name(spelling.opponent)}];
    if (spelling.signature.empty()) {
        was_first_engine = unsigned_matches.empty() ? spelling.is_first_engine : was_first_engine;
        unsigned_matches.insert(spelling.match);
        const bool is_apart = !signed_matches.empty() && !signed_matches.contains(spelling.match);
        return is_apart && was_first_engine ? spelling.match : "";
    }
    signed_matches.insert(spelling.match);
    const bool is_rematch = was_first_engine && !unsigned_matches.contains(spelling.match);
    for (const uint32_t number : entries_of_name_[name]) {
        Entry& entry = entries_[number];
        if (is_rematch && entry.spelling.signature.empty()) {
            entry.spelling.signature = *unsigned_matches.begin();
            entry.is_known_by_match = true;
        } else if (entry.is_known_by_match && entry.spelling.signature == spelling.match) {
            entry.spelling.signature = spelling.signature;
            entry.is_known_by_match = false;
        }
    }
    return spelling.signature;
}

uint32_t Roster::find_entry(const Spelling& spelling) {
    const std::string name = normal_name(spelling.name);
    const std::string main = main_name(name);
    // A row of synonyms is the user's word that they are one player.
    const std::string signature = main_names_.contains(name) ? "" : signature_in_match(name, spelling);
    std::vector<uint32_t>& namesakes = entries_of_name_[main];
    for (const uint32_t entry : namesakes) {
        // Games without a signature go with the first that the name has.
        std::string& known = entries_[entry].spelling.signature;
        if (known.empty()) {
            known = signature;
        }
        if (signature.empty() || signature == known) {
            return entry;
        }
    }
    namesakes.push_back(static_cast<uint32_t>(entries_.size()));
    entries_.push_back({{main == name ? spelling.name : main, signature},
                        listed_.contains(main) == selection_.keeps_listed_only});
    entries_.back().is_known_by_match = !signature.empty() && spelling.signature.empty();
    return namesakes.back();
}

Player Roster::enrol(uint32_t entry) {
    std::optional<Player>& player = entries_[entry].player;
    if (!player) {
        player = players_++;
    }
    return *player;
}

void Roster::warn_of_unsigned_rematches(Log& log) const {
    for (const auto& [names, meetings] : meetings_) {
        if (meetings.unsigned_matches.size() > 1 && names.first < names.second) {
            log.warn(
                "{} and {} played {} matches with different engines, nets or settings; the games do not say "
                "whose, so each name is rated as one player",
                quote(names.first), quote(names.second), meetings.unsigned_matches.size());
        }
    }
}

void Roster::warn_of_other_encodings(Log& log) const {
    const auto warn_of_first = [&](const auto& by_name, std::string_view place) {
        for (const auto& [name, unused] : by_name) {
            if (const std::string hint = encoding_hint(name); !hint.empty()) {
                log.warn("{} in the {} matches only a name of the same bytes{}", quote(to_utf8(name)), place,
                         hint);
                return;
            }
        }
    };
    warn_of_first(entries_of_name_, "games");
    warn_of_first(main_names_, "synonyms");
}

std::vector<std::string> Roster::player_names(Log& log) const {
    constexpr size_t kSignatureDigitsShown = 8;
    warn_of_unsigned_rematches(log);
    warn_of_other_encodings(log);
    std::vector<std::string> names(players_);
    for (const auto& [name, namesakes] : entries_of_name_) {
        const uint32_t latest =
            std::ranges::max(namesakes, {}, [&](uint32_t entry) { return entries_[entry].last_appearance; });
        for (const uint32_t number : namesakes) {
            const Entry& entry = entries_[number];
            if (!entry.player) {
                continue;
            }
            std::string& shown = names[*entry.player];
            shown = entry.spelling.name;
            if (number != latest) {
                shown += '@' + entry.spelling.signature.substr(0, kSignatureDigitsShown);
                log.warn("an earlier {} had another net, program or settings{}, and is rated as {}",
                         quote(name), entry.is_known_by_match ? ", or its opponent did" : "", quote(shown));
            }
        }
    }
    return names;
}

void Roster::warn_of_absent_names(Log& log) const {
    for (const NameRow& row : selection_.listed) {
        if (!entries_of_name_.contains(main_name(normal_name(row.cells.front())))) {
            log.warn("{}: no game has the player {}{}", row.where, quote(row.cells.front()),
                     encoding_hint(row.cells.front()));
        }
    }
}

}  // namespace plyline::rating

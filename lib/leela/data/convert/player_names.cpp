#include "leela/data/convert/player_names.h"

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <array>
#include <tuple>

#include <fmt/ranges.h>

#include "core/edit_distance.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/text.h"
#include "core/utf8.h"

namespace plyline::leela {
namespace {

// Only for suggestions: a month of Lichess has millions of names.
constexpr size_t kMostRememberedNames = 500'000;
constexpr size_t kLongestRememberedName = 100;
constexpr size_t kMostSuggestedNames = 3;

icu::UnicodeString decode_name(std::string_view name) {
    return {name.data(), static_cast<int32_t>(name.size()), to_utf8(name) == name ? "UTF-8" : "windows-1252"};
}

std::string show_name(std::string_view name, uint64_t games) {
    std::string text;
    decode_name(name).toUTF8String(text);
    return fmt::format("{} ({})", quote(displayable(text)), format_count(games, "game"));
}

// In lower case and without accents. Commas and full stops become spaces. Hyphens and underscores stay, since
// they tell accounts apart.
std::string fold_name(std::string_view name) {
    UErrorCode status = U_ZERO_ERROR;
    const icu::Normalizer2* normalizer = icu::Normalizer2::getNFKDInstance(status);
    const icu::UnicodeString decomposed =
        normalizer ? normalizer->normalize(decode_name(name).foldCase(), status) : icu::UnicodeString();
    if (status > U_ZERO_ERROR) {
        throw Error("cannot read a player's name: {}", u_errorName(status));
    }
    icu::UnicodeString kept;
    for (int32_t index = 0; index < decomposed.length(); ++index) {
        const char16_t code = decomposed[index];
        if (code == u',' || code == u'.') {
            kept.append(u' ');
        } else if (u_charType(code) != U_NON_SPACING_MARK) {
            kept.append(code == u'\u2019' ? u'\'' : code);
        }
    }
    std::string folded;
    return kept.toUTF8String(folded);
}

// Sorted.
std::vector<std::string> words_of_name(std::string_view name) {
    // In capitals only: Wim and Im are names.
    constexpr auto kTitles =
        std::to_array<std::string_view>({"GM", "IM", "FM", "CM", "NM", "WGM", "WIM", "WFM", "WCM", "BOT"});
    name = trim(name);
    const size_t space = name.find(' ');
    if (space != std::string_view::npos && std::ranges::count(kTitles, name.substr(0, space)) > 0) {
        name.remove_prefix(space);
    }
    const size_t bracket = name.rfind('(');
    if (bracket != std::string_view::npos &&
        name.find_first_not_of("0123456789?", bracket + 1) == name.size() - 1) {
        name = name.substr(0, bracket);
    }
    const std::string folded = fold_name(name);
    const std::vector<std::string_view> pieces = split_words(folded);
    std::vector<std::string> words(pieces.begin(), pieces.end());
    std::ranges::sort(words);
    return words;
}

// They share a word, and each word of the shorter is a word of the other, or one starts the other:
// "Carlsen", "Carlsen,M" and "Magnus Carlsen".
bool may_be_one_person(const std::vector<std::string>& one, const std::vector<std::string>& other) {
    const auto& shorter = one.size() < other.size() ? one : other;
    const auto& longer = one.size() < other.size() ? other : one;
    const auto is_shared = [&](const std::string& word) {
        return word.size() > 1 && std::ranges::count(longer, word) > 0;
    };
    const auto has_counterpart = [&](const std::string& word) {
        return std::ranges::any_of(
            longer, [&](const std::string& its) { return its.starts_with(word) || word.starts_with(its); });
    };
    return std::ranges::any_of(shorter, is_shared) && std::ranges::all_of(shorter, has_counterpart);
}

// A misspelling can change the order of sorted words, so each word is compared with its nearest.
size_t letters_to_change(const std::vector<std::string>& typed, const std::vector<std::string>& name) {
    size_t total = 0;
    for (const std::string& word : typed) {
        size_t least = word.size();
        for (const std::string& its : name) {
            least = std::min(
                least, its.find(word) == std::string::npos ? edit_distance(word, its) : size_t{its != word});
        }
        total += least;
    }
    return total;
}

struct NameCandidate {
    size_t distance = 0;
    uint64_t games = 0;
    std::string_view name;
};

// The nearest, and of those the commonest.
std::string list_best_names(std::vector<NameCandidate> candidates) {
    std::ranges::sort(candidates, [](const NameCandidate& one, const NameCandidate& other) {
        return std::tie(one.distance, other.games, one.name) <
               std::tie(other.distance, one.games, other.name);
    });
    std::vector<std::string> shown;
    for (size_t place = 0; place < std::min(candidates.size(), kMostSuggestedNames); ++place) {
        shown.push_back(show_name(candidates[place].name, candidates[place].games));
    }
    return fmt::to_string(fmt::join(shown, ", "));
}

}  // namespace

PlayerNames::PlayerNames(const std::vector<std::string>& wanted) {
    for (const std::string& typed : wanted) {
        wanted_.push_back({typed, words_of_name(typed)});
        if (wanted_.back().words.empty()) {
            throw UsageError("--player: {} is not a name", quote(typed));
        }
    }
}

bool PlayerNames::matches(std::string_view name) {
    if (const auto known = seen_.find(std::string(name)); known != seen_.end()) {
        ++known->second.games;
        return known->second.is_wanted;
    }
    const Words words = words_of_name(name);
    bool is_wanted = false;
    for (Wanted& player : wanted_) {
        if (player.words == words) {
            player.is_found = true;
            is_wanted = true;
        }
    }
    if (!words.empty() && name.size() <= kLongestRememberedName && seen_.size() < kMostRememberedNames) {
        seen_.emplace(name, Seen{1, is_wanted});
    }
    return is_wanted;
}

void PlayerNames::refuse_unmatched() const {
    for (const Wanted& player : wanted_) {
        if (!player.is_found) {
            throw Error("--player: no game has {}; {}", quote(player.typed), suggest_for(player));
        }
    }
}

std::string PlayerNames::suggest_for(const Wanted& player) const {
    const size_t farthest = fmt::to_string(fmt::join(player.words, "")).size() / 3;
    std::vector<NameCandidate> near;
    std::vector<NameCandidate> all;
    for (const auto& [name, seen] : seen_) {
        const Words words = words_of_name(name);
        const size_t distance =
            may_be_one_person(player.words, words) ? 0 : letters_to_change(player.words, words);
        if (distance <= farthest) {
            near.push_back({distance, seen.games, name});
        }
        all.push_back({0, seen.games, name});
    }
    if (all.empty()) {
        return "there are no White or Black tags";
    }
    return near.empty() ? "the commonest names are " + list_best_names(std::move(all))
                        : fmt::format("did you mean {}?", list_best_names(std::move(near)));
}

std::vector<std::string> PlayerNames::notes() const {
    std::vector<NameCandidate> similar;
    for (const auto& [name, seen] : seen_) {
        const Words words = words_of_name(name);
        const auto is_similar = [&](const Wanted& player) { return may_be_one_person(player.words, words); };
        if (!seen.is_wanted && std::ranges::any_of(wanted_, is_similar)) {
            similar.push_back({0, seen.games, name});
        }
    }
    if (similar.empty()) {
        return {};
    }
    return {"left out similar names; give another --player for each that is the same person: " +
            list_best_names(std::move(similar))};
}

}  // namespace plyline::leela

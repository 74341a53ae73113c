#include "leela/data/convert/game_selector.h"

#include <algorithm>
#include <functional>

#include <fmt/ranges.h>

#include "core/checksum.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/random.h"
#include "core/text.h"
#include "core/utf8.h"

namespace plyline::leela {
namespace {

constexpr std::array<std::string_view, 2> kNameTags = {"White", "Black"};
constexpr std::array<std::string_view, 2> kRatingTags = {"WhiteElo", "BlackElo"};
// As some older programs spell them.
constexpr std::array<std::string_view, 2> kCapitalRatingTags = {"WhiteELO", "BlackELO"};

// Whatever follows the number is a remark: "1500?" and "1432P" are provisional. "?", "-" and 0 are no rating.
std::optional<uint64_t> rating_of(const chess::PgnTags& tags, size_t side) {
    std::string text(
        trim(tags.find(kRatingTags[side]).value_or(tags.find(kCapitalRatingTags[side]).value_or(""))));
    if (text.find_first_of(",. ") == 1) {
        text.erase(1, 1);  // It separates thousands.
    }
    const std::optional<uint64_t> rating = parse_count(text.substr(0, text.find_first_not_of("0123456789")));
    return rating == 0U ? std::nullopt : rating;
}

std::string describe_pace(const chess::PgnTags& tags, const GamePace& pace) {
    const std::optional<std::string_view> tag = tags.find("TimeControl");
    return fmt::format("{}{}", pace.speed ? kSpeedNames[static_cast<size_t>(*pace.speed)] : "unknown",
                       tag ? " " + quote(displayable(*tag)) : "");
}

}  // namespace

std::vector<Flag> game_selection_flags() {
    return {{"player", "NAME", "leela: from PGN, use only this player's moves. Repeat it for more names."},
            {"min-elo", "N",
             "leela: use only games in which that player, or else both, are rated at least this."},
            {"max-elo", "N", "The same, at most."},
            {"time-control", "LIST",
             "leela: use only games of these speeds or controls: blitz,rapid or 180+2,10m."}};
}

std::optional<std::string> given_selection_flag(const Options& options) {
    for (const Flag& flag : game_selection_flags()) {
        if (options.given(flag.name)) {
            return flag.name;
        }
    }
    return std::nullopt;
}

GameSelector::GameSelector(const Options& options)
    : players_(options.all_texts("player")),
      least_elo_(options.count("min-elo")),
      most_elo_(options.count("max-elo")) {
    if (least_elo_ && most_elo_ && *least_elo_ > *most_elo_) {
        throw UsageError("--min-elo {} is above --max-elo {}", *least_elo_, *most_elo_);
    }
    for (const std::string& list : options.all_texts("time-control")) {
        for (const std::string_view item : split(list, ',')) {
            if (const std::optional<Speed> speed = parse_speed(trim(item))) {
                speeds_.push_back(*speed);
            } else if (const std::optional<ClockPeriods> control = parse_clock_periods(item)) {
                controls_.push_back(*control);
            } else {
                throw UsageError("--time-control: {} is not a control such as 180+2 or 3m+2s, or one of {}",
                                 quote(item), fmt::join(kSpeedNames, ", "));
            }
        }
    }
}

GameChoice GameSelector::choose(const chess::PgnTags& tags) {
    GameChoice choice;
    choice.refusal = choose_players(tags, choice.has_side);
    if (choice.refusal.empty()) {
        choice.refusal = choose_ratings(tags, choice.has_side);
    }
    if (choice.refusal.empty()) {
        choice.refusal = choose_pace(tags);
    }
    refused_games_ += choice.refusal.empty() ? 0 : 1;
    return choice;
}

bool GameSelector::refuse_if_repeated(const chess::PgnTags& tags, uint64_t key) {
    if (players_.is_empty()) {
        return false;
    }
    for (const std::string_view tag : {"White", "Black", "Date", "Round", "UTCTime"}) {
        key = random_key(key, checksum(tags.find(tag).value_or("")));
    }
    const bool is_repeated = !players_games_.insert(key).second;
    refused_games_ += is_repeated ? 1 : 0;
    return is_repeated;
}

std::string_view GameSelector::choose_players(const chess::PgnTags& tags, std::array<bool, 2>& has_side) {
    if (players_.is_empty()) {
        return "";
    }
    for (size_t side = 0; side < has_side.size(); ++side) {
        has_side[side] = players_.matches(tags.find(kNameTags[side]).value_or(""));
    }
    return has_side[0] || has_side[1] ? "" : "of other players";
}

std::string_view GameSelector::choose_ratings(const chess::PgnTags& tags,
                                              std::array<bool, 2>& has_side) const {
    if (!least_elo_ && !most_elo_) {
        return "";
    }
    std::string_view refusal;
    for (size_t side = 0; side < has_side.size(); ++side) {
        const std::optional<uint64_t> rating = rating_of(tags, side);
        const bool is_within =
            rating && *rating >= least_elo_.value_or(0) && *rating <= most_elo_.value_or(*rating);
        if (has_side[side] && !is_within) {
            has_side[side] = false;
            refusal = rating ? "outside the range of ratings" : "without a rating";
        }
    }
    // Where two wanted players meet, each is judged alone.
    return !players_.is_empty() && (has_side[0] || has_side[1]) ? "" : refusal;
}

std::string_view GameSelector::choose_pace(const chess::PgnTags& tags) {
    constexpr size_t kMostOtherPaces = 1000;
    if (speeds_.empty() && controls_.empty()) {
        return "";
    }
    const GamePace pace = pace_of(tags);
    const auto is_played = [&](const ClockPeriods& control) {
        return control == pace.stated || control == pace.meant;
    };
    if ((pace.speed && std::ranges::count(speeds_, *pace.speed) > 0) ||
        std::ranges::any_of(controls_, is_played)) {
        has_found_pace_ = true;
        return "";
    }
    if (!has_found_pace_ && other_paces_.size() < kMostOtherPaces) {
        ++other_paces_[describe_pace(tags, pace)];
    }
    return pace.speed ? "at another time control" : "without a known time control";
}

void GameSelector::refuse_unmatched() const {
    constexpr size_t kShownPaces = 5;
    players_.refuse_unmatched();
    if (has_found_pace_ || other_paces_.empty()) {
        return;
    }
    std::multimap<uint64_t, std::string, std::greater<>> by_games;
    for (const auto& [pace, games] : other_paces_) {
        by_games.emplace(games, pace);
    }
    std::vector<std::string> shown;
    for (const auto& [games, pace] : by_games) {
        if (shown.size() < kShownPaces) {
            shown.push_back(fmt::format("{} ({})", pace, format_count(games, "game")));
        }
    }
    throw Error("--time-control matches no game{}; the commonest are {}",
                controls_.empty() ? "" : " (its numbers are seconds; 3m is minutes)", fmt::join(shown, ", "));
}

}  // namespace plyline::leela

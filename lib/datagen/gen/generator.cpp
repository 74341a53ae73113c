#include "datagen/gen/generator.h"

#include <algorithm>

#include "core/checksum.h"
#include "core/error.h"
#include "datagen/input_fingerprint.h"

namespace plyline::datagen {
namespace {

match::Book read_book(const GenerationSettings& settings, Log& log) {
    const bool is_ours = !settings.openings.file.empty() && !settings.uses_genfens;
    return is_ours ? match::Book(settings.openings, log) : match::Book();
}

std::string describe_rule(const match::ScoreRule& rule) {
    return fmt::format("{} {} {}", rule.first_move, rule.moves, rule.centipawns);
}

}  // namespace

Generator::Generator(TeacherSettings teacher, GenerationSettings settings, const data::InputOpener& opener)
    : settings_(std::move(settings)),
      opener_(opener),
      teachers_(std::move(teacher)),
      book_(read_book(settings_, opener.log)),
      openings_(settings_.openings, book_, settings_.seed) {
    if (settings_.tree && !teachers_.has_static_values()) {
        throw UsageError("--tree looks inside our own search, so it needs an NNUE as --teacher, or material");
    }
    if (settings_.uses_genfens) {
        const std::optional<match::EngineSettings>& engine = teachers_.settings().engine;
        if (!engine) {
            throw UsageError("--genfens needs --engine");
        }
        genfens_.emplace(*engine, settings_, teachers_.call_off_switch());
    }
    if (book_.size() > 0 && settings_.openings.is_chess960 && !book_.opening(0).is_chess960) {
        opener.log.warn(
            "the games start from the book, which looks like one of standard chess, whatever --variant is");
    }
    if (!settings_.syzygy.empty()) {
        const syzygy::Tablebases& tables = tablebases_.emplace(settings_.syzygy);
        settings_.adjudication.tablebase_result = [&tables](const chess::Position& position) {
            return tables.result(position);
        };
    }
    fingerprint_ = make_fingerprint();
}

uint64_t Generator::make_fingerprint() const {
    const match::OpeningSettings& openings = settings_.openings;
    const match::AdjudicationRules& rules = settings_.adjudication;
    const uint64_t book = genfens_ ? match::checksum_of_file(openings.file) : book_.fingerprint();
    std::string text = fmt::format(
        "{} {} {} {} {} {}; {} {}; {} {} {} {}", book, settings_.uses_genfens, openings.random_plies,
        openings.extra_random_plies, openings.is_chess960, openings.is_dfrc, settings_.check.most_centipawns,
        settings_.check.depth.value_or(0), describe_rule(rules.draw), describe_rule(rules.resign),
        rules.most_moves, tablebases_ ? tablebases_->fingerprint() : 0);
    if (const std::optional<TreeSettings>& tree = settings_.tree) {
        text += fmt::format("; {} {} {}", static_cast<int>(tree->score), tree->share, tree->most_centipawns);
    }
    if (const std::optional<PolicySettings>& policy = settings_.policy) {
        text += fmt::format("; policy {} {} {}", policy->temperature, policy->skipped_plies,
                            settings_.records ? settings_.records->fingerprint() : 0);
    }
    if (settings_.first_game > 0 || settings_.plays_after_roots) {
        text += fmt::format("; from {} {}", settings_.first_game, settings_.plays_after_roots);
    }
    return settings_.shard.mixed_into(random_key(teachers_.fingerprint(), checksum(text), settings_.seed,
                                                 inputs_fingerprint(settings_.roots)));
}

std::optional<uint64_t> Generator::most_games() const {
    const match::OpeningSettings& openings = settings_.openings;
    if (genfens_ || settings_.policy || openings.random_plies + openings.extra_random_plies > 0) {
        return std::nullopt;
    }
    return settings_.shard.items_among(openings_.starts());
}

match::Opening Generator::opening(uint64_t game) {
    const uint64_t number = settings_.shard.item(game);
    if (!genfens_) {
        return openings_.opening(number);
    }
    const chess::Position start = genfens_->start_of(game);
    const match::Opening opening = {chess::Game(start), start.needs_chess960()};
    return opening.game.ending() == chess::Ending::none ? openings_.with_random_plies(opening, number)
                                                        : opening;
}

}  // namespace plyline::datagen

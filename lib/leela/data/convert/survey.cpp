#include "leela/data/convert/survey.h"

#include <cmath>
#include <map>
#include <numeric>
#include <unordered_set>

#include "chess/move_generation.h"
#include "core/tally.h"
#include "leela/data/convert/entries.h"

namespace plyline::leela {
namespace {

using Counts = std::map<uint64_t, uint64_t>;

// `width` values share a bin.
data::DataReport::Histogram histogram_of(std::string name, const Counts& counts, uint64_t width = 1) {
    data::DataReport::Histogram histogram = {std::move(name)};
    for (const auto& [bin, count] : counts) {
        histogram.bins.push_back(
            {width == 1 ? std::to_string(bin) : fmt::format("{} to {}", bin * width, (bin + 1) * width - 1),
             count});
    }
    return histogram;
}

class ChunkSurvey {
public:
    void add(const PackedGame& game, const StoredGames& source) {
        ++games_;
        repeated_games_ += keys_.insert(game.key).second ? 0 : 1;
        ++lengths_[game.records.size() / kLengthBin];
        ++versions_[game.records[0].layout().version];
        if (++formats_[number_of(game.records[0].format())] == 1) {
            format_examples_ += fmt::format("{}{} has format {}", format_examples_.empty() ? "" : ", ",
                                            source.where(), number_of(game.records[0].format()));
        }
        adjudicated_ += (game.records.back().tail().flags & RecordTail::kAdjudicated) != 0 ? 1 : 0;
        bool is_faulty = false;
        for (size_t index = 0; index < game.records.size(); ++index) {
            const auto where = [&] { return fmt::format("{}: record {}", source.where(), index + 1); };
            if (!add_record(game.records[index], where) && !std::exchange(is_faulty, true)) {
                faults_.push_back(where() + ": its planes are not a legal position");
            }
        }
    }

    data::DataReport report(const StoredGames& source) const {
        const auto mean = [](double sum, uint64_t count) {
            return count == 0 ? 0 : sum / static_cast<double>(count);
        };
        data::DataReport report = {
            .figures = {{"positions", records_},
                        {"games", games_},
                        {"repeated_games", repeated_games_},
                        {"adjudicated_games", adjudicated_},
                        {"black_to_move", black_to_move_},
                        {"marked_for_deletion", deleted_},
                        {"mean_visits", mean(visits_, searched_)},
                        {"mean_policy_entropy", mean(entropy_, records_)},
                        {"other_files", source.mishaps().count(Mishap::other_file)}},
            .histograms = {histogram_of("games_by_version", versions_),
                           histogram_of("games_by_input_format", formats_),
                           histogram_of("games_by_length", lengths_, kLengthBin),
                           {"result", {{"loss", results_[0]}, {"draw", results_[1]}, {"win", results_[2]}}},
                           histogram_of("pieces", pieces_)},
            .warnings = oddities_.lines("record"),
            .faults = source.mishaps().damage()};
        report.faults.insert(report.faults.end(), faults_.begin(), faults_.end());
        if (formats_.size() > 1) {
            report.warnings.push_back("mixed input formats, which one stream cannot have: " +
                                      format_examples_);
        }
        for (const Mishap kind : {Mishap::vanished, Mishap::cut_short}) {
            if (source.mishaps().count(kind) > 0) {
                report.warnings.push_back(source.mishaps().summary(kind));
            }
        }
        if (games_ == 0 && report.faults.empty()) {
            source.inventory().refuse_as_empty(source.mishaps());
        }
        return report;
    }

private:
    static constexpr uint64_t kLengthBin = 50;

    // False if it shows no legal position.
    template <typename Where>
    bool add_record(PackedRecord record, const Where& where) {
        const RecordTail tail = record.tail();
        ++records_;
        // A teacher's records have chances in place of a result.
        const std::array chances = {1 - tail.result_d - tail.result_q, 2 * tail.result_d,
                                    1 - tail.result_d + tail.result_q};
        ++results_[std::ranges::max_element(chances) - chances.begin()];
        deleted_ += (tail.flags & RecordTail::kDeleted) != 0 ? 1 : 0;
        searched_ += tail.visits > 0 ? 1 : 0;
        visits_ += tail.visits;

        constexpr double kSumTolerance = 0.01;
        const SparsePolicy policy = record.policy();
        double sum = 0;
        for (const double share : std::span(policy.shares.data(), policy.size)) {
            sum += share;
            entropy_ -= share > 0 ? share * std::log(share) : 0;
        }
        const bool has_no_policy = sum == 0 && tail.played_index == kPolicySize;
        if (!has_no_policy && std::abs(sum - 1) > kSumTolerance) {
            oddities_.add("whose policy does not add up to 1", where);
        }

        const std::optional<chess::Position> position = position_of(record);
        if (!position) {
            return false;
        }
        black_to_move_ += position->side_to_move() == chess::Color::black ? 1 : 0;
        ++pieces_[chess::count(position->occupied())];
        const auto is_legal = [&](uint16_t move) {
            return move_of_index(*position, move, transform_of(record)).has_value();
        };
        if (!std::ranges::all_of(std::span(policy.moves.data(), policy.size), is_legal) ||
            (record.knows_legal_moves() && policy.size != legal_moves(*position).size())) {
            oddities_.add("whose policy does not have the position's legal moves", where);
        }
        return true;
    }

    uint64_t games_ = 0;
    uint64_t repeated_games_ = 0;
    uint64_t adjudicated_ = 0;
    uint64_t records_ = 0;
    uint64_t black_to_move_ = 0;
    uint64_t deleted_ = 0;
    uint64_t searched_ = 0;
    double visits_ = 0;
    double entropy_ = 0;
    std::array<uint64_t, 3> results_ = {};
    Counts versions_;
    Counts formats_;
    Counts lengths_;
    Counts pieces_;
    std::unordered_set<uint64_t> keys_;
    std::string format_examples_;
    Tally oddities_;
    std::vector<std::string> faults_;
};

}  // namespace

data::DataReport survey_chunks(const std::vector<std::string>& paths, Log& log) {
    StoredGames games(paths, true, log);
    ChunkSurvey survey;
    while (const PackedGame* game = games.next()) {
        survey.add(*game, games);
    }
    return survey.report(games);
}

}  // namespace plyline::leela

#include "leela/teacher/taught_records.h"

#include <algorithm>
#include <limits>

#include "core/checksum.h"
#include "core/error.h"
#include "core/random.h"
#include "datagen/game_history.h"
#include "leela/data/convert/entries.h"
#include "leela/data/convert/played_record.h"
#include "leela/data/rescore/game_spool.h"
#include "leela/shape.h"
#include "match/adjudicator.h"

namespace plyline::leela {
namespace {

constexpr float kUnknown = std::numeric_limits<float>::quiet_NaN();

// Writes the policy and the tail of a record. `tail` says what is known of the position and its game.
void write_verdict(const datagen::Verdict& verdict, chess::Color mover, InputFormat format, RecordTail tail,
                   bool keeps_result, std::byte* record) {
    const Transform transform = {
        static_cast<uint8_t>(is_canonical(format) ? tail.flags & Transform::kAll : 0)};
    std::array<float, kPolicySize> policy;
    policy.fill(-1);
    for (const datagen::Verdict::Choice& choice : verdict.policy) {
        policy[policy_index(choice.move, mover, transform)] = choice.chance;
    }
    if (!verdict.policy.empty()) {
        tail.best_index = policy_index(verdict.policy.front().move, mover, transform);
    }
    tail.root_q = tail.best_q = tail.played_q = verdict.value;
    tail.root_d = tail.best_d = tail.played_d = verdict.draw;
    tail.root_m = tail.best_m = tail.played_m = verdict.plies_left.value_or(tail.plies_left);
    if (!keeps_result) {
        tail.result_q = tail.best_q;
        tail.result_d = tail.best_d;
        tail.plies_left = tail.best_m;
    }
    // These were of a search.
    tail.orig_q = tail.orig_d = tail.orig_m = kUnknown;
    tail.policy_kld = tail.short_term_q = 0;
    tail.visits = 1;
    store_little(record + kWrittenLayout.policy_offset(), policy);
    store_little(record + kWrittenLayout.tail_offset(), tail);
}

// As V6 has it.
RecordTail upgraded_tail(PackedRecord record) {
    RecordTail tail = record.tail();
    tail.old_result = 0;
    tail.played_index = static_cast<uint16_t>(chosen_move_index(record));
    if (record.layout().version < 5) {
        tail.plies_left = kUnknown;
    }
    return tail;
}

void count_agreement(PackedRecord record, uint16_t best_index, datagen::LabelCounts& counts) {
    const SparsePolicy policy = record.policy();
    const std::span shares(policy.shares.data(), policy.size);
    if (const auto likeliest = std::ranges::max_element(shares);
        likeliest != shares.end() && *likeliest > 0) {
        ++counts.compared;
        counts.agreed += policy.moves[likeliest - shares.begin()] == best_index ? 1 : 0;
    }
}

class TaughtRecordWriter final : public datagen::RecordWriter {
public:
    TaughtRecordWriter(const std::string& path, const std::string& format, const Options& options)
        : path_(path),
          format_name_(format),
          input_format_(input_format_for(options.text("net").value_or(std::string(kNetName)))),
          keeps_results_(options.is_on("keep-results")),
          sink_(create_game_sink(path, format)) {}

    uint64_t fingerprint() const override {
        return random_key(checksum(format_name_), number_of(input_format_), keeps_results_);
    }

    void spool(const datagen::TaughtGame& game, std::vector<std::byte>& bytes) const override {
        if (game.entries.empty()) {
            return;
        }
        std::vector<std::byte> records(game.entries.size() * kWrittenLayout.bytes());
        chess::Game history = game.opening;
        for (size_t index = 0; index < game.entries.size(); ++index) {
            datagen::follow_game(game.entries, index, history);
            write_record(game, index, History(history), &records[index * kWrittenLayout.bytes()]);
        }
        PackedGame packed = {.name = fmt::format("training.{}.gz", game.number)};
        const std::string source = fmt::format("{}({})", path_, packed.name);
        packed.pack(Chunk(records, source), source);
        spool_game(packed, *sink_, bytes);
    }

    void write_spooled(const std::string& spool_path, Log& log) override {
        write_spooled_games(spool_path, *sink_, log);
    }

private:
    static InputFormat input_format_for(const std::string& net) {
        return input_format_numbered(parse_shape(net).input_format).value_or(InputFormat::classical);
    }

    void write_record(const datagen::TaughtGame& game, size_t index, const History& history,
                      std::byte* record) const {
        const data::Entry& entry = game.entries[index];
        const chess::Color mover = entry.position.side_to_move();
        write_played_record(history, entry.move, input_format_, match::result_with(mover, entry.result),
                            game.entries.back().ply - entry.ply + 1, record);
        RecordTail tail = RecordTail::load(record + kWrittenLayout.tail_offset(), kWrittenLayout);
        const bool has_result = entry.labels != data::LabelSet::score_only;
        if (!has_result || game.entries.size() == 1) {
            tail.plies_left = kUnknown;
        }
        write_verdict(game.verdicts[index], mover, input_format_, tail, keeps_results_ && has_result, record);
    }

    std::string path_;
    std::string format_name_;
    InputFormat input_format_;
    bool keeps_results_;
    std::unique_ptr<GameSink> sink_;
};

}  // namespace

std::unique_ptr<datagen::RecordWriter> create_record_writer(const std::string& path,
                                                            const std::string& format,
                                                            const Options& options) {
    return std::make_unique<TaughtRecordWriter>(path, format, options);
}

void relabel_chunk(InputChunk& chunk, std::span<const chess::Position> positions,
                   std::span<const datagen::Verdict> verdicts, bool keeps_results,
                   datagen::LabelCounts& counts) {
    std::vector<std::byte> records(chunk.positions() * kWrittenLayout.bytes());
    for (size_t index = 0; index < chunk.positions(); ++index) {
        const PackedRecord old = chunk.game.records[index];
        std::byte* record = &records[index * kWrittenLayout.bytes()];
        std::array<uint64_t, kHistoryPlanes> planes;
        old.history(planes);
        write_record_planes(planes, old.format(), record);
        write_verdict(verdicts[index], positions[index].side_to_move(), old.format(), upgraded_tail(old),
                      keeps_results, record);
        count_agreement(
            old, RecordTail::load(record + kWrittenLayout.tail_offset(), kWrittenLayout).best_index, counts);
    }
    counts.scored += chunk.positions();
    chunk.game.pack(Chunk(records, chunk.source), chunk.source);
}

}  // namespace plyline::leela

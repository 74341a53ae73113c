#include "leela/teacher/net_teacher.h"

#include <algorithm>

#include "core/error.h"
#include "core/random.h"
#include "core/signals.h"
#include "leela/data/convert/entries.h"
#include "leela/data/rescore/rescorer.h"
#include "leela/engine/reading.h"
#include "leela/engine/weights_file.h"
#include "leela/teacher/taught_records.h"

namespace plyline::leela {
namespace {

// What a pass of the net costs beside its positions is then small.
constexpr size_t kPositionsPerThread = 16;

InputPlanes stored_planes(PackedRecord record) {
    InputPlanes planes = {.scalars = record.tail().scalars(record.format()),
                          .transform = transform_of(record)};
    record.history(std::span(planes.bits).first<kHistoryPlanes>());
    write_scalar_planes(planes.scalars, planes.bits);
    return planes;
}

datagen::Verdict verdict_of(const Reading& reading) {
    datagen::Verdict verdict = {
        .value = reading.value, .draw = reading.wdl[1], .plies_left = reading.plies_left};
    for (const MoveChance& one : reading.moves) {
        verdict.policy.push_back({one.move, static_cast<float>(one.chance)});
    }
    return verdict;
}

class NetTeacher final : public datagen::PolicyTeacher {
public:
    NetTeacher(const FloatNet& net, const search::NetOptions& options)
        : shape_(net.shape),
          format_(net.input_format()),
          fill_(parse_history_fill(options.history_fill).value_or(HistoryFill::fen_only)),
          inference_(make_inference(net, options)),
          batch_size_(std::max(inference_->best_batch_size(), kPositionsPerThread * options.threads)) {}

    size_t batch_size() const override { return batch_size_; }

    std::vector<datagen::Verdict> judge(std::span<const chess::Game> games) const override {
        std::vector<InputPlanes> inputs;
        std::vector<chess::Position> positions;
        for (const chess::Game& game : games) {
            inputs.push_back(History(game).planes(format_, fill_));
            positions.push_back(game.position());
        }
        return judge_planes(inputs, positions);
    }

    std::unique_ptr<datagen::RecordWriter> create_writer(const std::string& path, const std::string& format,
                                                         const Options& options) const override {
        return create_record_writer(path, format, options);
    }

    datagen::LabelReport relabel(const datagen::LabelRequest& request, uint64_t fingerprint,
                                 const Options& options, Log& log) const override {
        const bool keeps_results = options.is_on("keep-results");
        const auto label = [&](std::span<InputChunk> chunks, datagen::LabelCounts& counts) {
            relabel_chunks(chunks, keeps_results, counts);
        };
        return rescore_chunks(request, {label, random_key(fingerprint, keeps_results), keeps_results},
                              options, log);
    }

private:
    std::vector<datagen::Verdict> judge_planes(std::span<const InputPlanes> inputs,
                                               std::span<const chess::Position> positions) const {
        std::vector<datagen::Verdict> verdicts;
        std::vector<Evaluation> evaluations;
        for (size_t first = 0; first < inputs.size(); first += batch_size_) {
            throw_if_stopped();
            evaluations.resize(std::min(batch_size_, inputs.size() - first));
            inference_->evaluate(inputs.subspan(first, evaluations.size()), evaluations);
            for (const Evaluation& evaluation : evaluations) {
                const size_t index = verdicts.size();
                verdicts.push_back(
                    verdict_of(reading_of(evaluation, shape_, positions[index], inputs[index].transform)));
            }
        }
        return verdicts;
    }

    void relabel_chunks(std::span<InputChunk> chunks, bool keeps_results,
                        datagen::LabelCounts& counts) const {
        std::vector<InputPlanes> inputs;
        std::vector<chess::Position> positions;
        for (const InputChunk& chunk : chunks) {
            if (const InputFormat format = chunk.game.records.front().format(); format != format_) {
                throw Error("{}: its planes have input format {}, and the teacher takes input format {}",
                            chunk.source, number_of(format), number_of(format_));
            }
            std::ranges::transform(chunk.game.records, std::back_inserter(inputs), stored_planes);
            std::ranges::copy(positions_of(chunk), std::back_inserter(positions));
        }
        const std::vector<datagen::Verdict> verdicts = judge_planes(inputs, positions);
        size_t first = 0;
        for (InputChunk& chunk : chunks) {
            const size_t count = chunk.positions();
            relabel_chunk(chunk, std::span(positions).subspan(first, count),
                          std::span(verdicts).subspan(first, count), keeps_results, counts);
            first += count;
        }
    }

    Shape shape_;
    InputFormat format_;
    HistoryFill fill_;
    std::shared_ptr<Inference> inference_;
    size_t batch_size_;
};

}  // namespace

std::unique_ptr<datagen::PolicyTeacher> load_policy_teacher(train::NetFile& file,
                                                            const search::NetOptions& options) {
    return std::make_unique<NetTeacher>(read_weights_file(file), options);
}

}  // namespace plyline::leela

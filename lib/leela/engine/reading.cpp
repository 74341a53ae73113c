#include "leela/engine/reading.h"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "chess/fen.h"
#include "chess/move_generation.h"
#include "chess/uci_move.h"
#include "core/error.h"
#include "search/puct.h"

namespace plyline::leela {
namespace {

// Whole policies are large, so only this many are held at a time.
constexpr size_t kQuestionsAtOnce = 1024;

InputPlanes planes_for(const search::Question& question, const Shape& shape, HistoryFill fill) {
    History history = History::from_fen(question.fen);
    for (const chess::Move move : question.game.moves()) {
        history.play(move);
    }
    return history.planes(*input_format_numbered(shape.input_format), fill);
}

}  // namespace

Reading reading_of(const Evaluation& evaluation, const Shape& shape, const chess::Position& position,
                   Transform transform) {
    Reading reading = {.wdl = evaluation.wdl, .value = evaluation.value()};
    if (shape.has_moves_left()) {
        reading.plies_left = evaluation.plies_left;
    }
    bool is_finite = std::isfinite(reading.value + evaluation.plies_left);
    for (const chess::Move move : legal_moves(position)) {
        const uint16_t index = policy_index(move, position.side_to_move(), transform);
        reading.moves.push_back({move, index, evaluation.logits[index]});
        is_finite = is_finite && std::isfinite(evaluation.logits[index]);
    }
    if (!is_finite) {
        throw Error("the net's weights are so large that it overflows in {}", to_fen(position));
    }
    std::ranges::sort(reading.moves, {},
                      [](const MoveChance& one) { return std::pair(-one.logit, one.index); });
    double total = 0;
    for (MoveChance& one : reading.moves) {
        one.chance = std::exp(double{one.logit} - reading.moves.front().logit);
        total += one.chance;
    }
    for (MoveChance& one : reading.moves) {
        one.chance /= total;
    }
    return reading;
}

std::vector<Reading> read_positions(Inference& inference, const Shape& shape,
                                    std::span<const search::Question> questions,
                                    const search::NetOptions& options) {
    const HistoryFill fill = parse_history_fill(options.history_fill).value();
    std::vector<Reading> readings;
    while (!questions.empty()) {
        std::vector<InputPlanes> inputs;
        for (const search::Question& question :
             questions.first(std::min(kQuestionsAtOnce, questions.size()))) {
            inputs.push_back(planes_for(question, shape, fill));
        }
        std::vector<Evaluation> evaluations(inputs.size());
        inference.evaluate(inputs, evaluations);
        for (size_t index = 0; index < inputs.size(); ++index) {
            readings.push_back(reading_of(evaluations[index], shape, questions[index].game.position(),
                                          inputs[index].transform));
        }
        questions = questions.subspan(inputs.size());
    }
    return readings;
}

std::vector<Reading> read_positions(const FloatNet& net, std::span<const search::Question> questions) {
    return read_positions(*make_inference(net, {}), net.shape, questions, {});
}

search::Answer answer_of(const Reading& reading, const search::Question& question) {
    std::vector<std::string> words;
    std::vector<std::string> objects;
    for (const MoveChance& one : reading.moves) {
        const std::string name = chess::to_uci(one.move, question.game.start().needs_chess960());
        words.push_back(fmt::format("{}:{:.4f}", name, one.chance));
        objects.push_back(fmt::format(R"({{"move":"{}","index":{},"logit":{},"probability":{}}})", name,
                                      one.index, one.logit, static_cast<float>(one.chance)));
    }
    if (words.empty()) {
        words.emplace_back("-");
    }
    const std::optional<float>& plies = reading.plies_left;
    return {fmt::format("{:.4f}\t{:.4f}\t{}\t{}", reading.value, fmt::join(reading.wdl, " "),
                        plies ? fmt::format("{:.2f}", *plies) : "-", fmt::join(words, " ")),
            {{"value", fmt::to_string(reading.value)},
             {"centipawns", fmt::to_string(search::centipawns_of_value(reading.value))},
             {"wdl", fmt::format("[{}]", fmt::join(reading.wdl, ","))},
             {"moves_left", plies ? fmt::to_string(*plies) : "null"},
             {"policy", fmt::format("[{}]", fmt::join(objects, ","))}}};
}

}  // namespace plyline::leela

#include "leela_engine/sample_nets.h"

#include <algorithm>

#include <gtest/gtest.h>

#include "core/random.h"

namespace plyline::leela {

std::vector<std::string> sample_shapes() {
    const std::string heads = ",value-channels=3,value-hidden=7,moves-left-channels=2,moves-left-hidden=33";
    return {"leela:filters=8,blocks=2,se-ratio=4" + heads,
            "leela:filters=35,blocks=1,se-channels=3,se-bias=1,second-norm=1" + heads,
            "leela:filters=4,blocks=2,se-ratio=0,input-format=2" + heads,
            "leela:filters=4,blocks=1,norm=0,se-bias=1,input-format=3" + heads,
            "leela:filters=4,blocks=1,input-format=133" + heads + ",moves-left=0"};
}

FloatNet random_net(const std::string& net) {
    const std::vector<Parameter> parameters = parameters_of(parse_shape(net));
    Random random(1);
    const auto read = [&](const train::TensorInfo& tensor, std::span<float> values) {
        const Parameter& parameter = *std::ranges::find(parameters, tensor, &Parameter::tensor);
        initial_values(parameter, 1, values);
        if (parameter.role != parameter.layer.weight_role()) {
            for (float& value : values) {
                value += static_cast<float>(0.6 * random.uniform() - 0.2);
            }
        }
        if (tensor.name == "moves_left.output.bias") {
            values.front() = 5;  // So that the last ReLU hides nothing.
        }
    };
    return float_net_of({.net = net, .read = read});
}

std::vector<search::Question> sample_questions() {
    std::vector<search::Question> questions;
    for (const char* line :
         {"startpos moves g1f3 g8f6 f3g1 f6g8 g1f3",
          "r3k2r/pppq1ppp/2npbn2/2b1p3/2B1P3/2NPBN2/PPPQ1PPP/R3K2R b Kq - 7 12",
          "4k3/7P/8/8/8/8/1p4p1/R1N1K2R b - - 0 50", "8/2k5/8/3n4/8/5R2/1K6/8 w - - 97 120"}) {
        questions.push_back(search::parse_question(line));
    }
    return questions;
}

void expect_same_answers(const FloatNet& net, const FloatNet& other, const Tolerances& within) {
    const std::vector<Reading> readings = read_positions(net, sample_questions());
    const std::vector<Reading> others = read_positions(other, sample_questions());
    for (size_t index = 0; index < readings.size(); ++index) {
        const Reading& reading = readings[index];
        EXPECT_NEAR(reading.value, others[index].value, within.value);
        EXPECT_NEAR(reading.wdl[1], others[index].wdl[1], within.value);
        EXPECT_NEAR(reading.plies_left.value_or(-1), others[index].plies_left.value_or(-1), within.plies);
        for (const MoveChance& one : reading.moves) {
            const auto same = std::ranges::find(others[index].moves, one.index, &MoveChance::index);
            ASSERT_NEAR(one.logit, same->logit, within.logit) << "position " << index;
        }
    }
}

}  // namespace plyline::leela

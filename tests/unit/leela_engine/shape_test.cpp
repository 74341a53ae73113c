#include "leela/shape.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <gtest/gtest.h>

#include "leela/parameters.h"
#include "support/test_files.h"

namespace plyline::leela {
namespace {

TEST(LeelaShape, HasOneSpellingHoweverItIsTyped) {
    EXPECT_EQ(parse_shape("leela").name(), "leela:filters=128,blocks=10,se-ratio=8");
    EXPECT_EQ(parse_shape(" Leela: Input_Format=132, blocks=9, se-channels=16, filters=64, blocks=6").name(),
              "leela:filters=64,blocks=6,se-ratio=4,input-format=132");
    EXPECT_EQ(parse_shape("leela:se-ratio=0,moves-left=no").name(),
              "leela:filters=128,blocks=10,se-ratio=0,moves-left=0");
}

TEST(LeelaShape, ATransformersSpellingGivesTheSameShapeBack) {
    EXPECT_EQ(parse_shape("leela:heads=8,body=attention").name(), "leela:body=attention,layers=10,width=256");
    for (const char* net :
         {"leela:shape=t1", "leela:shape=bt3,smolgen=0,embedding=map,gates=0,moves-left=0",
          "leela:shape=t3,policy-qk=64/32/32,policy-own-embedding=1,value-bins=4,input-format=3",
          "leela:filters=64,activation=mish,policy=attention,policy-layers=2,policy-layer-heads=4"}) {
        EXPECT_EQ(parse_shape(parse_shape(net).name()), parse_shape(net)) << net;
    }
}

// The published figures do not say which heads they count.
TEST(LeelaShape, Bt3AndBt4HaveAboutThePublishedNumberOfWeights) {
    for (const auto& [net, millions] : {std::pair("leela:shape=bt3", 105.5), {"leela:shape=bt4", 191.3}}) {
        size_t weights = 0;
        for (const Parameter& parameter : parameters_of(parse_shape(net))) {
            weights += parameter.tensor.size();
        }
        EXPECT_NEAR(static_cast<double>(weights) / 1e6, millions, millions / 100) << net;
    }
}

// With 2 layers, DeepNorm's beta is 16^(-1/4).
TEST(LeelaShape, ATransformerStartsAndDecaysAsInLczeroTraining) {
    const std::vector<Parameter> parameters =
        parameters_of(parse_shape("leela:body=attention,layers=2,width=128,ffn=384"));
    for (const auto& [name, mean_square, decays] : {std::tuple("encoders.1.query.weight", 1.0 / 128, false),
                                                    {"encoders.1.value.weight", 0.5 / 128, false},
                                                    {"embedding.ffn.hidden.weight", 0.5 / 256, false},
                                                    {"embedding.multiplying_gate.weight", 1, false},
                                                    {"policy.vanilla.key.weight", 1.0 / 128, true},
                                                    {"policy.vanilla.key.bias", 0, false}}) {
        const Parameter& parameter =
            *std::ranges::find(parameters, name, [](const Parameter& one) { return one.tensor.name; });
        std::vector<float> values(parameter.tensor.size());
        initial_values(parameter, 1, values);
        const double squares = std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
        EXPECT_NEAR(squares / static_cast<double>(values.size()), mean_square, 0.04 * mean_square) << name;
        EXPECT_LE(std::ranges::max(values), 2.3 * std::sqrt(mean_square)) << name;
        EXPECT_EQ(parameter.weight_decay != 0, decays) << name;
    }
}

TEST(LeelaShape, AWrongOptionIsNamedWithWhatWouldBeRight) {
    for (const auto& [net, message] :
         {std::pair("leela:filters=0", "net leela: filters must be between 1 and 1024, not '0'"),
          {"leela:filters=64,se-ratio=65", "se-ratio must be between 0 and 64, not '65'"},
          {"leela:se-ratio=4,se-channels=8", "se-channels cannot go with se-ratio"},
          {"leela:norm=0,second-norm=1", "second-norm=1 contradicts norm=0"},
          {"leela:input-format=6", "must be one of 1, 2, 3, 4, 5, 132, 133, not '6'"},
          {"leela:filter=64", "did you mean filters?"},
          {"leela:64x6", "expected 'option=value' but found '64x6'"},
          {"leela:body=attention,width=100", "heads must divide the width, 100"},
          {"leela:body=attention,filters=64", "unknown shape option 'filters'"},
          {"leela:body=attention,policy-heads=vanilla/sotf",
           "must be among vanilla, optimistic, soft, opponent"},
          {"leela:body=attention,value-heads=winner/st/q", "keep the order winner/q/st"},
          {"leela:body=attention,value-heads=winner/q,value-bins=1/2/3", "one for each of 2 heads"},
          {"leela:shape=bt5", "must be one of t1-256, t1, t3, bt3, bt4"},
          {"sf18", "not a Leela net"}}) {
        EXPECT_TRUE(fails_with([typed = net] { parse_shape(typed); }, message));
    }
}

}  // namespace
}  // namespace plyline::leela

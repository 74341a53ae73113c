#include "leela/engine/weights_file.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>
#include <google/protobuf/wire_format_lite.h>
#include <gtest/gtest.h>

#include "leela/engine/stored_tensor.h"
#include "leela_engine/sample_nets.h"
#include "support/test_files.h"

// Field numbers are written out here, from lc0's net.proto, so that a slip in lc0_net.proto shows.
namespace plyline::leela {
namespace {

using namespace std::string_view_literals;

constexpr Tolerances kAfterRounding = {.logit = 1e-3, .value = 1e-4, .plies = 1e-3};

FloatNet first_sample() {
    return random_net(sample_shapes().front());
}

// The bytes of the first field of each number in turn.
std::string field_at(std::string message, std::initializer_list<uint32_t> numbers) {
    using Wire = google::protobuf::internal::WireFormatLite;
    for (const uint32_t number : numbers) {
        google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(message.data()),
                                                     static_cast<int>(message.size()));
        uint32_t tag = input.ReadTag();
        while (tag >> 3 != number && Wire::SkipField(&input, tag)) {
            tag = input.ReadTag();
        }
        std::string inner;
        EXPECT_TRUE(Wire::ReadBytes(&input, &inner)) << number;
        message = inner;
    }
    return message;
}

std::vector<float> tensor_at(const std::string& message, std::initializer_list<uint32_t> numbers) {
    lc0::Tensor tensor;
    EXPECT_TRUE(tensor.ParseFromString(field_at(message, numbers)));
    return decode_tensor(tensor);
}

// A later value of a field takes the place of an earlier one. This one is in field 2 of field 4.
std::string with_format_code(const std::string& message, int field, char code) {
    return message + std::string{0x22, 4, 0x12, 2, static_cast<char>(field << 3), code};
}

// From -1 to 2.
std::vector<float> tensor_from(char encoding, std::string_view bytes) {
    return tensor_at(fmt::format("{}{:c}{}{:c}{}", "\x0D\0\0\x80\xBF\x15\0\0\0\x40\x1A"sv, bytes.size(),
                                 bytes, 0x20, encoding),
                     {});
}

TEST(LeelaWeightsFile, EveryKindOfShapeComesBackWithItsAnswers) {
    for (const std::string& shape : sample_shapes()) {
        SCOPED_TRACE(shape);
        FloatNet net = random_net(shape);
        net.description = "a net";
        const FloatNet back = decode_weights(encode_weights(net));
        EXPECT_EQ(back.shape.name(), net.shape.name());
        EXPECT_EQ(back.description, "a net");
        expect_same_answers(net, back, kAfterRounding);
    }
}

TEST(LeelaWeightsFile, HasTheCodesAndZeroBiasesThatLc0Needs) {
    const std::string message = encode_weights(first_sample());
    EXPECT_TRUE(message.starts_with("\x0D\xC0\x01\x00\x00"sv));
    EXPECT_EQ(field_at(message, {3}), "\x08\x00\x10\x19\x18\x00"sv);
    EXPECT_TRUE(field_at(message, {4}).starts_with("\x08\x01"));
    EXPECT_EQ(field_at(message, {4, 2}), "\x08\x01\x10\x02\x18\x04\x20\x02\x28\x02\x30\x01"sv);
    EXPECT_EQ(tensor_at(message, {10, 2, 2, 2}), std::vector<float>(8));
    EXPECT_EQ(tensor_at(message, {10, 2, 3, 2}), std::vector<float>(2));
    EXPECT_EQ(tensor_at(message, {10, 2, 3, 4}), std::vector<float>(16));
}

TEST(LeelaWeightsFile, Rule50WeightsAreDividedBy99OnlyWhereLc0FeedsTheCountItself) {
    for (const auto& [format, divisor] : {std::pair(1, 99.0), std::pair(3, 99.0), std::pair(4, 1.0)}) {
        FloatNet net = random_net(fmt::format("{},input-format={}", sample_shapes().front(), format));
        const size_t place = (112 + 109) * 9 + 4;
        net.layers["stem"].weights[place] = 0.25;
        const std::string message = encode_weights(net);
        EXPECT_NEAR(tensor_at(message, {10, 1, 1})[place], 0.25 / divisor, 1e-4);
    }
}

TEST(LeelaWeightsFile, TheRule50KernelsSumStraysByHalfAStepAtMostOnEverySquare) {
    FloatNet net = first_sample();
    const std::vector<float> exact = net.layers["stem"].weights;
    const std::string message = encode_weights(net);
    const std::vector<float> stored = tensor_at(message, {10, 1, 1});
    const double step = (std::ranges::max(stored) - std::ranges::min(stored)) / 65535;
    for (size_t output = 0; output < net.shape.filters; ++output) {
        for (int square = 0; square < 64; ++square) {
            double error = 0;
            for (int tap = 0; tap < 9; ++tap) {
                const int rank = square / 8 + tap / 3 - 1;
                const int file = square % 8 + tap % 3 - 1;
                const size_t place = (output * 112 + 109) * 9 + tap;
                error +=
                    rank >= 0 && rank < 8 && file >= 0 && file < 8 ? stored[place] - exact[place] / 99 : 0;
            }
            ASSERT_LT(std::abs(error), 0.53 * step) << "output " << output << ", square " << square;
        }
    }
}

TEST(LeelaWeightsFile, ASmallVarianceBesideALargeOneKeepsItsGain) {
    FloatNet net = first_sample();
    LayerValues& stem = net.layers["stem"];
    stem.variances[0] = 300;
    stem.variances[1] = 0.001F;
    stem.variances[2] = 0.003F;
    EXPECT_NEAR(decode_weights(encode_weights(net)).layers["stem"].gain(2) / stem.gain(2), 1, 1e-4);
}

TEST(LeelaWeightsFile, TensorsAreReadInAllFourEncodings) {
    using Values = std::vector<float>;
    EXPECT_EQ(tensor_from(1, "\x00\x00\xFF\xFF"sv), (Values{-1, 2}));
    EXPECT_NEAR(tensor_from(1, "\x55\x55"sv).at(0), 0, 1e-7);
    EXPECT_EQ(tensor_from(2, "\x00\x3C\x00\xC1\x01\x00"sv), (Values{1, -2.5, 0x1p-24F}));
    EXPECT_EQ(tensor_from(3, "\x80\x3F\x20\xC0"sv), (Values{1, -2.5}));
    EXPECT_EQ(tensor_from(4, "\x00\x00\x20\xC0"sv), (Values{-2.5}));
    EXPECT_TRUE(fails_with([] { tensor_from(2, "\x00\x7C"sv); }, "infinite"));
    EXPECT_TRUE(fails_with([] { tensor_from(4, "\x00\x00"sv); }, "has 2 bytes"));
    EXPECT_TRUE(fails_with([] { tensor_from(5, "\x00\x00"sv); }, "unknown encoding 5"));
}

TEST(LeelaWeightsFile, OtherKindsOfNetAreRefusedByName) {
    const std::string message = encode_weights(first_sample());
    const auto refuses = [&](int field, char code, std::string_view cause) {
        return fails_with([&] { decode_weights(with_format_code(message, field, code)); }, cause);
    };
    EXPECT_TRUE(refuses(3, 5, "ONNX"));
    EXPECT_TRUE(refuses(3, 7, "attention body with a convolutional policy"));
    EXPECT_TRUE(refuses(3, 8, "body of kind 8"));
    EXPECT_TRUE(refuses(4, 1, "dense policy"));
    EXPECT_TRUE(refuses(4, 3, "layer policy.embedding has 0 weights"));
    EXPECT_TRUE(refuses(5, 1, "no WDL head"));
    EXPECT_TRUE(refuses(7, 2, "neither ReLU nor Mish"));
    EXPECT_TRUE(refuses(1, 6, "input format is 6"));
}

TEST(LeelaWeightsFile, AFileCutAnywhereIsRefused) {
    const std::string message = encode_weights(first_sample());
    for (size_t size = 5; size < message.size(); size += size < 64 ? 1 : 997) {
        EXPECT_TRUE(fails_with([&] { decode_weights(message.substr(0, size)); }, "truncated")) << size;
    }
}

TEST(LeelaWeightsFile, EndlessEmptyBlocksAreRefusedBeforeTheyFillTheMemory) {
    for (const int count : {1001, 5'000'000}) {
        std::string message = encode_weights(first_sample());
        for (int block = 0; block < count; ++block) {
            message += "\x52\x02\x12\x00"sv;
        }
        EXPECT_TRUE(fails_with([&] { decode_weights(message); }, "more than 1000 blocks"));
    }
}

TEST(LeelaWeightsFile, ALayerOfTheWrongSizeIsNamed) {
    FloatNet net = first_sample();
    net.layers["blocks.1.second"].weights.pop_back();
    EXPECT_TRUE(
        fails_with([&] { decode_weights(encode_weights(net)); }, "layer blocks.1.second has 575 weights"));
    const std::string headless = with_format_code(encode_weights(random_net(sample_shapes().back())), 6, 1);
    EXPECT_TRUE(fails_with([&] { decode_weights(headless); }, "layer moves_left.convolution has 0 weights"));
}

TEST(LeelaFloatNet, KernelsBeyondTheirLimitsAreShrunkWithoutChangingTheAnswers) {
    for (const std::string& shape : {sample_shapes()[0], sample_shapes()[1]}) {
        FloatNet net = random_net(shape);
        for (const char* name : {"stem", "blocks.0.second"}) {
            std::ranges::for_each(net.layers[name].weights, [](float& weight) { weight *= 4; });
        }
        FloatNet fitted = net;
        fit_norm_limits(fitted);
        expect_same_answers(net, fitted, {.logit = 1e-4, .value = 1e-5, .plies = 1e-4});
        const Layers layers = layers_of(net.shape);
        for (const Layer& layer : {layers.stem, layers.blocks[0].second}) {
            const std::vector<float>& kernel = fitted[layer].weights;
            const double norm =
                std::sqrt(std::inner_product(kernel.begin(), kernel.end(), kernel.begin(), 0.0));
            EXPECT_NEAR(norm, layer.norm_limit, 1e-4);
        }
    }
}

}  // namespace
}  // namespace plyline::leela

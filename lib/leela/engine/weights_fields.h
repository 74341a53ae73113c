// The field numbers and codes of lc0's weights file, one namespace for each message.
#pragma once

#include <cstdint>

namespace plyline::leela::fields {

namespace net {
inline constexpr uint32_t kMagic = 1;
inline constexpr uint32_t kLicence = 2;
inline constexpr uint32_t kLeastVersion = 3;
inline constexpr uint32_t kFormat = 4;
inline constexpr uint32_t kWeights = 10;
inline constexpr uint32_t kOnnxModel = 11;

inline constexpr uint32_t kMagicNumber = 0x1C0;
}  // namespace net

namespace version {
inline constexpr uint32_t kMajor = 1;
inline constexpr uint32_t kMinor = 2;
inline constexpr uint32_t kPatch = 3;
}  // namespace version

namespace format {
inline constexpr uint32_t kEncoding = 1;
inline constexpr uint32_t kNetwork = 2;
}  // namespace format

namespace network {
inline constexpr uint32_t kInput = 1;
inline constexpr uint32_t kOutput = 2;
inline constexpr uint32_t kBody = 3;
inline constexpr uint32_t kPolicy = 4;
inline constexpr uint32_t kResultHead = 5;
inline constexpr uint32_t kMovesLeft = 6;
inline constexpr uint32_t kActivation = 7;

inline constexpr uint64_t kPlainBody = 3;
inline constexpr uint64_t kSeBody = 4;
inline constexpr uint64_t kOnnxBody = 5;
inline constexpr uint64_t kConvolutionPolicy = 2;
inline constexpr uint64_t kAttentionPolicy = 3;
inline constexpr uint64_t kWdl = 2;  // For both kOutput and kResultHead.
}  // namespace network

struct Linear {
    uint32_t weights;
    uint32_t biases;
};

struct Head {
    uint32_t convolution;
    Linear hidden;
    Linear output;
};

namespace weights {
inline constexpr uint32_t kStem = 1;
inline constexpr uint32_t kBlock = 2;
inline constexpr uint32_t kPolicyOutput = 3;
inline constexpr uint32_t kPolicyHidden = 11;
inline constexpr uint32_t kEncoder = 27;
inline constexpr Head kValue = {6, {7, 8}, {9, 10}};
inline constexpr Head kMovesLeft = {12, {13, 14}, {15, 16}};
}  // namespace weights

namespace block {
inline constexpr uint32_t kFirst = 1;
inline constexpr uint32_t kSecond = 2;
inline constexpr uint32_t kSe = 3;
}  // namespace block

namespace se {
inline constexpr Linear kSqueeze = {1, 2};
inline constexpr Linear kExcite = {3, 4};
}  // namespace se

namespace convolution {
inline constexpr Linear kKernel = {1, 2};
inline constexpr uint32_t kMeans = 3;
inline constexpr uint32_t kVariances = 4;  // lc0 calls them bn_stddivs.
inline constexpr uint32_t kScales = 5;
inline constexpr uint32_t kShifts = 6;
}  // namespace convolution

namespace tensor {
inline constexpr uint32_t kLeast = 1;
inline constexpr uint32_t kMost = 2;
inline constexpr uint32_t kValues = 3;
inline constexpr uint32_t kEncoding = 4;

inline constexpr uint64_t kLinear16 = 1;  // Also without any encoding.
inline constexpr uint64_t kFloat16 = 2;
inline constexpr uint64_t kBrainFloat16 = 3;
inline constexpr uint64_t kFloat32 = 4;
}  // namespace tensor

}  // namespace plyline::leela::fields

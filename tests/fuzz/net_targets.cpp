// Nets' shapes, and the files that engines play with.

#include <algorithm>

#include <fmt/ranges.h>

#include "chess/fen.h"
#include "core/bytes.h"
#include "core/checksum.h"
#include "core/error.h"
#include "families/families.h"
#include "families/net_files.h"
#include "fuzz/target.h"
#include "leela/engine/weights_file.h"
#include "nnue/description/difference.h"
#include "nnue/description/statements.h"
#include "nnue/engine/fast_evaluator.h"
#include "nnue/engine/listed_file.h"
#include "nnue/engine/net_formats.h"
#include "nnue/engine/plain_inference.h"
#include "support/test_files.h"

namespace plyline::fuzz {
namespace {

// The smallest net of some formats has a megabyte. In an input, this and three bytes of a count stand for so
// many zeros.
constexpr std::string_view kZerosMark = "\xFF\xFF\xFE\xFE";
constexpr size_t kZerosCountBytes = 3;

std::string with_zeros_spelt_out(std::string_view input) {
    constexpr size_t kLargestFile = size_t{8} << 20;
    std::string file;
    for (size_t at = input.find(kZerosMark);
         at != std::string_view::npos && at + kZerosMark.size() + kZerosCountBytes <= input.size();
         at = input.find(kZerosMark)) {
        size_t count = 0;
        std::memcpy(&count, &input[at + kZerosMark.size()], kZerosCountBytes);
        file += input.substr(0, at);
        file.resize(std::min(file.size() + count, kLargestFile));
        input.remove_prefix(at + kZerosMark.size() + kZerosCountBytes);
    }
    return file.append(input);
}

std::string with_zeros_counted(std::string_view file) {
    const std::string long_run(32, '\0');
    std::string input;
    for (size_t at = file.find(long_run); at != std::string_view::npos; at = file.find(long_run)) {
        // A few stay, for the fuzzer to change.
        const size_t start = at + 4;
        const size_t count = std::min(file.find_first_not_of('\0', at), file.size()) - start;
        input.append(file.substr(0, start)).append(kZerosMark);
        input += as_text(std::as_bytes(std::span(&count, 1)).first(kZerosCountBytes));
        file.remove_prefix(start + count);
    }
    return input.append(file);
}

chess::Position net_test_position() {
    return chess::parse_fen("r3k2r/pp1q1ppp/2n1b3/3pP3/1b6/2N2N2/PP2QPPP/R1B1K2R w KQkq d6 0 12");
}

void read_shape(const std::string& input) {
    const train::NetCatalogue& catalogue = *family_of(input).catalogue;
    const std::string spelling = catalogue.resolve(input, {});
    require(
        succeeds([&] { require(catalogue.resolve(spelling, {}) == spelling, "a shape has one spelling"); }),
        "our own spelling is taken");
    catalogue.encoding(spelling);
    catalogue.recipe(spelling);
}

Seeds bullet_shapes() {
    return {
        "chess768:hidden=2",
        "chess768:hidden=4,activation=pairwise,layers=2/4,layer-activation=dual/crelu,shift=9",
        "chess768:hidden=2,activation=crelu,output-buckets=2,qa=127,qb=32,scale=300,clip=1.5,padding=8",
        "chess768:hidden=1,l0w=i8,l1w=i32/256/input-major,l1b=f32,order=l1b/l0w/l0b/l1w,rounding=truncate",
        fmt::format("chess768:hidden=1,pawn-pairs=1,mirror=e-h,king-buckets=0/{}",
                    fmt::join(std::vector(31, 1), "/"))};
}

Seeds shape_seeds() {
    Seeds seeds = bullet_shapes();
    seeds.insert(seeds.end(),
                 {"sf18:hidden=64,factors=0", "chess768:threats=sf18", "douzero", "tinychess:steps=2",
                  "leela:filters=24,blocks=2,se-channels=5,se-bias=1,second-norm=1,input-format=133",
                  "leela:se-ratio=0,norm=0,value-channels=2,moves-left-hidden=8,moves-left=0",
                  "leela:shape=t3,policy-layers=1,policy-qk=8/16/24,value-bins=0/4/8",
                  "leela:body=attention,layers=2,width=24,heads=3,embedding=map,gates=0,ffn-activation=swish",
                  "leela:activation=mish,policy=attention,policy-width=16"});
    return seeds;
}

void check_integer_net(const std::string& path) {
    train::NetFile file = {path, ByteReader(path), std::nullopt};
    const auto net = std::make_shared<const nnue::IntegerNet>(nnue::read_integer_net(file));
    const chess::Position position = net_test_position();
    nnue::FastEvaluator(net).centipawns(position);
    evaluate_plainly(*net, nnue::ActiveRows(*net->shape.features, position));
}

// A shape on the first line, and then bytes that are repeated to fill its file.
void read_bullet_net(std::string input) {
    constexpr size_t kLargestFile = size_t{64} << 10;
    const std::string shape = take_first_line(input);
    const size_t size = nnue::padded_bytes(nnue::parse_shape(shape));
    while (!input.empty() && input.size() < size && size <= kLargestFile) {
        input += input.substr(0, size - input.size());
    }
    const ScratchFolder folder;
    folder.write("net.bin.shape", fmt::format("version = 1\nnet = {}\n", shape));
    check_integer_net(folder.write("net.bin", input));
}

// A description, and after a form feed the bytes of a file to read by it.
void read_description(const std::string& input) {
    constexpr size_t kMostWeights = size_t{1} << 18;
    const size_t end = std::min(input.find('\f'), input.size());
    const ScratchFolder folder;
    const nnue::Shape shape = nnue::parse_shape(folder.write("net.recipe", input.substr(0, end)));
    require(succeeds([&] {
                require(!nnue::difference(nnue::parse_shape(shape.name), shape),
                        "a spelling says all of a net");
            }),
            "our own spelling is taken");
    if (!shape.needs_shape_file() || nnue::padded_bytes(shape) > kMostWeights) {
        return;
    }
    folder.write("net.bin.shape", fmt::format("version = 1\nnet = {}\n", shape.name));
    const std::string own = nnue::file_bytes(nnue::IntegerNet(shape));
    require(succeeds([&] { nnue::read_listed_file(shape, "own", std::as_bytes(std::span(own))); }) ||
                !nnue::has_fixed_size(shape),
            "our own file is read");
    const std::string start = input.substr(std::min(end + 1, input.size()));
    check_integer_net(folder.write("net.bin", start + own.substr(std::min(start.size(), own.size()))));
}

Seeds description_seeds() {
    Seeds seeds;
    for (const char* net : {"stormphrax-2026-07:hidden=4,l1=4,l2=8", "plentychess-2026-06:hidden=2",
                            "viridithas-2026-08:hidden=2", "halogen-2026-07:hidden=2",
                            "berserk-2025-06:hidden=1", "caissa-2026-08:hidden=1", "sf-dev-2026-10"}) {
        seeds.push_back(nnue::description_text(net).append(
            std::string_view(net).starts_with("berserk") ? "\fweights!" : ""));
    }
    return seeds;
}

Seeds bullet_seeds() {
    Seeds seeds = bullet_shapes();
    for (std::string& seed : seeds) {
        seed += "\nweights!";
    }
    return seeds;
}

void read_stockfish_net(const std::string& input) {
    const ScratchFolder folder;
    check_integer_net(folder.write("net.nnue", with_zeros_spelt_out(input)));
}

Seeds stockfish_seeds() {
    Seeds seeds;
    for (const std::string_view version : {"sf12", "sf15.1", "sf-small", "sf18", "sf-dev-2026-08"}) {
        const nnue::IntegerNet net(nnue::parse_shape(fmt::format("{}:hidden=32", version)));
        seeds.push_back(with_zeros_counted(nnue::file_bytes(net)));
    }
    return seeds;
}

// As --init and net-eval do.
void check_float_net(std::string_view name, const std::string& bytes) {
    const ScratchFolder folder;
    const std::string path = folder.write(name, bytes);
    Log log;
    const train::Weights weights = find_weights({path}, log).weights;
    for (const train::TensorInfo& tensor : weights.tensors) {
        std::vector<float> values(tensor.size());
        weights.read(tensor, values);
    }
    // Any other Leela net would start leela-infer, which is too slow for a fuzzer.
    if (!weights.net.starts_with(leela::kNetName) || leela::parse_shape(weights.net).is_relu_resnet()) {
        load_chess_net(path, std::nullopt, log)->answer(search::Question(net_test_position()), {});
    }
}

Seeds lc0_seeds() {
    Seeds seeds;
    constexpr const char* kWithHeads =
        "body=attention,layers=1,width=2,heads=2,smolgen-channels=1,smolgen-hidden=1,smolgen-generator=1,"
        "moves-left-channels=1,moves-left-hidden=1,policy-heads=vanilla/soft/named-a,value-heads=winner/st";
    for (const std::string_view options :
         {"filters=1,blocks=1,moves-left-channels=1,moves-left-hidden=1",
          "filters=1,blocks=1,se-ratio=0,norm=0,moves-left=0",
          "filters=1,blocks=1,moves-left=0,policy=attention,policy-layers=1",
          "body=attention,layers=1,width=1,embedding=map,smolgen=0,moves-left=0", kWithHeads}) {
        const train::Weights weights = {
            .net = fmt::format("leela:value-channels=1,value-hidden=1,{}", options),
            .read = [](const train::TensorInfo& /*tensor*/, std::span<float> values) {
                std::ranges::fill(values, 0.25F);
            }};
        seeds.push_back(with_zeros_counted(leela::encode_weights(leela::float_net_of(weights))));
    }
    return seeds;
}

void read_tinychess_net(const std::string& input) {
    constexpr size_t kStepsAt = 12;
    constexpr size_t kChecksumAt = 16;
    constexpr size_t kWeightsAt = 24;
    std::string file = with_zeros_spelt_out(input);
    if (const std::span<std::byte> bytes = bytes_of(file); bytes.size() > kWeightsAt) {
        store_little(&bytes[kChecksumAt],
                     checksum(bytes.subspan(kWeightsAt), load_little<uint32_t>(&bytes[kStepsAt])));
    }
    check_float_net("net.tinychess", file);
}

}  // namespace

Targets net_targets() {
    return {{"shape", read_shape, shape_seeds},
            {"bullet-net", read_bullet_net, bullet_seeds},
            {"description", read_description, description_seeds},
            {"stockfish-net", read_stockfish_net, stockfish_seeds},
            {"lc0-net",
             [](const std::string& input) { check_float_net("net.pb.gz", with_zeros_spelt_out(input)); },
             lc0_seeds},
            {"tinychess-net", read_tinychess_net,
             [] { return Seeds{with_zeros_counted(seed_files({"nets/v1.tinychess.gz"})().front())}; }}};
}

}  // namespace plyline::fuzz

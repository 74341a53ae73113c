// The payloads of batches, as each family's learner takes them, and the ring that carries them.

#include <algorithm>
#include <cstring>

#include "chess/fen.h"
#include "chess/move_generation.h"
#include "core/bytes.h"
#include "douzero/frame.h"
#include "douzero/observation.h"
#include "families/families.h"
#include "fuzz/target.h"
#include "leela/tuned/tuned_learner.h"
#include "nnue/tuned/tuned_learner.h"
#include "stream/cursor.h"
#include "stream/ring.h"
#include "support/held_batches.h"
#include "support/test_files.h"
#include "tinychess/experience.h"
#include "tinychess/features.h"

namespace plyline::fuzz {
namespace {

constexpr size_t kFuzzedSamples = 2;
constexpr std::string_view kFuzzedLeela =
    "leela:filters=8,blocks=1,se-ratio=2,value-channels=2,value-hidden=8,moves-left-channels=2,"
    "moves-left-hidden=8";

// A stream hands on only payloads of the right size, so the input is cut or padded to that.
class FittedPayload {
public:
    FittedPayload(const stream::Encoding& encoding, const std::string& input)
        : bytes_(payload_bytes(encoding, kFuzzedSamples)) {
        std::memcpy(bytes_.data(), input.data(), std::min(input.size(), bytes_.size()));
    }

    stream::Batch batch() const { return {.samples = kFuzzedSamples, .payload = bytes_}; }

private:
    std::vector<std::byte> bytes_;
};

std::unique_ptr<train::Learner> make_fuzzed_learner(const std::string& net) {
    std::unique_ptr<train::Learner> learner =
        net == kFuzzedLeela ? leela::make_tuned_learner({net}, {leela::parse_shape(net)})
                            : nnue::make_tuned_learner(nnue::parse_learner_settings({net}, Options()));
    learner->initialise(1);
    learner->restart_optimiser();
    return learner;
}

Target learner_target(const std::string& name, const std::string& net, const std::string& data) {
    const auto learner = std::make_shared<std::unique_ptr<train::Learner>>();
    const auto read = [=](const std::string& input) {
        if (!*learner) {
            *learner = make_fuzzed_learner(net);
        }
        (*learner)->gradient(FittedPayload(family_of(net).catalogue->encoding(net), input).batch(), {});
    };
    const auto seeds = [=] {
        const stream::StreamRequest request = {
            .net = net, .files = {own_data(data)}, .batch_size = kFuzzedSamples};
        Seeds payloads;
        for (const auto& part :
             held_batches(family_of(net).encoder->read_validation_set(request, 4 * kFuzzedSamples, {}))
                 .batches) {
            payloads.emplace_back(as_text(part.payload));
        }
        return payloads;
    };
    return {name, read, seeds};
}

void read_douzero_batch(const std::string& input) {
    const FittedPayload payload(douzero::frame_encoding(), input);
    const stream::Batch batch = payload.batch();
    for (const douzero::Frame& frame : douzero::checked_frames(batch)) {
        kernels::OnesMatrix ones;
        douzero::add_state(frame.view, ones);
        douzero::add_move(frame.view.seat, frame.move, ones);
        ones.end_row();
        for (size_t round = 0; round < douzero::kRounds; ++round) {
            douzero::add_round(frame.view, round, ones);
            ones.end_row();
        }
        for (size_t row = 0; row < ones.view().rows(); ++row) {
            const size_t width = row == 0 ? douzero::input_count(frame.view.seat) : douzero::kRoundInputs;
            for (const uint16_t column : ones.view().row(row)) {
                require(column < width, "a frame sets only inputs that the net has");
            }
        }
    }
}

Seeds douzero_batch_seeds() {
    Random random(1);
    doudizhu::Game game(doudizhu::random_deal(random));
    std::array<douzero::Frame, kFuzzedSamples> frames;
    for (douzero::Frame& frame : frames) {
        frame = {.view = game.view(), .target = 1};
        game.play({});
    }
    return {std::string(as_text(douzero::batch_of(frames).payload))};
}

void read_tinychess_batch(const std::string& input) {
    std::vector<tinychess::Experience> samples;
    read_experience(FittedPayload(tinychess::batch_encoding(), input).batch(), samples);
    for (const tinychess::Experience& sample : samples) {
        std::vector<uint16_t> rows;
        tinychess::add_board_features(sample.position, rows);
        require(std::ranges::max(rows) < tinychess::kBoardRows, "a board has only rows that the net has");
        const chess::MoveList legal = chess::legal_moves(sample.position);
        std::vector<tinychess::MoveFeatures> moves;
        tinychess::add_move_features(sample.position, sample.previous, {legal.begin(), legal.end()}, moves);
        for (const tinychess::MoveFeatures& move : moves) {
            require(std::ranges::max(move) < tinychess::kMoveRows, "a move has only rows that the net has");
        }
    }
}

Seeds tinychess_batch_seeds() {
    const chess::Position position =
        chess::parse_fen("r3k2r/1P3ppp/2n5/3pP3/1b6/2N2N2/P4PPP/R2QK2R w KQkq d6 0 1");
    const std::vector<tinychess::Experience> samples(
        kFuzzedSamples, {.position = position, .move = *chess::legal_moves(position).begin()});
    std::string payload(payload_bytes(tinychess::batch_encoding(), kFuzzedSamples), '\0');
    write_experience(samples, bytes_of(payload));
    return {payload};
}

// The input is what a producer has left at the start of the ring's memory.
void read_ring(const std::string& input) {
    constexpr size_t kSlotBytes = 2 * stream::kLabelBytes;
    const size_t size = stream::Ring::total_bytes(kSlotBytes);
    const Descriptor memory = stream::create_shared_memory(size);
    const stream::Mapping producers(memory, size);
    std::memcpy(producers.bytes().data(), input.data(), std::min(input.size(), size));
    stream::RingReader ring(stream::Ring(memory, kSlotBytes), "ring");
    stream::Cursor last;
    while (const std::optional<std::span<const std::byte>> slot = ring.take()) {
        const stream::Cursor next = stream::view_batch(*slot, 1).end;
        succeeds([&] { check_follows(last, next, "ring"); });
        last = next;
        ring.release();
    }
    ring.has_ended();
}

}  // namespace

Targets batch_targets() {
    return {learner_target("nnue-batch", "sf15.1:hidden=32", "games.binpack"),
            learner_target("threats-batch", "sf-dev-2026-08:hidden=32", "games.binpack"),
            learner_target("leela-batch", std::string(kFuzzedLeela), "leela/games-v1.chunkpack"),
            {"douzero-batch", read_douzero_batch, douzero_batch_seeds},
            {"tinychess-batch", read_tinychess_batch, tinychess_batch_seeds},
            {"ring", read_ring, seed_texts({std::string("\3\0\0\0\1\0\0\0", 8)})}};
}

}  // namespace plyline::fuzz

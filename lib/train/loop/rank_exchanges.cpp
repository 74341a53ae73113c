#include "train/loop/rank_exchanges.h"

#include <algorithm>
#include <csignal>

#include <nlohmann/json.hpp>

#include "core/checksum.h"
#include "core/error.h"
#include "core/signals.h"
#include "train/formats/checkpoint.h"

namespace plyline::train {
namespace {

void adopt_signal(int signal) {
    // Under nohup, SIGHUP is ignored here.
    for (const int candidate : {signal, SIGTERM}) {
        if (signal != 0 && stop_signal() == 0) {
            std::raise(candidate);
        }
    }
}

std::string first_fault(parallel::Group& group, const std::string& own) {
    const std::vector<std::string> faults = group.gather_texts(own);
    const auto first = std::ranges::find_if_not(faults, &std::string::empty);
    return fmt::format("rank {}: {}", first - faults.begin(), *first);
}

// Equal settings can still give other tensors, as where only one rank's GPU needs its loss scaled.
void check_same_tensors(parallel::Group& group, const Learner& learner) {
    uint64_t sum = 0;
    for (const TensorInfo& tensor : learner.tensors()) {
        sum = checksum(tensor.name, sum + tensor.size());
    }
    const std::vector<uint64_t> sums = group.gather(sum);
    const auto other = std::ranges::find_if(sums, [&](uint64_t one) { return one != sums.front(); });
    if (other != sums.end()) {
        const std::vector<std::string> learners = group.gather_texts(learner.description());
        const size_t rank = other - sums.begin();
        throw UsageError("rank {}'s learner ({}) keeps other state than rank 0's ({})", rank, learners[rank],
                         learners.front());
    }
}

}  // namespace

RankOrder Roll::order() const {
    const bool are_all_ready =
        std::ranges::all_of(answers, [](const RollAnswer& answer) { return answer.supply == Supply::ready; });
    const RankOrder given = answers.front().order;
    return given == RankOrder::step && !are_all_ready ? RankOrder::stand_by : given;
}

Roll call_roll(parallel::Group& group, RollAnswer own, const std::string& fault) {
    own.signal = stop_signal();
    Roll roll = {.answers = group.gather(own)};
    for (const RollAnswer& answer : roll.answers) {
        adopt_signal(answer.signal);
    }
    if (std::ranges::count(roll.answers, Supply::broken, &RollAnswer::supply) > 0) {
        roll.fault = first_fault(group, fault);
    }
    return roll;
}

LearnResult add_ranks(parallel::Group& group, Learner& learner, const LearnResult& own) {
    struct Share {
        double loss = 0;
        bool is_refused = false;
    };
    LearnResult all;
    bool is_refused = false;
    for (const Share& share : group.gather(Share{own.loss, own.refusal.has_value()})) {
        all.loss += share.loss;
        is_refused = is_refused || share.is_refused;
    }
    if (is_refused) {
        all.refusal = first_fault(group, own.refusal.value_or(""));
    }
    if (!all.is_sound()) {
        return all;
    }
    const std::optional<SharedMemory> memory = learner.gradient_memory();
    if (!memory) {
        throw UsageError("this learner cannot share its gradient between ranks: {}", learner.description());
    }
    // The step's parts count every rank's batches, so the sum is the mean.
    for (const SharedMemory::Part& part : memory->gradient) {
        part.finish();
        group.start_sum(part.values, memory->may_round);
    }
    group.finish_sums();
    group.broadcast(memory->statistics);
    return all;
}

void copy_state(parallel::Group& group, Learner& learner) {
    check_same_tensors(group, learner);
    const std::vector<TensorInfo> tensors = learner.tensors();
    PageBuffer<float> room = room_for_largest(tensors);
    for (const TensorInfo& tensor : tensors) {
        const std::span<float> values = room.span().first(tensor.size());
        if (group.rank() == 0) {
            learner.read_tensor(tensor.name, values);
        }
        group.broadcast_bytes(std::as_writable_bytes(values));
        if (group.rank() != 0) {
            learner.write_tensor(tensor.name, values);
        }
    }
}

std::vector<stream::Cursor> share_cursors(parallel::Group& group,
                                          const std::vector<stream::Cursor>& of_rank_zero) {
    std::vector<stream::Cursor> cursors = of_rank_zero;
    cursors.resize(group.gather(cursors.size()).front());
    if (!cursors.empty()) {
        group.broadcast_bytes(std::as_writable_bytes(std::span(cursors)));
    }
    return cursors;
}

// As CBOR, which unlike JSON's text keeps a loss that is not finite.
LateReport merge_reports(parallel::Group& group, const LateReport& own) {
    nlohmann::json packed = {{"batches", own.batches}, {"loss", own.loss_sum}};
    for (const Figure& figure : own.figures) {
        packed["figures"].push_back({figure.name, figure.value, figure.is_level, figure.is_headline});
    }
    std::string bytes;
    nlohmann::json::to_cbor(packed, bytes);

    LateReport all;
    FigureSums sums;
    for (const std::string& text : group.gather_texts(bytes)) {
        nlohmann::json report = nlohmann::json::from_cbor(text);
        std::vector<Figure> figures;
        for (const nlohmann::json& figure : report["figures"]) {
            figures.push_back({figure.at(0), figure.at(1), figure.at(2), figure.at(3)});
        }
        sums.add(figures, report.at("batches").get<double>());
        all.batches += report.at("batches").get<uint64_t>();
        all.loss_sum += report.at("loss").get<double>();
    }
    all.figures = sums.results();
    return all;
}

bool have_same_weights(parallel::Group& group, const Learner& learner) {
    const std::vector<TensorInfo> weights = weights_among(learner.tensors());
    PageBuffer<float> room = room_for_largest(weights);
    RunningChecksum sum;
    for (const TensorInfo& tensor : weights) {
        const std::span<float> values = room.span().first(tensor.size());
        learner.read_tensor(tensor.name, values);
        sum.add(std::as_bytes(values));
    }
    const std::vector<uint64_t> sums = group.gather(sum.value());
    return std::ranges::count(sums, sums.front()) == std::ssize(sums);
}

}  // namespace plyline::train

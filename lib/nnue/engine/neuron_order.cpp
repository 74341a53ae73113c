#include "nnue/engine/neuron_order.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <memory>
#include <numeric>
#include <utility>

#include "chess/varied_positions.h"
#include "core/collect.h"
#include "core/error.h"
#include "core/random.h"
#include "data/data_contents.h"
#include "data/format.h"
#include "nnue/engine/fast_evaluator.h"

namespace plyline::nnue {
namespace {

constexpr size_t kOrderingPositions = 16384;
constexpr size_t kFewestOrderingPositions = 256;
constexpr size_t kViewsInWord = 64;

// A bit for each view of each position.
using ViewBits = std::vector<uint64_t>;

int64_t count_common(const ViewBits& one, const ViewBits& other) {
    int64_t count = 0;
    for (size_t word = 0; word < one.size(); ++word) {
        count += std::popcount(one[word] & other[word]);
    }
    return count;
}

// For each activation, the views in which it is zero. Positions beyond the last whole word are left out.
std::vector<ViewBits> find_zeros(FastEvaluator& evaluator, size_t count,
                                 std::span<const chess::Position> positions) {
    const size_t words = kPerspectives * positions.size() / kViewsInWord;
    std::vector<ViewBits> zeros(count, ViewBits(words));
    ViewBits latest(count);
    for (size_t view = 0; view < words * kViewsInWord; view += kPerspectives) {
        const std::span<const int32_t> activations = evaluator.activations(positions[view / kPerspectives]);
        for (size_t unit = 0; unit < count; ++unit) {
            latest[unit] = latest[unit] << 2 | (activations[unit] == 0 ? 2U : 0U) |
                           (activations[count + unit] == 0 ? 1U : 0U);
        }
        for (size_t unit = 0; (view + kPerspectives) % kViewsInWord == 0 && unit < count; ++unit) {
            zeros[unit][view / kViewsInWord] = latest[unit];
        }
    }
    return zeros;
}

// Groups of four, improved by swapping two members at a time.
class Grouping {
public:
    Grouping(const std::vector<ViewBits>& zeros, std::vector<size_t> order)
        : zeros_(zeros), order_(std::move(order)), mates_(order_.size()), idle_(order_.size()) {
        for (size_t place = 0; place < order_.size(); place += kInputGroup) {
            refresh_group_of(place);
        }
    }

    const std::vector<size_t>& order() const { return order_; }

    double idle_share() const {
        const int64_t idle = std::accumulate(idle_.begin(), idle_.end(), int64_t{0});
        return static_cast<double>(idle) /
               static_cast<double>(order_.size() * zeros_.front().size() * kViewsInWord);
    }

    // Gives each place the swap that gains most, if any gains.
    void sweep() {
        for (size_t place = 0; place < order_.size(); ++place) {
            size_t best = place;
            int64_t best_gain = 0;
            for (size_t other = 0; other < order_.size(); ++other) {
                if (const int64_t gain = gain_of_swap(place, other); gain > best_gain) {
                    best = other;
                    best_gain = gain;
                }
            }
            std::swap(order_[place], order_[best]);
            refresh_group_of(place);
            refresh_group_of(best);
        }
    }

private:
    int64_t gain_of_swap(size_t one, size_t other) const {
        if (one / kInputGroup == other / kInputGroup) {
            return 0;
        }
        return count_common(mates_[one], zeros_[order_[other]]) +
               count_common(mates_[other], zeros_[order_[one]]) - idle_[one] - idle_[other];
    }

    void refresh_group_of(size_t member) {
        const size_t first = member / kInputGroup * kInputGroup;
        for (size_t place = first; place < first + kInputGroup; ++place) {
            ViewBits& mates = mates_[place];
            mates.assign(zeros_.front().size(), ~uint64_t{0});
            for (size_t mate = first; mate < first + kInputGroup; ++mate) {
                if (mate != place) {
                    std::ranges::transform(mates, zeros_[order_[mate]], mates.begin(), std::bit_and());
                }
            }
            idle_[place] = count_common(mates, zeros_[order_[place]]);
        }
    }

    const std::vector<ViewBits>& zeros_;
    std::vector<size_t> order_;
    // By place: the views in which the rest of its group is zero, and in how many all of it is.
    std::vector<ViewBits> mates_;
    std::vector<int64_t> idle_;
};

std::vector<size_t> improved_order(const std::vector<ViewBits>& zeros, std::vector<size_t> order) {
    constexpr int kMostSweeps = 8;
    constexpr double kLeastGain = 0.001;
    const auto counts = map_to_vector(zeros, [](const ViewBits& bits) { return count_common(bits, bits); });
    std::vector<size_t> by_count = order;
    std::ranges::stable_sort(by_count, std::greater(), [&](size_t unit) { return counts[unit]; });
    // A net that has been through this already starts from its own order.
    const bool keeps_order = Grouping(zeros, order).idle_share() > Grouping(zeros, by_count).idle_share();
    Grouping grouping(zeros, keeps_order ? std::move(order) : std::move(by_count));
    double before = -1;
    for (int sweep = 0; sweep < kMostSweeps && grouping.idle_share() > before + kLeastGain; ++sweep) {
        before = grouping.idle_share();
        grouping.sweep();
    }
    return grouping.order();
}

// The values are runs of old_places.size(), and each run is reordered.
template <typename Number>
void permute_runs(std::span<const size_t> old_places, std::span<Number> values) {
    std::vector<Number> old(old_places.size());
    for (size_t start = 0; start < values.size(); start += old.size()) {
        std::ranges::copy(values.subspan(start, old.size()), old.begin());
        std::ranges::transform(old_places, &values[start], [&](size_t place) { return old[place]; });
    }
}

}  // namespace

std::vector<chess::Position> positions_to_order_by(const std::optional<std::string>& data_path) {
    constexpr size_t kMostRead = 1'000'000;
    if (!data_path) {
        return chess::varied_positions(kOrderingPositions);
    }
    ByteReader bytes(*data_path, data::data_contents());
    const std::string name = bytes.name();
    const data::Format& format = data::input_format(bytes, nullptr);
    const std::unique_ptr<data::EntryReader> reader = format.open_reader(std::move(bytes));
    Random random(0);
    std::vector<chess::Position> sample;
    data::Entry entry;
    for (size_t seen = 0; seen < kMostRead && reader->read(entry); ++seen) {
        if (seen < kOrderingPositions) {
            sample.push_back(entry.position);
        } else if (const size_t place = random.below(seen + 1); place < sample.size()) {
            sample[place] = entry.position;
        }
    }
    if (sample.size() < kFewestOrderingPositions) {
        throw Error("{}: has {} positions, but a permutation needs {}", name, sample.size(),
                    kFewestOrderingPositions);
    }
    random.shuffle(std::span(sample));
    return sample;
}

NeuronOrder find_neuron_order(const IntegerNet& net, std::span<const chess::Position> positions) {
    const size_t count = net.shape.activated_width();
    if (net.layers.size() == 1 || net.layers.front().weights.empty() || count % kInputGroup != 0) {
        throw UsageError(
            "a permutation cannot speed up the net {}: that takes several dense layers, integer weights "
            "in the first, and inputs in fours",
            net.shape.name);
    }
    FastEvaluator evaluator({std::shared_ptr<void>(), &net});  // It owns nothing.
    const size_t held_out = positions.size() / 8;
    std::vector<size_t> unchanged(count);
    std::iota(unchanged.begin(), unchanged.end(), 0);
    const std::vector<size_t> order =
        improved_order(find_zeros(evaluator, count, positions.subspan(held_out)), unchanged);
    const std::vector<ViewBits> zeros = find_zeros(evaluator, count, positions.first(held_out));
    return {order, Grouping(zeros, unchanged).idle_share(), Grouping(zeros, order).idle_share()};
}

// A row of a pairwise transformer is two runs, and so is a row of the first dense layer.
void permute_neurons(std::span<const size_t> old_places, IntegerNet& net) {
    permute_runs(old_places, net.transformer_weights.span());
    permute_runs(old_places, net.relation_weights.span());
    permute_runs(old_places, std::span(net.transformer_biases));
    permute_runs(old_places, std::span(net.layers.front().weights));
}

}  // namespace plyline::nnue

// The part of a net family that names its nets and knows how each is trained by default.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/command.h"
#include "core/options.h"
#include "stream/batch.h"

namespace plyline::train {

// How a recipe changes for an amount of data. A value that is missing stays the recipe's.
struct DataFit {
    std::optional<double> samples;         // The run's length, if that is shorter than the recipe's.
    std::optional<double> cooldown_share;  // Of that length: where the rate starts to fall to 0.
    std::optional<double>
        weight_decay;  // For the recipe's optimiser, rate and batch size, from random weights.
    std::vector<std::pair<std::string, std::string>> flags;  // The family's own.
};

// For messages: a whole description is too long for one.
inline std::string short_net_name(const std::string& net) {
    constexpr size_t kLongest = 240;
    return net.size() <= kLongest ? net : net.substr(0, net.find(',')) + ",...";
}

class NetCatalogue {
public:
    virtual ~NetCatalogue() = default;

    // What may stand before the colon in --net.
    virtual std::vector<std::string> names() const = 0;

    // The one spelling of a net's shape, given --net as typed and any of the family's flags that change it.
    // Two nets have the same tensors if they have the same spelling. The methods below take this.
    virtual std::string resolve(const std::string& typed, const Options& options) const = 0;

    // In what the net `held` differs from `wanted`, as far as their names do not tell. Nothing for the same
    // net.
    virtual std::optional<std::string> difference(const std::string& held, const std::string& wanted) const {
        return held == wanted ? std::nullopt : std::optional<std::string>("");
    }

    virtual stream::Encoding encoding(const std::string& net) const = 0;

    // The original trainer's recipe, as default values of train-step's flags.
    virtual std::vector<std::pair<std::string, std::string>> recipe(const std::string& net) const = 0;

    // For so many usable positions. It tends to no change as they reach the original trainer's scale.
    virtual DataFit fit(const std::string& /*net*/, double /*positions*/) const { return {}; }

    // The family's own flags for train-step.
    virtual std::vector<Flag> training_flags() const = 0;

    // A text that changes whenever those flags change what Learner::validate() measures.
    virtual std::string validation_measure(const Options& options) const = 0;
};

}  // namespace plyline::train

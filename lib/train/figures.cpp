#include "train/figures.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace plyline::train {

void FigureSums::add(std::span<const Figure> figures, double weight) {
    for (const Figure& figure : figures) {
        auto sum =
            std::ranges::find_if(sums_, [&](const Sum& known) { return known.total.name == figure.name; });
        if (sum == sums_.end()) {
            sum = sums_.insert(sum, {figure});
        }
        if (!std::isfinite(figure.value)) {
            continue;
        }
        if (figure.is_level) {
            sum->total.value = figure.value;
            sum->weight = 1;
        } else {
            sum->total.value = (sum->weight > 0 ? sum->total.value : 0) + weight * figure.value;
            sum->weight += weight;
        }
    }
}

void FigureSums::clear() {
    for (Sum& sum : sums_) {
        sum.weight = 0;
    }
}

std::vector<Figure> FigureSums::results() const {
    std::vector<Figure> figures;
    for (const Sum& sum : sums_) {
        if (sum.weight > 0) {
            figures.push_back(sum.total);
            figures.back().value /= sum.weight;
        }
    }
    return figures;
}

std::string describe_figures(std::span<const Figure> figures) {
    constexpr double kLeastWhole = 1e4;
    std::string text;
    for (const Figure& figure : figures) {
        std::string name = figure.name;
        std::ranges::replace(name, '_', ' ');
        text += std::abs(figure.value) >= kLeastWhole ? fmt::format(", {} {:.0f}", name, figure.value)
                                                      : fmt::format(", {} {:.4g}", name, figure.value);
    }
    return text;
}

}  // namespace plyline::train

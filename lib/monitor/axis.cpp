#include "monitor/axis.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

namespace plyline::monitor {
namespace {

// Rounding may not push a tick at the very end out of the range.
constexpr double kTickSlack = 1e-9;

std::vector<double> even_ticks(double low, double high, size_t most) {
    const double power = std::pow(10.0, std::floor(std::log10((high - low) / static_cast<double>(most))));
    std::vector<double> ticks;
    for (const double factor : {1.0, 2.0, 5.0, 10.0, 20.0}) {
        const double step = factor * power;
        const auto last = static_cast<int64_t>(std::floor(high / step + kTickSlack));
        ticks.clear();
        for (auto index = static_cast<int64_t>(std::ceil(low / step - kTickSlack)); index <= last; ++index) {
            ticks.push_back(static_cast<double>(index) * step);
        }
        if (ticks.size() <= most) {
            break;
        }
    }
    return ticks;
}

std::vector<double> decade_ticks(double low, double high, const std::vector<double>& factors, int stride) {
    std::vector<double> ticks;
    for (auto decade = static_cast<int>(std::floor(std::log10(low))); std::pow(10.0, decade) <= high;
         decade += stride) {
        for (const double factor : factors) {
            if (const double tick = factor * std::pow(10.0, decade); tick >= low && tick <= high) {
                ticks.push_back(tick);
            }
        }
    }
    return ticks;
}

}  // namespace

Axis::Axis(double low, double high, bool is_logarithmic)
    : low_(low), high_(high), is_logarithmic_(is_logarithmic) {
    const double size = std::max(std::abs(low), std::abs(high));
    if (high - low <= size * 1e-5) {
        const double margin = size > 0 ? size / 10 : 1;
        low_ -= margin;
        high_ += margin;
    }
}

double Axis::share(double value) const {
    if (is_logarithmic_) {
        return std::log(value / low_) / std::log(high_ / low_);
    }
    return (value - low_) / (high_ - low_);
}

std::vector<double> Axis::ticks(size_t most) const {
    most = std::max<size_t>(most, 2);
    if (!is_logarithmic_) {
        return even_ticks(low_, high_, most);
    }
    const std::array<std::vector<double>, 3> choices = {{{1, 1.5, 2, 3, 5, 7}, {1, 2, 5}, {1, 3}}};
    for (const std::vector<double>& factors : choices) {
        if (std::vector<double> ticks = decade_ticks(low_, high_, factors, 1); ticks.size() <= most) {
            return ticks;
        }
    }
    const double stride = std::ceil(std::log10(high_ / low_) / static_cast<double>(most));
    return decade_ticks(low_, high_, {1}, static_cast<int>(stride));
}

std::string short_number(double value, int digits) {
    constexpr std::array<std::string_view, 5> kSuffixes = {"", "k", "M", "G", "T"};
    // What rounds up to 1000 at these digits takes the next suffix.
    const double thousand = 1000 - 5 * std::pow(10.0, 2 - digits);
    size_t suffix = 0;
    if (std::abs(value) >= std::min(1e4, std::pow(10.0, digits) - 0.5)) {
        for (; std::abs(value) >= thousand && suffix + 1 < kSuffixes.size(); ++suffix) {
            value /= 1000;
        }
    }
    return fmt::format("{:.{}g}{}", value, digits, kSuffixes.at(suffix));
}

}  // namespace plyline::monitor

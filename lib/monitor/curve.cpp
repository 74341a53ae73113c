#include "monitor/curve.h"

#include <utility>

namespace plyline::monitor {

void Curve::add(uint64_t samples, double value) {
    absorb({.stretch = samples >> stretch_bits_,
            .count = 1,
            .samples = static_cast<double>(samples),
            .value = value});
    while (points_.size() > kMostPoints) {
        ++stretch_bits_;
        for (Point point : std::exchange(points_, {})) {
            point.stretch /= 2;
            absorb(point);
        }
    }
}

void Curve::absorb(const Point& point) {
    if (points_.empty() || point.stretch > points_.back().stretch) {
        points_.push_back(point);
        return;
    }
    Point& last = points_.back();
    last.count += point.count;
    const double weight = point.count / last.count;
    last.samples += weight * (point.samples - last.samples);
    last.value = (1 - weight) * last.value + weight * point.value;
}

}  // namespace plyline::monitor

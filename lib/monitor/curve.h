// A quantity over the course of a run, in a bounded number of points however long the run is.
#pragma once

#include <cstdint>
#include <vector>

namespace plyline::monitor {

class Curve {
public:
    static constexpr size_t kMostPoints = 600;

    // The mean of the values in one stretch of the run. All stretches are equally long.
    struct Point {
        uint64_t stretch = 0;
        double count = 0;
        double samples = 0;
        double value = 0;
    };

    // In rising order of samples.
    void add(uint64_t samples, double value);

    const std::vector<Point>& points() const { return points_; }

private:
    void absorb(const Point& point);

    std::vector<Point> points_;
    int stretch_bits_ = 0;
};

}  // namespace plyline::monitor

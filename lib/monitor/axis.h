// One axis of a chart: its range, and round numbers to mark on it.
#pragma once

#include <string>
#include <vector>

namespace plyline::monitor {

class Axis {
public:
    Axis() = default;

    // A range without width is widened. A logarithmic one must be above 0.
    Axis(double low, double high, bool is_logarithmic = false);

    bool is_logarithmic() const { return is_logarithmic_; }

    // Where a value lies, from 0 at the low end to 1 at the high end.
    double share(double value) const;

    // Rising, within the range, and at most about `most`.
    std::vector<double> ticks(size_t most) const;

private:
    double low_ = 0;
    double high_ = 1;
    bool is_logarithmic_ = false;
};

// With at most so many digits: "0.0312", "850", "1.25M".
std::string short_number(double value, int digits = 6);

}  // namespace plyline::monitor

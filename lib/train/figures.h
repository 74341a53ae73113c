// What a learner measures beside its loss, such as one head's loss or an accuracy, and sums of those.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace plyline::train {

struct Figure {
    std::string name;          // Its key in metrics.jsonl: lower-case letters, digits and "_".
    double value = 0;          // Not finite if this step has none.
    bool is_level = false;     // A stretch of steps reports its last value, as of a count, and not the mean.
    bool is_headline = false;  // The progress line shows it.
};

class FigureSums {
public:
    // Allocates only for a name that is new.
    void add(std::span<const Figure> figures, double weight = 1);
    void clear();

    // Those that have had a value since clear().
    std::vector<Figure> results() const;

private:
    struct Sum {
        Figure total;
        double weight = 0;
    };

    std::vector<Sum> sums_;
};

// ", policy loss 1.92, frames 1200".
std::string describe_figures(std::span<const Figure> figures);

}  // namespace plyline::train

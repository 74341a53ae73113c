// What chunk-stat says of some data, in a form that any kind of record can fill in.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace plyline::data {

// Names are in snake_case. They are the keys of the JSON report, and the text report shows them as words.
struct DataReport {
    struct Figure {
        std::string name;
        std::variant<uint64_t, double, std::string> value;
    };
    struct Bin {
        std::string label;  // "draw", "32", "100 to 199".
        uint64_t count = 0;
    };
    struct Histogram {
        std::string name;
        std::vector<Bin> bins;
    };

    std::vector<Figure> figures;
    std::vector<Histogram> histograms;
    std::vector<std::string> warnings;  // A sentence each.
    // A line for each damaged file: the file, the record and the cause. Any of these makes the status 1.
    std::vector<std::string> faults;
};

}  // namespace plyline::data

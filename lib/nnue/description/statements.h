// Gathers the lines that describe a net: a preset's, a file's, and the options after the colon.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "train/shape_options.h"

namespace plyline::nnue {

// What a description that starts from no preset is called.
inline constexpr std::string_view kDescribedName = "nnue";

struct Preset {
    std::string_view name;
    std::string_view text;  // A recipe file, whose first line is a comment that says what it is.
};

// Stockfish's, oldest first, and then the others.
std::span<const Preset> all_presets();

// Whether what stands before the colon is kDescribedName or a file.
bool is_own_description(std::string_view net);

struct Statements {
    using Lines = std::vector<train::ShapeOptions::Option>;

    // For a preset, or a net of which is_own_description() holds.
    explicit Statements(std::string_view net);

    // Each key once, in the order of first appearance.
    Lines merged() const;

    std::string base;    // A preset, or kDescribedName.
    std::string source;  // For messages: that, or the file.
    Lines inherited;     // From the preset.
    Lines own;
};

// On one line, in lower case, and with bytes in place of text in quotes.
std::string normal_form(std::string_view value);

// A recipe file with all that the net says.
std::string description_text(std::string_view net);

}  // namespace plyline::nnue

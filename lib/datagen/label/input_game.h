// The games of inputs in any format of entries, as a LabellingPass takes them.
#pragma once

#include <optional>

#include "data/convert/input_games.h"

namespace plyline::datagen {

struct InputGame : data::SourcedGame {
    uint64_t number = 0;  // In all inputs, from 1.

    size_t positions() const { return entries.size(); }
    uint64_t key() const;
};

class NumberedGames {
public:
    // Both must outlive this.
    NumberedGames(const data::ConversionRequest& request, const data::InputOpener& opener)
        : inputs_(request, opener) {}

    std::optional<InputGame> next();

    // Ends the reading. Each note names its file.
    void add_notes(std::vector<std::string>& warnings);

private:
    data::InputGames inputs_;
    uint64_t count_ = 0;
};

}  // namespace plyline::datagen

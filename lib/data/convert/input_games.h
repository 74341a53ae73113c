// The first stage of a conversion: reads the inputs in turn, game by game, and deals out the validation
// games.
#pragma once

#include "data/convert/game_source.h"
#include "data/entry_inputs.h"

namespace plyline::data {

// Throws Error for an input that cannot be opened: a misspelt last name should not cost the hours that the
// others take.
void check_readable(const std::vector<std::string>& inputs);

class InputGames final : public GameSource {
public:
    struct Input {
        ConvertedFile tally;
        Detail detail = Detail::moves;
        std::vector<std::string> notes;
    };

    // Both must outlive this.
    InputGames(const ConversionRequest& request, const InputOpener& opener)
        : request_(request), opener_(opener) {}

    bool next(SourcedGame& game) override;

    // Of an input that has been opened.
    const std::string& name(size_t input) const { return inputs_[input].tally.name; }

    // Those that were opened, as far as they were read.
    std::vector<Input> finish();

private:
    void open_next();
    void close();

    const ConversionRequest& request_;
    const InputOpener& opener_;
    std::vector<Input> inputs_;
    std::unique_ptr<EntryReader> reader_;  // Null between inputs.
    Entry ahead_;                          // The first of the open input's next game.
};

}  // namespace plyline::data

#include "datagen/entry_encoder.h"

#include "core/error.h"
#include "data/convert/conversion_output.h"

namespace plyline::datagen {

EncodedPiece EntryEncoder::encode(std::span<const GameEntries> games) const {
    data::ConversionOutput output(InMemory{name}, *format, drops_chess960_castling);
    try {
        for (const GameEntries& game : games) {
            for (const data::Entry& entry : game) {
                output.write(entry);
            }
        }
    } catch (const Error& error) {
        throw Error("{}: {}", name, error.what());
    }
    std::vector<std::string> losses = output.finish();
    if (output.tally().positions == 0) {
        return {.losses = std::move(losses)};
    }
    return {output.take_bytes(), output.tally().positions, std::move(losses)};
}

}  // namespace plyline::datagen

// Fathom, the library that probes Syzygy tables. It is loaded when first needed, so that plyline builds and
// runs without it, and needs no new build once it is installed.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "chess/position.h"

namespace plyline::syzygy {

class Fathom {
public:
    // Loads $PLYLINE_FATHOM, or else the system's. Throws UsageError if there is none.
    Fathom();
    Fathom(const Fathom&) = delete;
    Fathom& operator=(const Fathom&) = delete;
    ~Fathom();

    void open(const std::set<std::string>& folders);

    // These two need a position with a legal move and no right to castle.

    // -1, 0 or 1 for the side to move, were the fifty-move count 0.
    std::optional<int> result_after_zeroing(const chess::Position& position,
                                            bool ignores_fifty_moves = false);
    std::optional<int> plies_to_zeroing(const chess::Position& position);

private:
    // A probe starts with eight bitboards: White, Black, kings, queens, rooks, bishops, knights and pawns.
    template <typename... Rest>
    using Probe = unsigned (*)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                               Rest...);

    template <typename... Rest>
    std::optional<unsigned> probe(Probe<Rest...> function, const chess::Position& position, Rest... rest);

    bool (*init_)(const char* folders) = nullptr;
    Probe<unsigned, bool> probe_wdl_ = nullptr;
    Probe<unsigned, unsigned, bool, unsigned*> probe_root_ = nullptr;
    std::mutex mutex_;  // Debian builds Fathom without its own locks.
};

}  // namespace plyline::syzygy

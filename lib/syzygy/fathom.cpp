#include "syzygy/fathom.h"

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>

#include <fmt/ranges.h>

#include "core/error.h"

namespace plyline::syzygy {

namespace {

// From Fathom's tbprobe.h.
constexpr unsigned kProbeFailed = 0xFFFFFFFF;
constexpr unsigned kLoss = 0;
constexpr unsigned kWin = 4;
constexpr int kDtzShift = 20;

std::atomic<bool> is_in_use = false;

template <typename Function>
void find_function(void* library, const char* name, Function& function) {
    function = library ? reinterpret_cast<Function>(dlsym(library, name)) : nullptr;
    if (!function) {
        throw UsageError(
            "Syzygy tables need the library Fathom: install it (on Debian or Ubuntu, apt install "
            "libfathom-dev), or set PLYLINE_FATHOM to your own libfathom.so ({})",
            dlerror());
    }
}

unsigned en_passant_of(const chess::Position& position) {
    return position.en_passant() == chess::Square::none ? 0 : index_of(position.en_passant());
}

bool is_white_to_move(const chess::Position& position) {
    return position.side_to_move() == chess::Color::white;
}

}  // namespace

Fathom::Fathom() {
    const char* own = std::getenv("PLYLINE_FATHOM");
    void* library = dlopen(own && *own != '\0' ? own : "libfathom.so.1", RTLD_NOW | RTLD_LOCAL);
    find_function(library, "tb_init", init_);
    find_function(library, "tb_probe_wdl_impl", probe_wdl_);
    find_function(library, "tb_probe_root_impl", probe_root_);
    if (is_in_use.exchange(true)) {
        throw Error("Syzygy tables are open already");
    }
}

// The tables stay mapped: Debian's Fathom prints an error for each one that it succeeds in unmapping.
Fathom::~Fathom() {
    is_in_use = false;
}

void Fathom::open(const std::set<std::string>& folders) {
    const std::string path = fmt::to_string(fmt::join(folders, ":"));
    if (!init_(path.c_str())) {
        throw Error("{}: Fathom cannot open the tables", path);
    }
}

template <typename... Rest>
std::optional<unsigned> Fathom::probe(Probe<Rest...> function, const chess::Position& position,
                                      Rest... rest) {
    using enum chess::PieceType;
    const std::scoped_lock lock(mutex_);
    const unsigned answer =
        function(position.pieces(chess::Color::white), position.pieces(chess::Color::black),
                 position.pieces(king), position.pieces(queen), position.pieces(rook),
                 position.pieces(bishop), position.pieces(knight), position.pieces(pawn), rest...);
    return answer == kProbeFailed ? std::nullopt : std::optional(answer);
}

std::optional<int> Fathom::result_after_zeroing(const chess::Position& position, bool ignores_fifty_moves) {
    const auto answer = probe(probe_wdl_, position, en_passant_of(position), is_white_to_move(position));
    if (!answer) {
        return std::nullopt;
    }
    // Next to a win and a loss lie those that the rule turns into draws.
    const unsigned slack = ignores_fifty_moves ? 1 : 0;
    return static_cast<int>(*answer >= kWin - slack) - static_cast<int>(*answer <= kLoss + slack);
}

std::optional<int> Fathom::plies_to_zeroing(const chess::Position& position) {
    constexpr unsigned kFiftyMoveCount = 0;
    unsigned* const each_move = nullptr;
    const auto answer = probe(probe_root_, position, kFiftyMoveCount, en_passant_of(position),
                              is_white_to_move(position), each_move);
    if (!answer) {
        return std::nullopt;
    }
    return static_cast<int>(*answer >> kDtzShift);
}

}  // namespace plyline::syzygy

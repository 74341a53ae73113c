// The engine's side of the UCI dialogue.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "search/chess_net.h"
#include "search/command_queue.h"
#include "search/uci_text.h"

namespace plyline::search {

inline constexpr size_t kLargestHashMebibytes = 4096;
inline constexpr size_t kLargestSearchBatch = 1024;

// What the options start as.
struct EngineSettings {
    std::string net_path;   // Empty for material alone.
    std::string net_shape;  // For a file that does not say. May be empty.
    NetOptions options;
};

class UciEngine {
public:
    using NetLoader = std::function<std::unique_ptr<ChessNet>(const std::string& path,
                                                              const std::optional<std::string>& net)>;
    // Gets whole lines, from one thread at a time.
    using Output = std::function<void(std::string_view)>;

    UciEngine(EngineSettings settings, NetLoader load, Output output);

    // Loads the net now, which otherwise waits for "isready" or "go". A failure is reported in an "info
    // string ERROR:" line and then thrown, since any game played without the net would be scored as that
    // net's.
    void prepare_searcher();

    // False after "quit". Only "stop", "quit" and "bench" wait for a search.
    bool obey(std::string_view line);

    // For the end of input: lets the searches with a limit finish, and stops any other.
    void finish_search() { queue_.finish(); }

private:
    void obey_or_queue(std::string_view command, std::string_view line);
    void obey_in_turn(std::string_view line);
    void introduce();
    void set_option(Words words);
    void set_net_option(std::string_view name, std::string_view value);
    void go(Words words);
    void search_and_answer(GoCommand command);
    void bench(Words words);
    void say(std::string_view lines);
    void complain(std::string_view problem);

    const EngineSettings defaults_;
    EngineSettings settings_;
    NetLoader load_;
    Output output_;
    std::mutex output_mutex_;
    bool is_debugging_ = false;
    bool is_chess960_ = false;
    bool may_ponder_ = false;
    bool has_soft_nodes_ = false;

    // Made when first needed after an option changes, so that options may come in any order.
    std::unique_ptr<ChessNet> net_;
    std::unique_ptr<Searcher> searcher_;

    std::optional<chess::Game> game_ = chess::Game();  // Nothing after a bad "position".
    CommandQueue queue_;                               // Last, since its thread uses the rest.
};

}  // namespace plyline::search

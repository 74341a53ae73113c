// Nets on disk, of whichever family: runs, checkpoints and engines' files.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "search/chess_net.h"
#include "train/net_formats.h"
#include "train/run/run_checkpoints.h"

namespace plyline {

inline constexpr std::string_view kCheckpointFormatName = "checkpoint";
inline constexpr std::string_view kPytorchFormatName = "pytorch";

struct WeightsSource {
    std::string path;
    train::CheckpointChoice choice = {.avoids_overfit = true};
    std::optional<std::string> net;  // As typed. Needed only for a file that does not tell its shape.
    bool prefers_average = true;     // Over the last weights, where a checkpoint has both.
    bool completes_net = false;      // The options that `net` leaves out are those stored with the file.
    std::optional<uint64_t>
        seed;  // Of the units that widening adds. Without it they are 0, and cannot learn.
};

// A net that can become source.net with no change to its values is converted, and the log says so.
train::FoundWeights find_weights(const WeightsSource& source, Log& log);

// Likewise, or else it throws Error, naming the difference.
train::FoundWeights convert_to(const std::optional<std::string>& wanted, train::FoundWeights found,
                               std::optional<uint64_t> seed, Log& log);

// Every family's, and then kPytorchFormatName and kCheckpointFormatName.
std::vector<std::string> net_format_names();

// The stated format, or else the one that the name implies, or else the net's engine's.
// Throws UsageError if the net cannot be written so.
std::string choose_net_format(const std::string& net, const std::string& path,
                              const std::optional<std::string>& stated);

// Whether that will be a format to train on from, whatever the net.
bool is_for_training(const std::string& path, const std::optional<std::string>& stated);

// The files that write_weights() would make, unless it names them by their SHA-256.
std::vector<train::OutputNetFile> files_to_write(const std::string& net, const std::string& format,
                                                 const std::string& path);

// At its first byte, with any compression or archive undone.
train::NetFile open_net_file(const std::string& path, const std::optional<std::string>& net);

// As a checkpoint, the weights are those of step 0, with no optimiser, and there is nothing to report.
train::ExportReport write_weights(const train::Weights& weights, const std::string& format,
                                  const train::ExportRequest& request);

struct Family;

struct ChessNetFile {
    train::NetFile file;
    const Family* family = nullptr;  // It can load a chess net.
};

// An engine's file. `net_flag`, a literal, is the flag that gives `net`.
ChessNetFile open_chess_net(const std::string& path, const std::optional<std::string>& net,
                            std::string_view net_flag, Log& log);

// The same, loaded, for a tool in which that flag is --net.
std::unique_ptr<search::ChessNet> load_chess_net(const std::string& path,
                                                 const std::optional<std::string>& net, Log& log);

}  // namespace plyline

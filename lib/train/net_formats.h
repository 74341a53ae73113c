// The part of a net family that reads and writes the files that engines play with.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "core/byte_reader.h"
#include "train/model/tensor_info.h"

namespace plyline::train {

// A net's float tensors, as a learner names them, whether from a checkpoint or from an engine's file.
struct Weights {
    std::string net;  // As NetCatalogue::resolve() spells it.
    std::optional<std::string> description;
    std::vector<TensorInfo> tensors;
    // Throws Error unless there is a tensor of this name and shape.
    std::function<void(const TensorInfo&, std::span<float>)> read;
    // The bytes of an engine's file that no weight accounts for, in order. Empty if they are the usual ones.
    std::string padding;
};

struct FoundWeights {
    Weights weights;
    std::string file;              // For a run, the checkpoint that was chosen.
    std::optional<uint64_t> step;  // A checkpoint's.
    double validation_share = 0;   // Of the games, that its run held out.
};

// An engine's file, open at its first byte.
struct NetFile {
    std::string path;
    ByteReader bytes;
    std::optional<std::string> net;       // What the user says it holds, for a format that does not say.
    std::string_view net_flag = "--net";  // By which the user says so, for messages.
};

struct NetFormat {
    std::string name;       // For --output-format.
    std::string extension;  // With its dot.
    bool can_permute = false;
    bool can_name_by_sha = false;
    bool takes_any_name = false;  // Whatever format its extension would imply.
    std::string float_format;     // Another that the same net can be written in, if there is one.
};

struct ExportRequest {
    std::string path;
    // The positions that the exported net is checked on: a file of the user's, or else the family's own.
    std::optional<std::string> positions_path;
    // Where to list those positions with the exported net's answers.
    std::optional<std::string> table_path;
    // Reorder the neurons so that the engine is faster, judging by this training data or else by the family's
    // own positions.
    bool permutes = false;
    std::optional<std::string> permutation_data;
    // `path` is a folder, and the file in it is named by its SHA-256.
    bool names_by_sha = false;
    // Write it even if the engine's integers cannot hold it.
    bool allows_overflow = false;
    std::string format;
};

// What an export cost the net, for people and again for programs.
struct ExportReport {
    struct Figure {
        std::string key;  // A "/" nests: "error/mean".
        std::variant<int64_t, double> value;
    };

    std::vector<std::string> lines;
    std::vector<std::string> warnings;
    std::vector<Figure> figures;
    std::optional<std::string> chosen_path;  // Of a file named by its SHA-256.
};

struct OutputNetFile {
    std::string path;
    std::string kind;  // For messages: "a shape file".
    // Whether the content of a file that is there already is of that kind.
    std::function<bool(NetFile&)> is_of_kind;
};

class NetFormats {
public:
    virtual ~NetFormats() = default;

    virtual std::vector<NetFormat> all() const = 0;

    // The one that this net's engine reads.
    virtual NetFormat format_of(const std::string& net) const = 0;

    // By its first bytes or its name. Consumes nothing.
    virtual bool recognises(NetFile& file) const = 0;

    virtual Weights read(NetFile& file) const = 0;

    // The files that write() makes of this net for the path that the user names.
    virtual std::vector<OutputNetFile> files_of(const std::string& net, const std::string& path) const = 0;

    // The bytes written depend on the weights, their description and their padding alone.
    virtual ExportReport write(const Weights& weights, const ExportRequest& request) const = 0;
};

}  // namespace plyline::train

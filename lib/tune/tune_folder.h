// The folder that holds a tune: tune.json, paths.json, tuned.txt and tune.lock.
#pragma once

#include <optional>
#include <string>

#include "core/descriptor.h"
#include "tune/tune_state.h"

namespace plyline::tune {

// For whoever only looks. These take no lock, and throw Error for a file that cannot be read.
std::optional<TuneState> read_state(const std::string& folder);
Paths read_paths(const std::string& folder, const TuneState& state);
bool is_being_tuned(const std::string& folder);

class TuneFolder {
public:
    // Makes it if need be, and locks it. Other files may lie there.
    explicit TuneFolder(std::string path);

    const std::string& path() const { return path_; }

    void save(const TuneState& state) const;
    void save(const Paths& paths) const;

    // The parameters' lines with the present values, from which another tune can start.
    void save_tuned_lines(const TuneState& state) const;

private:
    void write(std::string_view name, std::string_view text) const;

    std::string path_;
    Descriptor lock_;
};

}  // namespace plyline::tune

// A run's folder, held by the one trainer that may write to it.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "core/descriptor.h"
#include "train/run/run_state.h"
#include "train/run/run_status.h"
#include "train/run/settings_record.h"

namespace plyline::train {

class RunFolder {
public:
    // Makes the folder if need be, and takes its lock. Throws Error at once if another trainer has it.
    explicit RunFolder(std::string path);
    RunFolder(const RunFolder&) = delete;
    RunFolder& operator=(const RunFolder&) = delete;

    // Removes a folder that it made and that nothing was written to.
    ~RunFolder();

    const std::string& path() const { return path_; }

    // The first change to the run, made once training can really start. Checkpoints beyond `resumed_step`
    // were ignored as damaged, and are set aside.
    void begin(const std::string& settings_text, uint64_t resumed_step);

    // Records how the invocation ended, if it began. Until then a run without a trainer counts as killed.
    void end(const RunStatus& outcome) const;

    // Throws Error if the folder was removed or moved. Another run may have its path by now.
    void check_is_in_place() const;

    // For a run without a checkpoint. Throws Error if it has had one, since a new start would wipe its
    // history.
    void check_has_no_history() const;

    // Call after each save. Leaves the newest `kept` checkpoints, or with 0 all, the best weights, and the
    // checkpoints that end a stage.
    void prune(size_t kept, const std::optional<BestWeights>& best,
               std::span<const uint64_t> stage_ends = {}) const;

    void mark_diverged(const std::string& cause, const SettingsRecord& settings) const;

    // Throws Error if the run diverged with these same settings, and would only do so again.
    void check_not_diverged(const SettingsRecord& settings) const;

private:
    std::string file(std::string_view name) const;
    void check_is_ours() const;
    void take_lock();

    std::string path_;
    bool is_new_ = false;
    bool has_begun_ = false;
    Descriptor lock_;
    Descriptor folder_;  // While it is open, no other gets its inode.
};

}  // namespace plyline::train

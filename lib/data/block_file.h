// A data file cut into blocks that can be decoded in any order, from any thread.
#pragma once

#include <cstdint>
#include <string>

#include "core/log.h"
#include "data/format.h"
#include "data/stored_bytes.h"

namespace plyline::data {

struct DataInput;

class BlockFile {
public:
    // A pipe, a compressed file or a format that can only be read from the front is first added to
    // `copies`. Throws Error if the file is empty, damaged or mislabelled.
    BlockFile(const std::string& path, size_t origin, const Format* stated_format, Copies& copies, Log& log,
              const LabelSettings& labels, SeeThreshold see);
    // One on its own.
    BlockFile(const std::string& path, const Format* stated_format, Log& log,
              const LabelSettings& labels = {}, SeeThreshold see = {})
        : BlockFile(path, 0, stated_format, *std::make_unique<Copies>(), log, labels, see) {}

    const std::string& name() const { return file_.name(); }
    const Format& format() const { return *format_; }
    uint64_t size() const { return file_.size(); }
    uint64_t blocks() const;
    // The place, among the names that the user gave, of this file or of its folder or list.
    size_t origin() const { return origin_; }

    // As Format::read_block.
    uint64_t read_block(uint64_t number, const SampleSink& sink) const;

    // Of the size and content: all of a small file, and evenly spaced pieces of a large one.
    uint64_t fingerprint() const;

private:
    BlockFile(DataInput input, size_t origin, Copies& copies, Log& log, const LabelSettings& labels,
              SeeThreshold see);
    bool has_positions() const;

    const Format* format_;
    StoredBytes file_;
    size_t origin_;
    SeeThreshold see_;
};

}  // namespace plyline::data

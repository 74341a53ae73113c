// V6 records that hold a teacher's verdicts. Its value stands for the game's result too, unless that is to be
// kept, since the result is most of a trainer's target by default.
#pragma once

#include "datagen/policy_teacher.h"
#include "leela/data/rescore/rescorer.h"

namespace plyline::leela {

// It takes the input format from --net, and --keep-results.
std::unique_ptr<datagen::RecordWriter> create_record_writer(const std::string& path,
                                                            const std::string& format,
                                                            const Options& options);

// There is a position and a verdict for each record.
void relabel_chunk(InputChunk& chunk, std::span<const chess::Position> positions,
                   std::span<const datagen::Verdict> verdicts, bool keeps_results,
                   datagen::LabelCounts& counts);

}  // namespace plyline::leela

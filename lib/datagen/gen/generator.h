// What the threads that make games share: the teachers, the openings and the rules.
#pragma once

#include <optional>

#include "data/entry_inputs.h"
#include "datagen/gen/genfens.h"
#include "match/openings.h"
#include "syzygy/tablebases.h"

namespace plyline::datagen {

// Games are numbered within the shard. With a net, each depends only on its number and the fingerprint.
class Generator {
public:
    // `opener` reads the roots, and must outlive this.
    Generator(TeacherSettings teacher, GenerationSettings settings, const data::InputOpener& opener);

    const GenerationSettings& settings() const { return settings_; }
    const data::InputOpener& opener() const { return opener_; }
    Teachers& teachers() { return teachers_; }
    uint64_t fingerprint() const { return fingerprint_; }

    // How many different games there are, if nothing in them is random.
    std::optional<uint64_t> most_games() const;

    // Safe from several threads at once.
    match::Opening opening(uint64_t game);

private:
    uint64_t make_fingerprint() const;

    GenerationSettings settings_;
    const data::InputOpener& opener_;
    Teachers teachers_;
    match::Book book_;
    match::Openings openings_;
    std::optional<Genfens> genfens_;
    std::optional<syzygy::Tablebases> tablebases_;
    uint64_t fingerprint_ = 0;
};

}  // namespace plyline::datagen

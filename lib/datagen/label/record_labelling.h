// Games in any format of entries, as records with a teacher's policy and value.
#pragma once

#include "data/entry_inputs.h"
#include "datagen/label/labelling.h"
#include "datagen/teacher.h"

namespace plyline::datagen {

// The teacher has a policy, and the output is in one of its family's formats. It continues as
// label_entries() does.
LabelReport label_as_records(const LabelRequest& request, Teachers& teachers,
                             const data::InputOpener& opener);

}  // namespace plyline::datagen

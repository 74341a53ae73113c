// A Leela net as a teacher of policy, value and moves left.
#pragma once

#include "datagen/policy_teacher.h"
#include "search/chess_net.h"
#include "train/net_formats.h"

namespace plyline::leela {

std::unique_ptr<datagen::PolicyTeacher> load_policy_teacher(train::NetFile& file,
                                                            const search::NetOptions& options);

}  // namespace plyline::leela

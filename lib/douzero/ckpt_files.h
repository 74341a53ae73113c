// DouZero's weight files: a PyTorch state dict for each seat, or the model.tar that holds all three.
#pragma once

#include <optional>
#include <string>

#include "train/net_formats.h"

namespace plyline::douzero {

// The three files go by the landlord's, whose name holds "landlord" where the others have their seats' names.
// An output that does not end in .ckpt is a folder for landlord.ckpt and its two fellows.
const train::NetFormats& net_formats();

// Each takes the path of any seat's file, or of a model.tar.
bool is_ckpt_file(const std::string& path);
train::Weights read_ckpt_files(const std::string& path, const std::optional<std::string>& net);

// The landlord's file, if this is such a folder.
std::optional<std::string> file_in_folder(const std::string& folder);

}  // namespace plyline::douzero

// The shape file, which says what the file beside it holds.
#pragma once

#include <string>

#include "core/output_file.h"
#include "nnue/description/shape.h"
#include "train/net_formats.h"

namespace plyline::nnue {

std::string shape_file_path(const std::string& net_path);
bool has_shape_file(const train::NetFile& file);
void write_shape_file(const Shape& shape, OutputFile& output);

// Of a file that an export would replace. They may throw Error for one that is not.
bool is_shape_file(train::NetFile& file);
bool may_be_bullet_file(train::NetFile& file, const Shape& shape);

// The net that the user names, with the shape file's value for each option that was left out.
std::string net_with_recorded_options(const train::NetFile& file);

// The shape file's, unless the file may well be of the stated shape.
std::optional<Shape> other_recorded_shape(const train::NetFile& file, const Shape& stated);

// What to warn of, if the user gave a shape and the shape file does not agree.
std::optional<std::string> shape_file_conflict(const train::NetFile& file);

// The one that the user gave, or else the shape file's.
Shape stated_shape(train::NetFile& file);

}  // namespace plyline::nnue

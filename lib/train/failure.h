// What a user is told of an exception that ends the work.
#pragma once

#include <exception>
#include <string>

namespace plyline::train {

// Our own messages pass as they are. libtorch's lose their backtrace and their advice on debugging, and those
// about a GPU's memory become DeviceOutOfMemory's. It goes by their words: CUDA, cuBLAS and cuDNN report a
// lack of memory through several types, and most tools do not link libtorch.
std::string describe_failure(const std::exception& failure);

bool is_out_of_memory(const std::exception& failure);

}  // namespace plyline::train

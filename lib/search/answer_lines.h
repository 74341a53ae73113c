// Has a net answer the questions of a text, on all its threads.
#pragma once

#include <functional>

#include "core/line_reader.h"
#include "search/chess_net.h"

namespace plyline::search {

// Is called from several threads at once.
using AnswerFormat = std::function<std::string(const Question&, const Answer&)>;

// Prints the answers in order, and never waits for input while it owes any. Throws Error, naming the line,
// after answering all before it.
void answer_lines(LineReader& lines, ChessNet& net, const NetOptions& options, const AnswerFormat& format,
                  const std::function<void(std::string_view)>& print);

}  // namespace plyline::search

#include "search/answer_lines.h"

#include <algorithm>
#include <optional>

#include "core/bytes.h"
#include "core/error.h"
#include "core/text.h"
#include "core/thread_pool.h"

namespace plyline::search {
namespace {

// Where each thread has a net of its own. Neighbours often come from one game, and then differ in few rows.
constexpr size_t kTaskLines = 64;
constexpr size_t kTasksPerThread = 16;
// Elsewhere a batch fills a GPU or every core, and is small enough that a large net's answers keep coming.
constexpr size_t kLeastBatchLines = 256;
constexpr size_t kBatchLinesPerThread = 24;

struct HeldLine {
    std::string text;
    uint64_t number = 0;
};

struct TaskResult {
    std::string answers;
    std::optional<std::string> fault;  // Of the line after those.
};

TaskResult answer_some(std::span<const HeldLine> lines, ChessNet& net, const NetOptions& options,
                       const AnswerFormat& format) {
    TaskResult result;
    std::vector<Question> questions;
    questions.reserve(lines.size());
    try {
        for (const HeldLine& line : lines) {
            questions.push_back(parse_question(line.text));
        }
    } catch (const Error& cause) {
        result.fault = fmt::format("line {}: {}", lines[questions.size()].number, cause.what());
    }
    const std::vector<Answer> answers =
        questions.empty() ? std::vector<Answer>() : net.answer_all(questions, options);
    for (size_t index = 0; index < answers.size(); ++index) {
        result.answers += format(questions[index], answers[index]);
    }
    return result;
}

// Fills the front of `room` with one line, and with as many more as have arrived. None only at the end.
std::span<const HeldLine> take_lines(LineReader& lines, std::span<HeldLine> room) {
    size_t count = 0;
    while (count < room.size() && (count == 0 || lines.holds_line())) {
        const std::optional<std::string_view> line = lines.next();
        if (!line) {
            break;
        }
        room[count].text = trim(*line);
        room[count].number = lines.line_number();
        count += is_question(room[count].text) ? 1 : 0;
    }
    return room.first(count);
}

}  // namespace

void answer_lines(LineReader& lines, ChessNet& net, const NetOptions& options, const AnswerFormat& format,
                  const std::function<void(std::string_view)>& print) {
    std::vector<std::unique_ptr<ChessNet>> copies(options.threads);
    std::ranges::generate(copies, [&] { return net.copy_for_thread(); });
    const bool has_copies = copies.front() != nullptr;
    const size_t task_lines =
        has_copies ? kTaskLines : std::max(kLeastBatchLines, kBatchLinesPerThread * options.threads);
    ThreadPool pool(has_copies ? options.threads : 1);
    std::vector<HeldLine> room(task_lines * (has_copies ? kTasksPerThread * pool.size() : 1));
    for (auto held = take_lines(lines, room); !held.empty(); held = take_lines(lines, room)) {
        std::vector<TaskResult> results(divide_up(held.size(), task_lines));
        pool.run(results.size(), [&](size_t task, size_t thread) {
            const std::span<const HeldLine> rest = held.subspan(task * task_lines);
            results[task] = answer_some(rest.first(std::min(task_lines, rest.size())),
                                        has_copies ? *copies[thread] : net, options, format);
        });
        for (const TaskResult& result : results) {
            print(result.answers);
            if (result.fault) {
                throw Error("{}: {}", lines.name(), *result.fault);
            }
        }
    }
}

}  // namespace plyline::search

#include "search/answer_lines.h"

#include <gtest/gtest.h>

#include "support/test_files.h"

namespace plyline::search {
namespace {

// It answers with the move number.
class CountingNet final : public ChessNet {
public:
    explicit CountingNet(bool has_copies) : has_copies_(has_copies) {}

    std::string name() const override { return "counting"; }
    Answer answer(const Question& question, const NetOptions& /*options*/) override {
        return {std::to_string(question.game.position().fullmove_number())};
    }
    std::unique_ptr<ChessNet> copy_for_thread() const override {
        return has_copies_ ? std::make_unique<CountingNet>(true) : nullptr;
    }
    std::unique_ptr<Searcher> make_searcher(const NetOptions& /*options*/) const override { return nullptr; }

private:
    bool has_copies_;
};

TEST(AnswerLines, AllBeforeABadLineAreAnsweredInOrderAndNoneAfterIt) {
    const std::string board = "4k3/8/8/8/8/8/8/4K3 w - - 0 ";
    std::string text = "# A comment\r\n\r\n";
    std::string expected;
    for (int number = 1; number <= 9000; ++number) {
        text += number == 7000 ? "bad\r\n" : board + std::to_string(number) + "\r\n";
        expected += number < 7000 ? std::to_string(number) + " " : "";
    }
    const ScratchFolder folder;
    for (const bool has_copies : {false, true}) {
        LineReader lines(folder.write("questions", text));
        CountingNet net(has_copies);
        std::string printed;
        const auto format = [](const Question& /*question*/, const Answer& answer) {
            return answer.text + " ";
        };
        const auto print = [&](std::string_view answers) { printed += answers; };
        EXPECT_TRUE(
            fails_with([&] { answer_lines(lines, net, {.threads = 3}, format, print); }, "line 7002"));
        EXPECT_EQ(printed, expected);
    }
}

}  // namespace
}  // namespace plyline::search

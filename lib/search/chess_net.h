// The part of a net family that answers for chess positions and plays.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "search/batch_evaluator.h"
#include "search/evaluator.h"
#include "search/question.h"
#include "search/searcher.h"

namespace plyline::search {

inline const std::vector<std::string> history_fill_names = {"no", "always", "fen_only"};

// A net takes those that mean something to it.
struct NetOptions {
    size_t hash_mebibytes = 16;
    // What a net that sees earlier positions is shown before the first: one of history_fill_names.
    std::string history_fill = "fen_only";
    // A net with a policy plays its first choice, with no search.
    bool is_policy_only = false;
    // The most positions that a search gives the net at once, or 0 for as many as suit the net.
    size_t search_batch_size = 0;

    // Whether an Answer must have its fields as well as its text.
    bool wants_fields = true;

    // For one call of a net that gains from batches. Its answers do not depend on the threads.
    size_t threads = 1;
    std::string device = "cpu";  // As train-step's --device.
    // Of a net that has several.
    std::string policy_head = "vanilla";
    std::string value_head = "winner";

    bool operator==(const NetOptions&) const = default;
};

struct Answer {
    std::string text;                                         // Fields with tabs between.
    std::vector<std::pair<std::string, std::string>> fields;  // By name, each as a JSON value.

    // What net-eval prints, with the end of the line.
    std::string line(const Question& question) const { return text + '\t' + question.text() + '\n'; }
};

class ChessNet {
public:
    virtual ~ChessNet() = default;

    // Its shape: "chess768:hidden=512".
    virtual std::string name() const = 0;

    // As the net's own engine computes it.
    virtual Answer answer(const Question& question, const NetOptions& options) = 0;

    // The same for each, which for some nets is faster than one at a time.
    virtual std::vector<Answer> answer_all(std::span<const Question> questions, const NetOptions& options) {
        std::vector<Answer> answers;
        for (const Question& question : questions) {
            answers.push_back(answer(question, options));
        }
        return answers;
    }

    // The same net, for another thread to ask. Null if answer_all() uses the threads itself.
    virtual std::unique_ptr<ChessNet> copy_for_thread() const { return nullptr; }

    // The result may outlive this. See make_alpha_beta() and make_puct().
    virtual std::unique_ptr<Searcher> make_searcher(const NetOptions& options) const = 0;

    // Likewise. Null unless it is a net for the alpha-beta search.
    virtual std::unique_ptr<Evaluator> make_evaluator() const { return nullptr; }

    // Likewise. Null unless it is a net that gains from batches.
    virtual std::unique_ptr<BatchEvaluator> make_batch_evaluator(const NetOptions& /*options*/) const {
        return nullptr;
    }
};

}  // namespace plyline::search

#include "tune/parameter.h"

#include "core/random.h"
#include "support/test_files.h"
#include "tune/result_text.h"

namespace plyline::tune {
namespace {

std::vector<Parameter> parameters_in(std::string_view text) {
    const ScratchFolder folder;
    Log log;
    return read_parameters(folder.write("spsa.txt", text), log);
}

TEST(ParameterLines, MeanTheSameHoweverTheyWereSaved) {
    const std::vector<Parameter> expected = {{"King Safety", true, 100, -20, 400, 12.5, 0.002},
                                             {"lmr[0]", false, 0.75, 0.5, 2, 0.05, 0.01}};
    for (const std::string_view text : {
             "King Safety, int, 100, -20, 400, 12.5, 0.002\nlmr[0], float, 0.75, 0.5, 2, 0.05, 0.01\n",
             "\xEF\xBB\xBFKing "
             "Safety,INT,100.0,-20.0,400.0,12.5,2e-3\r\n\r\nlmr[0],Float,.75,0.5,+2,0.05,0.01",
             "# Search\nKing Safety,\tint,\t100, -20, 400, 12.5, 0.002  # was 90, once\n// old, int, 1\n"
             "  lmr[0] , float, 0.75, 0.5, 2, 0.05, 0.01,\n,,,\n",
             "Name;Type;Value;Min;Max;C_end;R_end\n\"King Safety\";int;100;-20;400;12.5;0.002\n"
             "lmr[0];float;0.75;0.5;2;0.05;0.01\n",
             "```\nKing "
             "Safety\tint\t100\t-20\t400\t12.5\t0.002\nlmr[0]\tfloat\t0.75\t0.5\t2\t0.05\t0.01\n```\n",
             "Stockfish 17 by the Stockfish developers (see AUTHORS file)\nKing "
             "Safety,100,-20,400,12.5,0.0020\n"
             "lmr[0], float, 0.75, 0.5, 2, 0.05, 0.01\n",
         }) {
        EXPECT_EQ(parameters_in(text), expected) << text;
    }
}

TEST(ParameterLines, ABadOneIsNamedWithItsCause) {
    for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
             {"\n# nothing\n", "it has no line of the form"},
             {"a, 12\n", "line 1: it has 2 fields"},
             {"a int 1 0 2 1 0.002\n", "line 1: it has 1 field"},
             {"a, int, 1, 0, 2, 1\n", "it has 6 fields"},
             {"a, int, 1, 0, 2, 1, 0,002\n", "it has 8 fields"},
             {"a;int;1;0;2;1;0,002\n", "its r_end is '0,002', not a number"},
             {"a, long, 1, 0, 2, 1, 0.002\n", "the type is 'long'"},
             {"a, int, nan, 0, 2, 1, 0.002\n", "its value is 'nan'"},
             {"a, int, 3, 0, 2, 1, 0.002\n", "'a': its value 3 is not between"},
             {"a, 0.7, 0.5, 2, 0.1, 0.002\n", "unless its type is float"},
             {"a, float, 1, 0, 2, 0, 0.002\n", "must be above 0"},
             {"a, int, 1, 0, 2, 1, 0\n", "must be above 0"},
             {"a, int, 1, 0, 1e300, 1, 0.002\n", "beyond"},
             {"a\x1b, int, 1, 0, 2, 1, 0.002\n", "without control characters"},
             {"a, 1, 0, 2, 1, 0.002\n\nA, 1, 0, 2, 1, 0.002\n", "line 3: 'A' is listed twice"},
             {"a, 1, 0, 2, 1, 0.002\nb\n", "line 2: it has 1 field"},
             {"name, value, min, max, r_end, c_end\na, 1, 0, 2, 0.002, 1\n", "must stand in the order"},
         }) {
        EXPECT_TRUE(fails_with([&lines = text] { parameters_in(lines); }, cause)) << text;
    }
}

TEST(ParameterLines, AreReadAsTheyWereWritten) {
    Random random(1);
    std::vector<Parameter> parameters;
    for (int number = 0; number < 200; ++number) {
        const double min = static_cast<double>(random.below(2000)) - 1000;
        const auto range = static_cast<double>(random.below(1000));
        parameters.push_back({fmt::format("p {}", number), random.below(2) == 0,
                              min + range * random.uniform(), min, min + range, random.uniform(),
                              1e-6 * random.uniform()});
    }
    EXPECT_EQ(parameters_in(parameter_lines(parameters)), parameters);
}

TEST(ResultText, RoundsAsOpenBenchDoesAndQuotesForAShell) {
    const TuneState state = {
        .settings = {.parameters = {{"Even"}, {"Zero"}, {"King's $x"}, {"lmr[0]", false}}},
        .values = {42.5, -0.2, 7.6, 0.125}};
    EXPECT_EQ(result_text(state),
              "option.Even=42 option.Zero=0 'option.King'\\''s $x=8' 'option.lmr[0]=0.125'\n\n"
              "Even, 42\nZero, 0\nKing's $x, 8\nlmr[0], 0.125\n");
}

}  // namespace
}  // namespace plyline::tune

#include "core/recipe_file.h"

#include "support/test_files.h"

namespace plyline {
namespace {

// "KEY=VALUE;" for each line.
std::string read_recipe(std::string_view contents) {
    const ScratchFolder folder;
    std::string text;
    for (const RecipeLine& line : read_recipe_file(folder.write("recipe", contents))) {
        text += line.key + "=" + line.value + ";";
    }
    return text;
}

}  // namespace

TEST(RecipeFile, ALineMeansTheSameHoweverItIsTyped) {
    for (const char* text :
         {"batch-size = 8\n", "batch_size=8", "--batch-size = 8", "Batch-Size\t=\t8  \r\n\r\n",
          "\xEF\xBB\xBF# a\rbatch-size = 8\r", "  batch-size = 8 # why\n", "batch-size = 8\t# why",
          "batch-size = \"8\" # why", "batch-size = '8'", "batch-size = \u201C8\u201D",
          "batch-size\u00A0=\u00A08\u00A0", "batch-size = 8\u00A0# why", "batch-size = 8\n\x1A"}) {
        EXPECT_EQ(read_recipe(text), "batch-size=8;") << text;
    }
}

TEST(RecipeFile, AValueKeepsWhatIsPartOfIt) {
    EXPECT_EQ(
        read_recipe("net = chess768:hidden=512\nrun = Runs/a#1\nto = \" a # b \"\nstart =\ninit = # none"),
        "net=chess768:hidden=512;run=Runs/a#1;to= a # b ;start=;init=;");
}

TEST(RecipeFile, WhatIsNoRecipeIsRefusedByLine) {
    EXPECT_TRUE(fails_with([] { read_recipe("a = 1\nlr 0.1\n"); }, "line 2: expected 'key = value'"));
    EXPECT_TRUE(fails_with([] { read_recipe("run = \"a\n"); }, "line 1: the quotes"));
    EXPECT_TRUE(fails_with([] { read_recipe("run = \"a\" b\n"); }, "line 1: the quotes"));
}

}  // namespace plyline

#include "project/roles.h"

#include "base/path.h"
#include "project/walk.h"
#include "util/file.h"

#include <string.h>

#define TRAINING_WORDS "train training trainer trainval pretrain pretraining finetune"
#define TOOL_WORDS                                                                                 \
    "convert create data dataset demo download eval evaluate export inference make plot predict "  \
    "prepare preprocess split utils visualize"
#define EXAMPLE_WORDS                                                                              \
    "archive benchmark benchmarking benchmarks contrib demo demos deprecated example examples "    \
    "extras legacy old research samples third tutorial tutorials"

/* A script's score is the sum of these, less one for each folder above it. */
enum {
    SCORE_OUTSIDE_EXAMPLES = 1000,
    SCORE_NAMED_TRAIN = 500,
    SCORE_MENTIONS_TRAINING = 400,
    SCORE_NAMED_MAIN = 300,
    SCORE_TRAINS = 200,
    SCORE_IN_README = 50,
};

enum { MAX_MAIN_DEPTH = 2, MAX_SCRIPT_BYTES = 1 << 20 };

bool roles_is_aside(const char *path)
{
    SCOPED_POOL(scratch);
    const char *file = text_format(scratch, "/%.*s", (int)strcspn(path, ":"), path);
    return TEXT_MATCHES_ANY(file, "*.ipynb", "*/test/*", "*/tests/*", "*/testing/*", "*_test.py",
                            "*/test_*", "*/test-*", "*/conftest.py", "/doc/*", "/docs/*",
                            "*/setup*.py", "*/versioneer.py", "*/build/*");
}

/* Whether it has a main guard, or a loop or a call at its top level. */
static bool is_script(struct pool *pool, const char *text)
{
    EACH (line, text_split(pool, text, "\n")) {
        size_t name = strspn(*line, TEXT_LETTERS TEXT_DIGITS "_.");
        if (TEXT_MATCHES_ANY(*line, "if __name__*", "for *:*", "while *:*", "with *:*",
                             "*=*.parse_args(*", "@*.automain*") ||
            (name && (*line)[name] == '(' && !TEXT_MATCHES_ANY(*line, "*flags.*", "sys.*")))
            return true;
    }
    return false;
}

static int score_name(const char *name, const char *text)
{
    if (text_equal(name, "train.py"))
        return SCORE_NAMED_TRAIN;
    if (walk_path_mentions(name, TOOL_WORDS) && !text_after(name, "train"))
        return 0;
    if (walk_path_mentions(name, TRAINING_WORDS))
        return SCORE_MENTIONS_TRAINING;
    if (TEXT_MATCHES_ANY(name, "main.py", "run.py", "__main__.py"))
        return SCORE_NAMED_MAIN;
    return TEXT_MATCHES_ANY(text, "*.fit(*", "*.fit_generator(*", "*.minimize(*", "*.train(*",
                            "*.apply_gradients(*", "*train_op*")
               ? SCORE_TRAINS
               : 0;
}

static bool is_for_another_framework(const char *text)
{
    return TEXT_MATCHES_ANY(text, "*import torch*", "*from torch*", "*import jax*") &&
           !TEXT_MATCHES_ANY(text, "*import tensorflow*", "*from tensorflow*", "*import keras\n*",
                             "*from keras *", "*from keras.*");
}

/* A folder with requirements of its own is a project apart, such as a paper's code, if it is beside
 * a package or they are left out. */
static bool is_project_apart(const struct project *project, const char *file)
{
    SCOPED_POOL(scratch);
    for (const char *slash = strchr(file, '/'); slash; slash = strchr(slash + 1, '/')) {
        const char *name = text_slice(scratch, file, (size_t)(slash - file));
        const char *folder = path_join(scratch, project->folder, name);
        bool is_top_package = !strchr(name, '/') && file_find_first(scratch, folder, "__init__.py");
        bool is_read = strings_contain(project->declarations,
                                       text_format(scratch, "%s/requirements.txt", name));
        if (!is_top_package && file_find_first(scratch, folder, "requirements.txt") &&
            (project->is_package || !is_read))
            return true;
    }
    return false;
}

/* 0 for a file that is no training script. */
static int score_file(const struct project *project, const char *file, const char *readme)
{
    SCOPED_POOL(scratch);
    const char *path = path_join(scratch, project->folder, file);
    if (!text_ends_with(file, ".py") || roles_is_aside(file) ||
        fs_inspect(path).size > MAX_SCRIPT_BYTES)
        return 0;
    const char *text = file_text_or_empty(scratch, project->folder, file);
    int score = score_name(text_lower(scratch, path_name(file)), text);
    if (!score || !(text_equal(file, "train.py") || is_script(scratch, text)))
        return 0;
    int depth = (int)text_split(scratch, file, "/").count - 1;
    if (depth <= MAX_MAIN_DEPTH && !walk_path_mentions(path_parent(scratch, file), EXAMPLE_WORDS) &&
        !is_project_apart(project, file) && !is_for_another_framework(text))
        score += SCORE_OUTSIDE_EXAMPLES;
    if (strstr(readme, path_name(file)))
        score += SCORE_IN_README;
    return score - depth;
}

static struct strings best_scripts(const struct project *project, int least)
{
    SCOPED_POOL(scratch);
    const char *path = file_find_first(scratch, project->folder, "README.md readme.md README.rst");
    const char *readme = path ? file_try_read_text(scratch, path) : NULL;
    struct strings best = {0};
    EACH (file, project->code_files) {
        int score = score_file(project, *file, readme ? readme : "");
        if (score > least)
            best = (struct strings){0};
        if (score >= least) {
            least = score;
            STRINGS_ADD(project->pool, &best, *file);
        }
    }
    return best;
}

const char *roles_training_script(const struct project *project)
{
    struct strings best = best_scripts(project, 1);
    return best.count ? best.items[0] : NULL;
}

struct strings roles_main_scripts(const struct project *project)
{
    struct strings scripts = best_scripts(project, SCORE_OUTSIDE_EXAMPLES);
    /* With no package either, an example is the only way in. */
    return scripts.count || project->is_package ? scripts : best_scripts(project, SCORE_TRAINS);
}

static bool is_named_in_setup(const struct project *project, const char *name)
{
    SCOPED_POOL(scratch);
    struct strings files = STRINGS("setup.py", "setup.cfg", "pyproject.toml");
    EACH (file, files) {
        const char *text = text_lower(scratch, file_text_or_empty(scratch, project->folder, *file));
        text = text_join(scratch, text_split(scratch, text, " '\""), "");
        EACH (word, text_split(scratch, text_replace(scratch, text, "-", "_"), "\n(){},"))
            if (text_equal(text_after(*word, "name="), text_lower(scratch, name)))
                return true;
    }
    return false;
}

struct strings roles_packages(const struct project *project)
{
    struct pool *pool = project->pool;
    struct strings tops = {0};
    struct strings packages = {0};
    if (!project->is_package)
        return packages;
    EACH (file, project->code_files) {
        const char *path = text_after(*file, "src/") ? text_after(*file, "src/") : *file;
        const char *top = text_slice(pool, path, strcspn(path, "/."));
        if (roles_is_aside(*file) || !text_consists_of(top, TEXT_LETTERS TEXT_DIGITS "_"))
            continue;
        strings_add_once(pool, &tops, top);
        if (text_equal(path + strlen(top), "/__init__.py") &&
            !walk_path_mentions(top, EXAMPLE_WORDS))
            strings_add_once(pool, &packages, top);
    }
    EACH (top, tops)
        if (is_named_in_setup(project, *top))
            return text_split(pool, *top, "");
    return packages;
}

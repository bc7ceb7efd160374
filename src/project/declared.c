#include "base/path.h"
#include "env/tensorflow.h"
#include "format/python_tokens.h"
#include "format/requirements_file.h"
#include "format/simple_index.h"
#include "project/readers.h"
#include "project/walk.h"

#include <stdlib.h>
#include <string.h>

/* Adds a URL or a path. The path becomes absolute, because pip may start in another folder. */
static void add_location(struct project *project, const struct requirement *line, const char *place)
{
    struct pool *pool = project->pool;
    const char *target = line->text;
    if (*target == '-')
        target += strcspn(target, " =") + strspn(target + strcspn(target, " ="), " =");
    struct need need = {.extras = "", .specifiers = "", .marker = "", .place = place};
    const char *egg = strstr(target, "#egg=");
    if (egg || text_ends_with(target, ".whl")) {
        const char *name = egg ? egg + strlen("#egg=") : path_name(target);
        need.package =
            simple_index_project(pool, text_slice(pool, name, strcspn(name, egg ? "&[ " : "-")));
    }
    need.is_local = line->is_local;
    need.location = target;
    if (line->is_local && !path_is_absolute(target) && !text_after(target, "file:"))
        need.location = path_normalize(
            pool, path_join(pool, project->folder, text_slice(pool, target, strcspn(target, "["))));
    if (matrix_is_tensorflow(need.package))
        notes_read_line(project, text_slice(pool, place, (size_t)(strrchr(place, ':') - place)),
                        strtoul(strrchr(place, ':') + 1, NULL, 10), path_name(target));
    else if (!text_equal(need.location, project->folder))
        LIST_ADD(pool, &project->needs, need);
}

static void read_requirements(struct project *project, const char *file)
{
    struct pool *pool = project->pool;
    requirement_list lines = {0};
    struct strings skipped = {0};
    requirements_file_read_lenient(pool, path_join(pool, project->folder, file), &lines, &skipped);
    EACH (line, lines) {
        const char *inside = path_below(line->place, project->folder);
        const char *place = inside ? inside : line->place;
        if (line->is_option) {
            STRINGS_ADD(pool, &skipped,
                        text_format(pool, "%s: pip keeps your settings in place of %.*s", place,
                                    (int)strcspn(line->text, " ="), line->text));
        } else if (line->project) {
            struct need need = project_parse_need(project, line->text, place);
            need.is_local = line->is_local;
            project_add_need(project, need);
        } else {
            add_location(project, line, place);
        }
    }
    const char *folder = text_format(pool, "%s/", project->folder);
    EACH (message, skipped)
        STRINGS_ADD(pool, &project->skipped, text_replace(pool, *message, folder, ""));
    /* Some of these files are prose, with lines such as "TensorFlow 1.12". */
    if (skipped.count)
        notes_read(project, file);
}

/* A setup.py. Only the dependencies that it spells out can be known, not those it computes. */
struct script {
    struct project *project;
    const char *file;
    const struct token *tokens;
    struct strings followed; /* the variables that have been read */
};

static struct need parse_need_token(const struct script *script, const struct token *string,
                                    const char *name)
{
    struct project *project = script->project;
    const char *line = text_format(project->pool, "%s%s", name, token_text(project->pool, string));
    return project_parse_need(project, text_replace(project->pool, line, "\\", ""),
                              project_place(project, script->file, string->line));
}

static bool ends_item(const struct token *token)
{
    return token_is(token, ",") || token_nesting(token) < 0 || token->kind == TOKEN_BREAK;
}

static const struct token *read_expression(struct script *script, const struct token *at);

static void follow_variable(struct script *script, const struct token *name)
{
    enum { MAX_VARIABLES = 32 };
    const char *word = token_text(script->project->pool, name);
    if (strings_contain(script->followed, word) || script->followed.count == MAX_VARIABLES)
        return;
    STRINGS_ADD(script->project->pool, &script->followed, word);
    for (const struct token *at = script->tokens; at->kind != TOKEN_END;
         at = token_next_statement(at))
        if (token_is(at, word) && token_is(at + 1, "="))
            read_expression(script, at + 2);
}

/* Takes the strings in lists, and in the variables that are named. What a call or a subscript holds
 * is something else, such as a file's name. Returns the token after the expression. */
static const struct token *read_expression(struct script *script, const struct token *at)
{
    int depth = 0;
    int call_depth = 0;
    for (; at->kind != TOKEN_BREAK && (depth || !ends_item(at)); at++) {
        depth += token_nesting(at);
        bool follows_value = at[-1].kind == TOKEN_NAME || token_nesting(at - 1) < 0;
        if (!call_depth && token_nesting(at) > 0 && follows_value)
            call_depth = depth;
        call_depth = depth < call_depth ? 0 : call_depth;
        bool is_item = (token_is(at - 1, ",") || token_nesting(at - 1) > 0) && ends_item(at + 1);
        if (!call_depth && at->kind == TOKEN_STRING && at->length && is_item)
            project_add_need(script->project, parse_need_token(script, at, ""));
        if (!call_depth && at->kind == TOKEN_NAME)
            follow_variable(script, at);
    }
    return at;
}

static bool assigns_to(const struct token *token, const char *keyword)
{
    SCOPED_POOL(scratch);
    if (token->kind == TOKEN_STRING)
        return token_is(token + 1, ":") && text_equal(token_text(scratch, token), keyword);
    return token_is(token, keyword) && token_is(token + 1, "=");
}

static void read_setup_py(struct project *project, const char *file)
{
    SCOPED_POOL(scratch);
    const char *text = project_read_text(scratch, project, file);
    struct script script = {.project = project, .file = file};
    script.tokens = python_tokenize(scratch, text ? text : "");
    for (const struct token *at = script.tokens; at->kind != TOKEN_END; at++) {
        project->is_package |= token_is(at + 1, "(") && at->kind == TOKEN_NAME &&
                               text_ends_with(token_text(scratch, at), "setup") &&
                               !token_is(at - 1, "def");
        if (assigns_to(at, "install_requires")) {
            at = read_expression(&script, at + 2);
        } else if (assigns_to(at, "python_requires") && at[2].kind == TOKEN_STRING) {
            project_add_claim(project, parse_need_token(&script, at + 2, "python "));
        } else if (at->kind == TOKEN_STRING) {
            /* Many scripts choose tensorflow or tensorflow-gpu in a function of their own. */
            struct need need = parse_need_token(&script, at, "");
            if (matrix_is_tensorflow(need.package) && strspn(need.specifiers, "<>=~"))
                project_add_claim(project, need);
        }
    }
}

/* The most trusted first. Names are in lower case. */
static const struct {
    const char *pattern;
    void (*read)(struct project *project, const char *file);
    bool is_last_resort; /* its packages count only when no other file lists any */
    bool is_at_top_only;
} kinds[] = {
    {"*gpu*.txt", read_requirements},
    {"requirements.txt", read_requirements},
    {"*.txt", read_requirements},
    {"*.in", read_requirements, .is_last_resort = true},
    {"pyproject.toml", manifests_read_toml, .is_at_top_only = true},
    {"setup.cfg", manifests_read_setup_cfg, .is_at_top_only = true},
    {"setup.py", read_setup_py, .is_at_top_only = true},
    {"pipfile", manifests_read_toml, .is_last_resort = true},
    {"*gpu*ml", manifests_read_conda, .is_last_resort = true},
    {"*ml", manifests_read_conda, .is_last_resort = true},
};

static size_t kind_of(struct pool *pool, const char *file)
{
    size_t kind = 0;
    const char *name = text_lower(pool, path_name(file));
    while (kind < COUNT_OF(kinds) && !text_matches(name, kinds[kind].pattern))
        kind++;
    return kind;
}

static void read_in_order(struct project *project, struct strings files)
{
    SCOPED_POOL(scratch);
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        EACH (file, files) {
            if (kind_of(scratch, *file) != kind ||
                (kinds[kind].is_at_top_only && strchr(*file, '/')))
                continue;
            STRINGS_ADD(project->pool, &project->declarations, *file);
            size_t before = project->needs.count;
            kinds[kind].read(project, *file);
            if (before && kinds[kind].is_last_resort)
                project->needs.count = before;
        }
    }
}

void declared_read(struct project *project, struct strings files)
{
    SCOPED_POOL(scratch);
    static const char ignored_words[] =
        "doc docs readthedocs rtd sphinx dev develop development test tests testing lint ci "
        "optional extra extras tpu mac macos osx rocm jetson torch pytorch recipe meta old legacy "
        "deprecated archive third vendor";
    struct strings top = {0};
    struct strings nested = {0};
    EACH (file, files) {
        bool is_top = !strchr(*file, '/') || text_after(*file, "requirements/");
        if (!walk_path_mentions(*file, ignored_words))
            LIST_ADD(scratch, is_top ? &top : &nested, *file);
    }
    read_in_order(project, top);
    if (project->needs.count || project->claims.count || !nested.count)
        return;
    /* A collection of projects has files for each, so only those of the nearest folder count. */
    struct strings nearest = {0};
    EACH (file, nested)
        if (text_equal(path_parent(scratch, *file), path_parent(scratch, nested.items[0])))
            LIST_ADD(scratch, &nearest, *file);
    read_in_order(project, nearest);
}

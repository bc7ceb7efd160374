#include "base/path.h"
#include "format/python_tokens.h"
#include "format/settings.h"
#include "project/needs.h"
#include "project/readers.h"

#include <string.h>

enum { MAX_VARIABLES = 32, MAX_EXTRAS = 200 };

/* A setup.py. Only the dependencies that it spells out can be known, not those it computes. */
struct script {
    struct project *project;
    const char *file;
    const struct token *tokens;
};

/* What an expression holds. */
struct contents {
    need_list needs;
    struct strings followed; /* the variables that have been read */
    bool has_call;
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

static const struct token *read_expression(const struct script *script, const struct token *at,
                                           struct contents *contents);

static void follow_variable(const struct script *script, const struct token *name,
                            struct contents *contents)
{
    struct pool *pool = script->project->pool;
    const char *word = token_text(pool, name);
    if (strings_contain(contents->followed, word) || contents->followed.count == MAX_VARIABLES)
        return;
    STRINGS_ADD(pool, &contents->followed, word);
    for (const struct token *at = script->tokens; at->kind != TOKEN_END;
         at = token_next_statement(at))
        if (token_is(at, word) && token_is(at + 1, "="))
            read_expression(script, at + 2, contents);
}

/* Takes the strings in lists, and in the variables that are named. What a call or a subscript holds
 * is something else, such as a file's name. Returns the token after the expression. */
static const struct token *read_expression(const struct script *script, const struct token *at,
                                           struct contents *contents)
{
    int depth = 0;
    int call_depth = 0;
    for (; at->kind != TOKEN_BREAK && (depth || !ends_item(at)); at++) {
        depth += token_nesting(at);
        bool follows_value = at[-1].kind == TOKEN_NAME || token_nesting(at - 1) < 0;
        if (!call_depth && token_nesting(at) > 0 && follows_value)
            call_depth = depth;
        call_depth = depth < call_depth ? 0 : call_depth;
        contents->has_call |= call_depth > 0;
        bool is_item = (token_is(at - 1, ",") || token_nesting(at - 1) > 0) && ends_item(at + 1);
        if (!call_depth && at->kind == TOKEN_STRING && at->length && is_item)
            LIST_ADD(script->project->pool, &contents->needs, parse_need_token(script, at, ""));
        if (!call_depth && at->kind == TOKEN_NAME)
            follow_variable(script, at, contents);
    }
    return at;
}

/* The key, if the token starts `key=` or `"key":`. Otherwise NULL. */
static const char *key_at(struct pool *pool, const struct token *token)
{
    bool is_key = (token->kind == TOKEN_STRING && token_is(token + 1, ":")) ||
                  (token->kind == TOKEN_NAME && token_is(token + 1, "="));
    return is_key ? token_text(pool, token) : NULL;
}

/* Reads the groups of a dictionary that is spelled out, or of the variable that holds one. */
static void read_extras(const struct script *script, const struct token *at)
{
    struct project *project = script->project;
    const char *name = token_text(project->pool, at);
    for (const struct token *statement = script->tokens; statement->kind != TOKEN_END;
         statement = token_next_statement(statement))
        if (token_is(statement, name) && token_is(statement + 1, "="))
            at = statement + 2;
    at += token_is(at, "dict");
    if (token_nesting(at) <= 0)
        return;
    struct strings unused = {0};
    for (size_t count = 0; count < MAX_EXTRAS && key_at(project->pool, at + 1); count++) {
        struct contents contents = {0};
        const char *group = token_text(project->pool, at + 1);
        at = read_expression(script, at + 3, &contents);
        needs_add_extra(project, group, contents.needs, &unused);
        if (!token_is(at, ","))
            break;
    }
    project_skip_optional(project, script->file, unused);
}

/* A script that computes its list nearly always takes it from a file that it names. */
static void read_named_files(const struct script *script, size_t line)
{
    struct project *project = script->project;
    struct pool *pool = project->pool;
    struct strings tried = {0};
    bool is_found = false;
    for (const struct token *at = script->tokens; at->kind != TOKEN_END; at++) {
        const char *name = at->kind == TOKEN_STRING ? token_text(pool, at) : "";
        if (!TEXT_MATCHES_ANY(name, "*.txt", "*.in", "*.pip") || walk_is_for_other_use(name) ||
            strings_contain(tried, name) || tried.count == MAX_VARIABLES)
            continue;
        STRINGS_ADD(pool, &tried, name);
        /* As in os.path.join(here, "pip", "base.txt"), or here / "pip" / "base.txt". */
        if ((token_is(at - 1, ",") || token_is(at - 1, "/")) && at[-2].kind == TOKEN_STRING)
            name = path_join(pool, token_text(pool, at - 2), name);
        if (!walk_path_mentions(name, "requirements requirement requires reqs deps dependencies") &&
            !requirements_recognize(project, name))
            continue;
        is_found = true;
        EACH (known, project->declarations)
            name = name && text_equal(path_name(*known), path_name(name)) ? NULL : name;
        if (name)
            requirements_include(project, script->file, at->line, name + strspn(name, "/"));
    }
    if (!is_found)
        project_skip(project,
                     "%s:%zu: the requirements that it computes are left out until it has run",
                     script->file, line);
}

static void read_requirements(const struct script *script, const struct token *at)
{
    struct contents contents = {0};
    read_expression(script, at, &contents);
    EACH (need, contents.needs)
        project_add_need(script->project, *need);
    if (contents.has_call || (contents.followed.count && !contents.needs.count))
        read_named_files(script, at->line);
}

void setuptools_read_script(struct project *project, const char *file)
{
    SCOPED_POOL(scratch);
    const char *text = project_read_declaration(project, file);
    struct python_lexer lexer = python_lexer_start(text ? text : "");
    struct script script = {
        .project = project, .file = file, .tokens = python_tokenize(scratch, &lexer)};
    if (*lexer.at)
        project_skip(project, "%s is left out from line %zu on: it is too long", file, lexer.line);
    const struct token *required = NULL;
    const struct token *extras = NULL;
    for (const struct token *at = script.tokens; at->kind != TOKEN_END; at++) {
        const char *key = key_at(scratch, at);
        project->is_package |= token_is(at + 1, "(") && at->kind == TOKEN_NAME &&
                               text_ends_with(token_text(scratch, at), "setup") &&
                               !token_is(at - 1, "def");
        if (text_equal(key, "install_requires"))
            required = at + 2;
        else if (text_equal(key, "extras_require"))
            extras = at + 2;
        else if (text_equal(key, "python_requires") && at[2].kind == TOKEN_STRING)
            project_add_claim(project, parse_need_token(&script, at + 2, "python "));
    }
    if (required)
        read_requirements(&script, required);
    if (extras)
        read_extras(&script, extras);

    /* Many scripts choose tensorflow or tensorflow-gpu in a function of their own. */
    for (const struct token *at = script.tokens; at->kind != TOKEN_END; at++) {
        /* Prose has no operator, as in "TensorFlow 2.0 port", or comes in pieces. */
        if (at->kind != TOKEN_STRING || !strpbrk(token_text(scratch, at), "<>=~") ||
            at[-1].kind == TOKEN_STRING)
            continue;
        struct need need = parse_need_token(&script, at, "");
        if (strspn(need.specifiers, "<>=~") && matrix_is_tensorflow(need.package))
            project_add_claim(project, need);
    }
}

/* The requirements in the lines of a value. `text` is the file's, from that setting's line on. */
static need_list parse_value(struct project *project, const char *file, const char *text,
                             const struct setting *setting)
{
    struct pool *pool = project->pool;
    need_list needs = {0};
    size_t number = setting->line;
    EACH (line, text_split(pool, setting->value, "\n")) {
        const char *found = strstr(text, *line);
        number += text_line_number(text, found) - 1;
        text = found ? found : text;
        LIST_ADD(pool, &needs,
                 project_parse_need(project, text_slice(pool, *line, strcspn(*line, "#")),
                                    project_place(project, file, number)));
    }
    return needs;
}

void setuptools_read_config(struct project *project, const char *file)
{
    struct pool *pool = project->pool;
    const char *text = project_read_declaration(project, file);
    setting_list settings = {0};
    struct error why;
    if (!text)
        return;
    if (!settings_parse_ini(pool, text, &settings, &why)) {
        project_skip_file(project, file, &why);
        return;
    }
    struct strings unused = {0};
    size_t line = 1;
    EACH (setting, settings) {
        for (; line < setting->line; line++)
            text = strchr(text, '\n') + 1;
        const char *key = text_replace(pool, setting->key, "-", "_");
        const char *group = text_after(key, "options.extras_require.");
        const char *files = text_after(setting->value, "file:");
        if (text_equal(key, "options.python_requires")) {
            project_add_claim(
                project, project_parse_need(project, text_format(pool, "python %s", setting->value),
                                            project_place(project, file, line)));
        } else if (text_equal(key, "options.install_requires") && files) {
            EACH (name, text_split(pool, files, ", \n"))
                requirements_include(project, file, line, *name);
        } else if (text_equal(key, "options.install_requires")) {
            EACH (need, parse_value(project, file, text, setting))
                project_add_need(project, *need);
        } else if (group && files) {
            STRINGS_ADD(pool, &unused, group);
        } else if (group) {
            needs_add_extra(project, group, parse_value(project, file, text, setting), &unused);
        }
    }
    project_skip_optional(project, file, unused);
}

#include "project/setup_py.h"

#include "env/tensorflow.h"
#include "format/python_tokens.h"

#include <string.h>

struct script {
    struct project *project;
    const char *file;
    const struct token *tokens;
    struct strings followed; /* the variables that have been read */
};

static struct need need_in(const struct script *script, const struct token *string,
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
            project_add_need(script->project, need_in(script, at, ""));
        if (!call_depth && at->kind == TOKEN_NAME)
            follow_variable(script, at);
    }
    return at;
}

static bool sets(const struct token *token, const char *keyword)
{
    SCOPED_POOL(scratch);
    if (token->kind == TOKEN_STRING)
        return token_is(token + 1, ":") && text_equal(token_text(scratch, token), keyword);
    return token_is(token, keyword) && token_is(token + 1, "=");
}

void setup_py_read(struct project *project, const char *file)
{
    SCOPED_POOL(scratch);
    const char *text = project_read_text(scratch, project, file);
    struct script script = {project, file, python_tokenize(scratch, text ? text : "")};
    for (const struct token *at = script.tokens; at->kind != TOKEN_END; at++) {
        project->is_package |= token_is(at + 1, "(") && at->kind == TOKEN_NAME &&
                               text_ends_with(token_text(scratch, at), "setup") &&
                               !token_is(at - 1, "def");
        if (sets(at, "install_requires")) {
            at = read_expression(&script, at + 2);
        } else if (sets(at, "python_requires") && at[2].kind == TOKEN_STRING) {
            project_add_claim(project, need_in(&script, at + 2, "python "));
        } else if (at->kind == TOKEN_STRING) {
            /* Many pick between tensorflow and tensorflow-gpu in a function of their own. */
            struct need need = need_in(&script, at, "");
            if (tensorflow_is_project(need.package) && strspn(need.specifiers, "<>=~"))
                project_add_claim(project, need);
        }
    }
}

#include "format/notebook.h"
#include "format/python_tokens.h"
#include "format/settings.h"
#include "project/readers.h"
#include "project/walk.h"

#include <string.h>

enum { MAX_IMPORTED_NAMES = 5000, MAX_NAME_BYTES = 500, MAX_COMMANDS = 5000 };

/* What keeps a statement from running, the weakest first. */
enum guard {
    GUARD_NONE,
    GUARD_CONDITION, /* an `if` */
    GUARD_VERSION,   /* the code asks what is installed, or catches the error when it is not */
    GUARD_COUNT,
};

struct guarded_block {
    size_t indent;
    enum guard guard;
};

struct scan {
    struct pool *file_pool;
    struct pool *pool; /* for this statement */
    struct project *project;
    const char *file;
    struct code_facts *facts;
    size_t first_import; /* of this file */
    bool has_too_many_names;
    size_t file_number;
    bool is_test;
    bool is_example; /* of a package: nobody keeps it up to date, so it holds no other one back */
    bool uses_tensorflow;
    rule_set matched[GUARD_COUNT];     /* each rule counts once in a file, under each guard */
    setting_list bindings;             /* what names stand for, such as tf for tensorflow */
    const struct cell *cell;           /* or NULL */
    LIST(struct guarded_block) blocks; /* this statement and those that enclose it */
    enum guard guard;                  /* of this statement */
};

/* Whether a name in the rest of the statement matches one of the space-separated patterns. */
static bool has_name(const struct token *token, const char *words)
{
    SCOPED_POOL(scratch);
    struct strings wanted = text_split(scratch, words, " ");
    for (; token->kind != TOKEN_BREAK && token->kind != TOKEN_END; token++) {
        const char *name =
            token->kind == TOKEN_NAME ? text_lower(scratch, token_text(scratch, token)) : "";
        if (text_matches_any(name, wanted))
            return true;
    }
    return false;
}

static enum guard guard_of_if(const struct token *statement)
{
    if (has_name(statement, "*version* *_ver hasattr *tf1* *tf2* *tf_1* *tf_2* *tf_v* *py2 *py3"))
        return GUARD_VERSION;
    return has_name(statement, "__name__") ? GUARD_NONE : GUARD_CONDITION;
}

static enum guard guard_of_try(const struct token *statement)
{
    const struct token *handler = token_next_statement(statement);
    while (handler->indent > statement->indent)
        handler = token_next_statement(handler);
    if (!token_is(handler, "except") || has_name(token_next_statement(handler), "raise *exit"))
        return GUARD_NONE;
    bool catches = token_is(handler + 1, ":") ||
                   has_name(handler, "importerror modulenotfounderror attributeerror exception");
    return catches ? GUARD_VERSION : GUARD_NONE;
}

static enum guard max_guard(enum guard a, enum guard b)
{
    return a > b ? a : b;
}

/* Sets the scan's guard. Call it with the first token of each statement in turn. */
static void enter_statement(struct scan *scan, const struct token *statement)
{
    const struct guarded_block *blocks = scan->blocks.items;
    size_t depth = scan->blocks.count;
    enum guard sibling = GUARD_NONE;
    while (depth && blocks[depth - 1].indent >= statement->indent)
        sibling = blocks[--depth].guard;
    enum guard guard = depth ? blocks[depth - 1].guard : GUARD_NONE;

    bool is_elif = token_is(statement, "elif");
    if (is_elif || token_is(statement, "else") || token_is(statement, "except"))
        guard = max_guard(guard, sibling);
    if (is_elif || token_is(statement, "if"))
        guard = max_guard(guard, guard_of_if(statement));
    if (token_is(statement, "try"))
        guard = max_guard(guard, guard_of_try(statement));
    scan->guard = guard;
    scan->blocks.count = depth;
    LIST_ADD(scan->file_pool, &scan->blocks, {.indent = statement->indent, .guard = guard});
}

static size_t line_of(const struct scan *scan, const struct token *token)
{
    bool is_in_cell = scan->cell && token->line <= scan->cell->lines.count;
    return is_in_cell ? scan->cell->lines.items[token->line - 1] : token->line;
}

static void add_hazard(struct scan *scan, enum hazard_kind kind, const struct token *token,
                       const char *quote)
{
    project_add_hazard(scan->project, kind, scan->file, line_of(scan, token), quote);
}

static void add_claim(struct scan *scan, enum claim_rank rank, struct dependency dependency,
                      const struct api_rule *rule, const struct token *token, const char *quote)
{
    struct project *project = scan->project;
    LIST_ADD(project->pool, &project->claims,
             {.rank = rank,
              .package = dependency.project,
              .specifiers = dependency.specifiers,
              .quote = text_copy(project->pool, quote),
              .place = project_place(project, scan->file, line_of(scan, token)),
              .file_number = scan->file_number,
              .may_not_run = scan->guard != GUARD_NONE || scan->is_test,
              .is_restored = rule->is_restored});
}

/* Adds what a use of the API `name` implies. `quote` is the name as the file spells it. */
static void add_use(struct scan *scan, const struct token *token, const char *name,
                    const char *quote)
{
    const struct knowledge *knowledge = &scan->project->knowledge;
    if (text_ends_with(name, ".load_op_library")) {
        add_hazard(scan, HAZARD_CUSTOM_OPS, token, quote);
        add_hazard(scan, HAZARD_LOADS_OPS, token, quote);
    }
    bool is_guarded = scan->guard == GUARD_VERSION;
    rule_set new_rules = knowledge_rules_for(knowledge, name) & ~scan->matched[scan->guard];
    for (enum guard guard = scan->guard; guard < GUARD_COUNT; guard++)
        scan->matched[guard] |= new_rules;
    for (const struct api_rule *rule = knowledge->rules.items; new_rules; new_rules >>= 1, rule++) {
        if (!(new_rules & 1))
            continue;
        EACH (need, rule->needs)
            if (!scan->is_example || TEXT_MATCHES_ANY(need->project, "tensorflow", "keras") ||
                !strchr(need->specifiers, '<'))
                add_claim(scan, is_guarded ? CLAIM_GUARDED : CLAIM_CODE, *need, rule, token, quote);
        if (rule->prefers.project && !is_guarded)
            add_claim(scan, CLAIM_HINT, rule->prefers, rule, token, quote);
    }
}

static struct setting *find_binding(const struct scan *scan, const char *name, size_t length)
{
    EACH (binding, scan->bindings)
        if (strncmp(binding->key, name, length) == 0 && !binding->key[length])
            return binding;
    return NULL;
}

static void bind_name(struct scan *scan, const char *name, const char *target)
{
    struct setting *known = find_binding(scan, name, strlen(name));
    /* A fallback from compat.v1 to plain tensorflow shows that both work, so it rebinds nothing. */
    if (known && text_after(known->value, target) &&
        (scan->guard != GUARD_NONE || text_equal(known->value, target)))
        return;
    /* Nor does a fallback for an earlier TensorFlow. */
    if (known && scan->guard == GUARD_VERSION && text_after(target, "tensorflow.contrib."))
        return;
    if (strlen(target) > MAX_NAME_BYTES)
        return;
    target = text_copy(scan->file_pool, target);
    if (known)
        known->value = target;
    else
        LIST_ADD(scan->file_pool, &scan->bindings, {text_copy(scan->file_pool, name), target});
    scan->has_too_many_names |= scan->bindings.count > MAX_IMPORTED_NAMES;
}

/* The full name, or NULL for one that no import gave. */
static const char *resolve(const struct scan *scan, const struct token *token)
{
    const char *dot = memchr(token->start, '.', token->length);
    size_t head = dot ? (size_t)(dot - token->start) : token->length;
    const struct setting *binding = find_binding(scan, token->start, head);
    if (binding)
        return text_format(scan->pool, "%s%.*s", binding->value, (int)(token->length - head),
                           token->start + head);
    binding = !dot && token_is(token + 1, "(") ? find_binding(scan, "*", 1) : NULL;
    return binding ? text_format(scan->pool, "%s.%s", binding->value, token_text(scan->pool, token))
                   : NULL;
}

static void add_module(struct scan *scan, const struct token *token, const char *module)
{
    struct project *project = scan->project;
    import_list *imports = &scan->facts->imports;
    bool is_optional = scan->guard != GUARD_NONE ||
                       (project->is_package && TEXT_MATCHES_ANY(scan->file, "doc/*", "docs/*"));
    for (size_t i = scan->first_import; i < imports->count; i++)
        if (text_equal(imports->items[i].module, module) &&
            imports->items[i].is_optional <= is_optional)
            return;
    LIST_ADD(project->pool, imports,
             {.module = text_copy(project->pool, module),
              .place = project_place(project, scan->file, line_of(scan, token)),
              .is_optional = is_optional});
    scan->has_too_many_names |= imports->count - scan->first_import > MAX_IMPORTED_NAMES;
}

static void add_import(struct scan *scan, const struct token *token, const char *name)
{
    /* The parts of "google" come in separate packages. */
    size_t length = text_after(name, "google.") ? strlen("google.") : 0;
    length += strcspn(name + length, ".");
    if (!length)
        return;
    const char *module = text_slice(scan->pool, name, length);
    scan->uses_tensorflow |= text_equal(module, "tensorflow") || text_equal(module, "keras");
    if (!scan->is_test)
        add_module(scan, token, module);
    add_use(scan, token, name, name);
}

static void read_import(struct scan *scan, const struct token *keyword)
{
    bool has_from = keyword[-1].kind == TOKEN_NAME && token_is(keyword - 2, "from");
    const char *from = has_from ? token_text(scan->pool, keyword - 1) : NULL;
    for (const struct token *at = keyword + 1; at->kind != TOKEN_BREAK && !scan->has_too_many_names;
         at++) {
        if (at->kind != TOKEN_NAME && !token_is(at, "*"))
            continue;
        const char *word = token_text(scan->pool, at);
        const char *name = from ? text_format(scan->pool, "%s.%s", from, word) : word;
        const char *head = text_slice(scan->pool, word, strcspn(word, "."));
        add_import(scan, at, name);
        if (token_is(at + 1, "as") && at[2].kind == TOKEN_NAME) {
            at += 2;
            bind_name(scan, token_text(scan->pool, at), name);
        } else if (*word != '*') {
            bind_name(scan, head, from ? name : head);
        } else if (from && strstr(from, "keras")) {
            bind_name(scan, "*", from);
        }
    }
}

static bool is_keyword_argument(const struct token *token)
{
    return token->kind == TOKEN_NAME && token_is(token + 1, "=") &&
           (token_is(token - 1, "(") || token_is(token - 1, ","));
}

/* Whether the statement always runs, and the argument that starts with `token` is no choice between
 * two values. */
static bool is_certain(const struct scan *scan, const struct token *token)
{
    enum { MAX_TOKENS = 40 };
    int depth = 0;
    for (const struct token *at = token; depth >= 0 && at->kind != TOKEN_BREAK; at++) {
        if (token_is(at, "if") || at - token > MAX_TOKENS)
            return false;
        if (!depth && token_is(at, ","))
            break;
        depth += token_nesting(at);
    }
    return scan->guard == GUARD_NONE && !scan->is_test;
}

static void read_placement(struct scan *scan, const struct token *callee, const char *name)
{
    const struct token *device = callee + 2;
    if (device->kind != TOKEN_STRING || !text_matches(name, "tensorflow*.device"))
        return;
    const char *text = token_text(scan->pool, device);
    if (strstr(text_lower(scan->pool, text), "gpu:") && is_certain(scan, device))
        add_hazard(scan, HAZARD_NAMES_GPU, callee,
                   text_format(scan->pool, "%s('%s')", token_text(scan->pool, callee), text));
}

static void read_layout(struct scan *scan, const struct token *keyword, const char *name)
{
    const struct token *layout = keyword + 2;
    if (!token_is(keyword, "data_format") || layout->kind != TOKEN_STRING)
        return;
    const char *text = token_text(scan->pool, layout);
    if (TEXT_MATCHES_ANY(text_lower(scan->pool, name), "tensorflow.*conv*", "keras.*conv*") &&
        TEXT_MATCHES_ANY(text, "NC*W", "channels_first") && is_certain(scan, layout))
        add_hazard(scan, HAZARD_CHANNELS_FIRST, keyword,
                   text_format(scan->pool, "data_format='%s'", text));
}

/* Each keyword argument is a use of "callee(keyword=)", and a lone argument one of "callee(_)". */
static void read_call(struct scan *scan, const struct token *callee, const char *name)
{
    enum { MAX_TOKENS = 400 };
    read_placement(scan, callee, name);
    int depth = 1;
    bool has_one_argument = true;
    for (const struct token *at = callee + 2;
         depth && at->kind != TOKEN_BREAK && at - callee < MAX_TOKENS; at++) {
        depth += token_nesting(at);
        has_one_argument &= depth != 1 || !token_is(at, ",") || token_is(at + 1, ")");
        if (depth != 1 || !is_keyword_argument(at))
            continue;
        read_layout(scan, at, name);
        const char *tail = text_format(scan->pool, "(%s=)", token_text(scan->pool, at));
        add_use(scan, at, text_format(scan->pool, "%s%s", name, tail),
                text_format(scan->pool, "%s%s", token_text(scan->pool, callee), tail));
    }
    if (!depth && has_one_argument)
        add_use(scan, callee, text_format(scan->pool, "%s(_)", name),
                text_format(scan->pool, "%s() with one argument", token_text(scan->pool, callee)));
}

static void read_name(struct scan *scan, const struct token *token)
{
    const char *name = resolve(scan, token);
    bool is_call = token_is(token + 1, "(");
    /* The object's type cannot be known, so a method counts only in a file that uses TensorFlow. */
    if (!name && is_call && scan->uses_tensorflow)
        name = strrchr(token_text(scan->pool, token), '.');
    if (!name)
        return;
    add_use(scan, token, name, token_text(scan->pool, token));
    if (is_call && TEXT_MATCHES_ANY(name, "*.enable_eager_execution", "*.enable_v2_behavior",
                                    "tensorflow.contrib.eager.run"))
        add_hazard(scan, HAZARD_EAGER, token, token_text(scan->pool, token));
    if (is_call)
        read_call(scan, token, name);
}

static bool ends_with(const struct token *token, const char *ending)
{
    size_t length = strlen(ending);
    return token->length >= length &&
           memcmp(token->start + token->length - length, ending, length) == 0;
}

/* The fixed string that the code gives this variable of the process, if `token` is its name. */
static const char *value_of_variable(struct scan *scan, const struct token *token, const char *name)
{
    if (token->kind != TOKEN_STRING || !ends_with(token, name))
        return NULL;
    const struct token *value = NULL;
    if (token_is(token + 1, "]") && token_is(token + 2, "="))
        value = token + 3;
    if (token_is(token + 1, ",") && token_is(token - 1, "(") &&
        (ends_with(token - 2, "setdefault") || ends_with(token - 2, "putenv")))
        value = token + 2;
    bool is_fixed = value && value->kind == TOKEN_STRING &&
                    !memchr(value->start, '{', value->length) &&
                    (value[1].kind == TOKEN_BREAK || token_is(value + 1, ")"));
    return is_fixed ? token_text(scan->pool, value) : NULL;
}

static void read_setting(struct scan *scan, const struct token *token)
{
    static const char fraction[] = "per_process_gpu_memory_fraction";
    if (ends_with(token, fraction) && token_is(token + 1, "=") && token[2].kind == TOKEN_NUMBER)
        add_hazard(scan, HAZARD_MEMORY_FRACTION, token,
                   text_format(scan->pool, "%s=%s", fraction, token_text(scan->pool, token + 2)));
    if (ends_with(token, "allow_soft_placement") || ends_with(token, "set_soft_device_placement"))
        scan->facts->places_softly |= token[1].kind != TOKEN_BREAK && !token_is(token + 2, "False");
    const char *devices = value_of_variable(scan, token, "CUDA_VISIBLE_DEVICES");
    /* Every machine with a card has card 0, and to hide all in one branch is to offer the CPU. */
    if (devices && !text_equal(devices, "0") &&
        !(scan->guard != GUARD_NONE && (!*devices || text_equal(devices, "-1"))))
        add_hazard(scan, HAZARD_VISIBLE_DEVICES, token,
                   text_format(scan->pool, "CUDA_VISIBLE_DEVICES=\"%s\"", devices));
    const char *legacy = value_of_variable(scan, token, "TF_USE_LEGACY_KERAS");
    if (legacy && TEXT_MATCHES_ANY(legacy, "1", "true", "True"))
        scan->project->sets_legacy_keras = true;
}

/* The name of one of gym's environments counts as "gym.make(NAME)", wherever the file keeps it. */
static void read_environment_name(struct scan *scan, const struct token *token)
{
    enum { MAX_BYTES = 60 };
    if (token->kind != TOKEN_STRING || token->length > MAX_BYTES || scan->is_test ||
        scan->guard != GUARD_NONE)
        return;
    const char *text = token_text(scan->pool, token);
    if (!text_matches(text, "*-v*"))
        return;
    EACH (binding, scan->bindings)
        if (TEXT_MATCHES_ANY(binding->value, "gym", "gymnasium"))
            add_use(scan, token, text_format(scan->pool, "%s.make(%s)", binding->value, text),
                    text);
}

static const char *python_2_syntax(const struct token *token)
{
    const struct token *next = token + 1;
    bool starts_statement = token[-1].kind == TOKEN_BREAK || token_is(token - 1, ":");
    if (starts_statement && token_is(token, "print") && !token_is(next, "if") &&
        (next->kind == TOKEN_STRING || next->kind == TOKEN_NAME || next->kind == TOKEN_NUMBER))
        return "a print statement";
    if (token_is(token, "except") && next->kind == TOKEN_NAME && token_is(next + 1, ","))
        return "except with a comma";
    return NULL;
}

/* A notebook runs "pip install" as a command, with or without a mark before it. */
static void read_command(struct scan *scan, const struct token *first)
{
    struct project *project = scan->project;
    size_t line = line_of(scan, first);
    size_t length = first->kind == TOKEN_MAGIC ? first->length : strcspn(first->start, "\n");
    const char *text = text_slice(scan->pool, first->start, length);
    notes_read_command(project, scan->file, line, text);
    if (!scan->cell || scan->guard != GUARD_NONE || !text_matches(text, "*pip*install*"))
        return;
    if (scan->facts->commands.count == MAX_COMMANDS)
        project_skip(project, "%s is left out in part: notebooks may have %d pip commands",
                     scan->file, MAX_COMMANDS);
    else
        LIST_ADD(project->pool, &scan->facts->commands,
                 {.text = text_copy(project->pool, text), .file = scan->file, .line = line});
}

static void read_statement(struct scan *scan, const struct token *first)
{
    if (first->kind == TOKEN_MAGIC || (scan->cell && first[-1].length == 0 &&
                                       token_is(first, "pip") && token_is(first + 1, "install")))
        read_command(scan, first);
    const struct token *token = first;
    for (; token->kind != TOKEN_BREAK && !token_is(token, "import"); token++) {
        const char *syntax = python_2_syntax(token);
        if (syntax)
            add_hazard(scan, HAZARD_PYTHON_2, token, syntax);
        if (token->kind == TOKEN_NAME && !token_is(token - 1, "from"))
            read_name(scan, token);
        read_setting(scan, token);
        read_environment_name(scan, token);
    }
    if (token->kind != TOKEN_BREAK) {
        read_import(scan, token);
    } else if (token - first == 3 && token_is(first + 1, "=") && first[2].kind == TOKEN_NAME) {
        const char *target = resolve(scan, first + 2);
        if (target)
            bind_name(scan, token_text(scan->pool, first), target);
    }
}

static void read_source(struct scan *scan, const char *source)
{
    scan->blocks.count = 0;
    for (struct python_lexer lexer = python_lexer_start(source); *lexer.at;) {
        SCOPED_POOL(batch);
        for (const struct token *statement = python_tokenize(batch, &lexer);
             statement->kind != TOKEN_END; statement = token_next_statement(statement)) {
            if (scan->has_too_many_names)
                return;
            enter_statement(scan, statement);
            read_statement(scan, statement);
            pool_release(scan->pool);
        }
    }
}

void code_read(struct project *project, const char *file, struct code_facts *facts)
{
    SCOPED_POOL(scratch);
    SCOPED_POOL(statement_pool);
    struct scan scan = {
        .file_pool = scratch,
        .pool = statement_pool,
        .project = project,
        .file = file,
        .facts = facts,
        .first_import = facts->imports.count,
        .file_number = project->claims.count,
        .is_test = walk_path_mentions(file, "tests conftest"),
        .is_example = project->is_package && text_ends_with(file, ".ipynb"),
    };
    const char *text = project_read_text(scratch, project, file);
    cell_list cells = {0};
    struct error why;
    if (text && !text_ends_with(file, ".ipynb"))
        read_source(&scan, text);
    else if (text && !notebook_read_code(scratch, text, &cells, &why))
        project_skip_file(project, file, &why);
    EACH (cell, cells) {
        scan.cell = cell;
        read_source(&scan, cell->source);
    }
    if (scan.has_too_many_names)
        project_skip(project, "%s is left out in part: it imports more than %d names", file,
                     MAX_IMPORTED_NAMES);
    project->tensorflow_files += scan.uses_tensorflow;
}

#include "cli/command.h"

#include "base/human.h"
#include "store/home.h"

#include <string.h>

struct parser {
    struct invocation *call;
    struct strings arguments;
    size_t next;
    LIST(const struct option *) given;
};

static bool hint_help(const struct invocation *call, struct error *err)
{
    if (!call->command)
        return error_hint(err, "See `envfix --help`.");
    return error_hint(err, "See `envfix %s --help`.", call->command->name);
}

static bool reject_unknown(const struct invocation *call, const char *kind, const char *word,
                           struct strings known, struct error *err)
{
    const char *nearest = human_nearest(word, known);
    error_set(err, ERROR_USAGE, "unknown %s \"%s\"", kind, word);
    return nearest ? error_hint(err, "Did you mean %s?", nearest) : hint_help(call, err);
}

static bool parse_command(struct invocation *call, const char *word, struct error *err)
{
    call->command = command_find(word);
    if (call->command)
        return true;
    struct strings names = {0};
    for (const struct command *command = command_table; command->name; command++)
        LIST_ADD(call->pool, &names, command->name);
    return reject_unknown(call, "command", word, names, err);
}

static bool set_option(struct invocation *call, const struct option *option, const char *origin,
                       const char *value, struct error *err)
{
    void *member = (char *)&call->options + option->offset;
    if (option->kind == OPTION_FLAG) {
        *(bool *)member = true;
        if (!value)
            return true;
        error_set(err, ERROR_USAGE, "%s takes no value", origin);
        return hint_help(call, err);
    }
    bool is_choice = option_is_choice(option->value_name);
    if (!value || !*value ||
        (is_choice && !strings_contain(text_split(call->pool, option->value_name, "|"), value))) {
        error_set(err, ERROR_USAGE, "%s needs %s: %s", origin, is_choice ? "one of" : "a value",
                  option->value_name);
        return hint_help(call, err);
    }
    const char *kind = option->value_name;
    if (strstr(kind, "DIR") || strstr(kind, "FILE") || strstr(kind, "PATH"))
        value = home_expand(call->pool, value, err);
    if (!value)
        return false;
    if (option->kind == OPTION_REPEATED)
        LIST_ADD(call->pool, (struct strings *)member, value);
    else
        *(const char **)member = value;
    return true;
}

static const struct option *find_option(struct parser *parser, const char *spelled,
                                        struct error *err)
{
    struct pool *pool = parser->call->pool;
    const struct option *option = option_spelled(spelled);
    if (option) {
        LIST_ADD(pool, &parser->given, option);
        return option;
    }
    struct strings names = {0};
    for (option = option_table; option->name; option++)
        LIST_ADD(pool, &names, text_format(pool, "--%s", option->name));
    reject_unknown(parser->call, "option", spelled, names, err);
    return NULL;
}

static const char *next_argument(struct parser *parser)
{
    return parser->next < parser->arguments.count ? parser->arguments.items[parser->next++] : NULL;
}

static bool parse_long_option(struct parser *parser, const char *word, struct error *err)
{
    size_t length = strcspn(word, "=");
    const char *spelled = text_slice(parser->call->pool, word, length);
    const struct option *option = find_option(parser, spelled, err);
    if (!option)
        return false;
    const char *value = word[length] ? word + length + 1 : NULL;
    if (!value && option->kind != OPTION_FLAG)
        value = next_argument(parser);
    return set_option(parser->call, option, spelled, value, err);
}

/* "-qy", "-n NAME" and "-nNAME". */
static bool parse_short_options(struct parser *parser, const char *letters, struct error *err)
{
    for (; *letters; letters++) {
        const char spelled[] = {'-', *letters, '\0'};
        const struct option *option = find_option(parser, spelled, err);
        if (!option)
            return false;
        if (option->kind != OPTION_FLAG)
            return set_option(parser->call, option, spelled,
                              letters[1] ? letters + 1 : next_argument(parser), err);
        set_option(parser->call, option, spelled, NULL, err);
    }
    return true;
}

static bool parse_words(struct parser *parser, struct error *err)
{
    struct invocation *call = parser->call;
    bool valid = true;
    bool options_ended = false;
    while (parser->next < parser->arguments.count) {
        const char *word = next_argument(parser);
        struct error *first_error = valid ? err : IGNORED_ERROR;
        bool is_option = !options_ended && word[0] == '-' && word[1];
        if (is_option && text_equal(word, "--"))
            options_ended = true;
        else if (is_option && word[1] == '-')
            valid &= parse_long_option(parser, word, first_error);
        else if (is_option)
            valid &= parse_short_options(parser, word + 1, first_error);
        else if (!call->command && text_equal(word, "help"))
            call->options.help = true;
        else if (!call->command)
            valid &= parse_command(call, word, first_error);
        else
            LIST_ADD(call->pool, &call->operands, word);
        if (!call->command || !call->command->runs_user_command)
            continue;
        if (is_option && options_ended && call->operands.count == 0)
            LIST_ADD(call->pool, &call->operands, NULL);
        options_ended |= call->operands.count > 1;
    }
    return valid;
}

static bool check_against_command(const struct parser *parser, struct error *err)
{
    struct invocation *call = parser->call;
    const struct command *command = call->command;
    EACH (option, parser->given)
        if (!option_is_in(*option, command->groups | GROUP_COMMON)) {
            error_set(err, ERROR_USAGE, "`envfix %s` has no option --%s", command->name,
                      (*option)->name);
            return hint_help(call, err);
        }
    if (call->options.no_verify && call->options.require_gpu) {
        error_set(err, ERROR_USAGE, "--require-gpu needs the check that --no-verify skips");
        return error_hint(err, "Give one of them.");
    }
    if (call->operands.count < command_min_operands(command))
        error_set(err, ERROR_USAGE, "`envfix %s` needs %s", command->name, command->operands);
    else if (call->operands.count > command_max_operands(command))
        error_set(err, ERROR_USAGE, "`envfix %s` did not expect \"%s\"", command->name,
                  call->operands.items[command_max_operands(command)]);
    else
        return true;
    return error_hint(err, "For example: envfix %.*s", (int)strcspn(command->examples, "\n"),
                      command->examples);
}

static bool apply_variables(struct invocation *call, struct error *err)
{
    for (const struct option *option = option_table; option->name; option++) {
        if (!option->variable || !(option->group & call->command->groups))
            continue;
        const char *value = system_variable(option->variable);
        bool is_given = *(const char **)(void *)((char *)&call->options + option->offset);
        if (value && !is_given && !set_option(call, option, option->variable, value, err))
            return false;
    }
    return true;
}

bool arguments_parse(struct strings arguments, struct invocation *call, struct error *err)
{
    struct parser parser = {.call = call, .arguments = arguments};
    if (!parse_words(&parser, err))
        return false;
    if (call->options.help)
        return true;
    if (!call->command) {
        error_set(err, ERROR_USAGE, "no command given");
        return error_hint(err, "Start with `envfix install tf1.15`, or see `envfix --help`.");
    }
    if (!check_against_command(&parser, err))
        return false;
    return apply_variables(call, err);
}

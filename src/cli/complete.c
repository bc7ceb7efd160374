#include "cli/complete.h"

#include "base/embedded.h"
#include "base/unicode.h"
#include "cli/command.h"
#include "env/registry.h"
#include "format/settings.h"
#include "matrix/matrix.h"
#include "store/home.h"

#include <stdio.h>

bool command_completion(struct invocation *call, struct error *err)
{
    static const struct setting endings[] = {
        {"bash", "sh"}, {"zsh", "zsh"}, {"fish", "fish"}, {"powershell", "ps1"}, {"pwsh", "ps1"}};
    const char *shell = call->operands.items[0];
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_equal(text_lower(call->pool, shell), endings[i].key)) {
            const char *name =
                text_format(call->pool, "src/cli/files/completion.%s", endings[i].value);
            fputs(embedded_find(name), stdout);
            return true;
        }
    error_set(err, ERROR_USAGE, "there is no completion for \"%s\"", shell);
    return error_hint(err, "Choose one of %s.", call->command->operands);
}

struct question {
    struct pool *pool;
    const char *start;
    const struct command *command; /* or NULL */
    const struct option *unfilled; /* that awaits its value, or NULL */
    size_t operand_count;
};

static void offer(const struct question *q, const char *word, const char *description)
{
    if (text_after(word, q->start))
        printf("%s\t%s\n", unicode_printable(q->pool, word), description);
}

/* Help shows a choice in lower case, and anything else in capitals. */
static void offer_choices(const struct question *q, const char *shown)
{
    struct strings choices = text_split(q->pool, shown[0] >= 'a' ? shown : "", "|");
    EACH (choice, choices)
        offer(q, *choice, "");
}

static void offer_options(const struct question *q)
{
    unsigned groups = GROUP_COMMON | (q->command ? q->command->groups : 0);
    for (const struct option *option = option_table; option->name; option++)
        if (option->group & groups)
            offer(q, text_format(q->pool, "--%s", option->name), option->help);
}

static void offer_releases(const struct question *q)
{
    struct matrix matrix;
    struct error ignored;
    if (matrix_load(q->pool, NULL, &matrix, &ignored))
        EACH (release, matrix.releases)
            if (matrix_lock(&matrix, release, NULL))
                offer(q, text_format(q->pool, "tf%s", release->minor), "");
}

static void offer_environments(const struct question *q)
{
    struct error ignored;
    const char *home = home_find(q->pool, &ignored);
    environment_list environments = home ? registry_list(q->pool, home) : (environment_list){0};
    EACH (environment, environments)
        offer(q, environment->name, "");
}

static void read_word(struct question *q, const char *word)
{
    const struct option *option = q->unfilled ? NULL : option_spelled(word);
    if (!q->unfilled && word[0] != '-') {
        q->operand_count += q->command != NULL;
        for (const struct command *each = command_table; each->name && !q->command; each++)
            if (text_equal(each->name, word))
                q->command = each;
    }
    /* bash makes a word of the '=' in --name=value. */
    if (!text_equal(word, "="))
        q->unfilled = option && option->kind != OPTION_FLAG ? option : NULL;
}

void complete_word(struct strings arguments)
{
    SCOPED_POOL(scratch);
    struct question q = {scratch, text_after(arguments.items[0], COMPLETE_ARGUMENT)};
    for (size_t i = 1; i < arguments.count; i++)
        read_word(&q, arguments.items[i]);

    const struct command *command = q.command;
    if (command && command->runs_user_command && q.operand_count > 1)
        return;
    if (q.unfilled)
        offer_choices(&q, q.unfilled->value_name);
    else if (q.start[0] == '-')
        offer_options(&q);
    else if (!command)
        for (command = command_table; command->name; command++)
            offer(&q, command->name, command->summary);
    else if (q.operand_count < command->max_operands && text_matches(command->operands, "*SPEC*"))
        offer_releases(&q);
    else if (q.operand_count == 0 && text_matches(command->operands, "*ENV*"))
        offer_environments(&q);
    else if (q.operand_count == 0)
        offer_choices(&q, command->operands);
}

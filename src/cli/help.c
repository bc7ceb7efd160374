/* Prints --help and the manual page, from the tables of commands and options. */
#include "cli/command.h"

#include "base/embedded.h"
#include "cli/output.h"

#include <string.h>

enum { NAME_COLUMN = 26 };

static void print_row(const char *name, const char *description)
{
    if (strlen(name) < NAME_COLUMN)
        output_line("  %-*s%s", NAME_COLUMN, name, description);
    else
        output_line("  %s\n  %*s%s", name, NAME_COLUMN, "", description);
}

static void print_options(unsigned groups)
{
    SCOPED_POOL(scratch);
    output_heading("\nOptions:");
    for (const struct option *option = option_table; option->name; option++) {
        if (!(option->group & groups))
            continue;
        const char *name = text_format(scratch, "%s%s", option->letter ? "" : "    ",
                                       option_synopsis(scratch, option));
        print_row(name, option->variable
                            ? text_format(scratch, "%s (or set %s)", option->help, option->variable)
                            : option->help);
    }
}

static void print_examples(const char *examples)
{
    SCOPED_POOL(scratch);
    output_heading("\nExamples:");
    EACH (line, text_split(scratch, examples, "\n"))
        output_line("  envfix %s", *line);
}

void help_print(const struct command *command)
{
    SCOPED_POOL(scratch);
    if (command) {
        output_line("%s.\n\nUsage: envfix %s [OPTIONS] %s", command->summary, command->name,
                    command->operands);
        if (command->defaults_to_project)
            output_line("\nBy default it takes the project that the current folder is in.");
        else if (text_after(command->operands, "[ENV]"))
            output_line(
                "\nENV is a name, a path or a project's folder. By default it is the active "
                "environment,\nor else that of the project that the current folder is in.");
        print_options(command->groups | GROUP_COMMON);
        print_examples(command->examples);
        return;
    }
    output_line("envfix installs TensorFlow with the CUDA and cuDNN that it needs, and proves that "
                "it trains.\n\nUsage: envfix COMMAND [OPTIONS]");
    output_heading("\nCommands:");
    for (command = command_table; command->name; command++)
        print_row(text_format(scratch, "%s %s", command->name, command->operands),
                  command->summary);
    print_options(GROUP_COMMON | GROUP_JSON);
    print_row("    --version", "Show envfix's version, and those of its libraries");
    print_examples("install tf1.15\nrun tf1.15 -- python train.py\ninstall\nrun -- python "
                   "train.py\ninstall --help");
}

/* A plain hyphen would become a typographic one, which cannot be pasted. */
static const char *roff_escape(struct pool *pool, const char *text)
{
    return text_replace(pool, text_replace(pool, text, "\\", "\\e"), "-", "\\-");
}

static void add_options(struct text *page, unsigned groups)
{
    for (const struct option *option = option_table; option->name; option++) {
        if (!(option->group & groups))
            continue;
        text_addf(page, ".TP\n\\fB%s\\fR\n%s.\n",
                  roff_escape(page->pool, option_synopsis(page->pool, option)),
                  roff_escape(page->pool, option->help));
        if (option->variable)
            text_addf(page, "Or set %s.\n", option->variable);
    }
}

static void add_command(struct text *page, const struct command *command)
{
    struct pool *pool = page->pool;
    text_addf(page, ".SS envfix %s %s\n%s.\n", command->name, roff_escape(pool, command->operands),
              roff_escape(pool, command->summary));
    add_options(page, command->groups);
    text_add(page, ".PP\n.nf\n");
    EACH (example, text_split(pool, command->examples, "\n"))
        text_addf(page, "envfix %s\n", roff_escape(pool, *example));
    text_add(page, ".fi\n");
}

bool command_manual(struct invocation *call, struct error *err)
{
    (void)err;
    struct pool *pool = call->pool;
    struct text options = {.pool = pool};
    struct text commands = {.pool = pool};
    add_options(&options, GROUP_COMMON);
    for (const struct command *command = command_table; command->name; command++)
        add_command(&commands, command);
    const char *page = embedded_find("src/cli/files/manual.1");
    page = text_replace(pool, page, "@VERSION@", ENVFIX_VERSION);
    page = text_replace(pool, page, "@OPTIONS@", options.data);
    fputs(text_replace(pool, page, "@COMMANDS@", commands.data), stdout);
    return true;
}

#include "base/path.h"
#include "format/pip_command.h"
#include "format/simple_index.h"
#include "platform/fs.h"
#include "project/needs.h"
#include "project/readers.h"

#include <string.h>

enum { MAX_COMMAND_BYTES = 20000 };

/* Instructions for users say how to install the project itself, from an index or its address. */
static bool is_the_project(const struct project *project, const char *word)
{
    SCOPED_POOL(scratch);
    const char *name = strstr(word, "://") ? path_name(word) : word;
    name = simple_index_project(scratch, text_slice(scratch, name, strcspn(name, ".@#[<>=!~; ")));
    const char *folder = simple_index_project(scratch, path_name(project->folder));
    const char *module = text_replace(scratch, name, "-", "_");
    return *word == '.' || text_equal(name, folder) ||
           TEXT_MATCHES_ANY(text_after(folder, name), "-master", "-main") ||
           fs_is_file(text_format(scratch, "%s/%s/__init__.py", project->folder, module)) ||
           fs_is_file(text_format(scratch, "%s/src/%s/__init__.py", project->folder, module));
}

/* A path such as /content/repo/requirements.txt or /tmp/requirements.txt is to a copy. */
static void add_file(struct project *project, const struct command *command, const char *path)
{
    const char *name = path_name(path);
    EACH (known, project->declarations)
        if (text_equal(path_name(*known), name))
            return;
    if (walk_is_for_other_use(path))
        return;
    if (path_is_absolute(path) || strpbrk(path, "${:"))
        project_skip(project, "%s:%zu is left out: its file is outside the project", command->file,
                     command->line);
    else
        requirements_include(project, command->file, command->line, path);
}

static void add_command(struct project *project, const struct command *command, bool is_used)
{
    if (strlen(command->text) > MAX_COMMAND_BYTES) {
        project_skip(project, "%s:%zu is left out: the command has over %d characters",
                     command->file, command->line, MAX_COMMAND_BYTES);
        return;
    }
    struct pip_command parsed = pip_command_parse(project->pool, command->text);
    EACH (path, parsed.files)
        if (is_used)
            add_file(project, command, *path);
    EACH (word, parsed.packages) {
        const char *name = project_parse_need(project, *word, "").package;
        if (is_the_project(project, *word) ||
            TEXT_MATCHES_ANY(name, "pip", "wheel", "virtualenv") ||
            needs_find(project, project->needs.count, name))
            continue;
        /* It would overwrite the release, which the same page offers or an import adds. */
        if (TEXT_MATCHES_ANY(name, "*-nightly") && !matrix_is_tensorflow(name)) {
            project_skip(project, "%s:%zu: %s is left out: it is a nightly build", command->file,
                         command->line, name);
            continue;
        }
        /* What a command says of TensorFlow is a note already, and weighs less than a pin. */
        size_t claims = project->claims.count;
        requirements_read_line(project, command->file, command->line, *word);
        project->claims.count = claims;
    }
}

/* The commands are those of one file. */
static void add_commands(struct project *project, command_list commands, bool is_used)
{
    size_t first = project->needs.count;
    const char *file = commands.items[0].file;
    EACH (command, commands)
        add_command(project, command, is_used);
    if (!is_used)
        needs_withdraw(project, first, file);
    else if (project->needs.count > first)
        strings_add_once(project->pool, &project->declarations, file);
}

/* The lines that mention pip, each with those that continue it. */
static command_list find_commands(struct project *project, const char *file)
{
    SCOPED_POOL(scratch);
    command_list commands = {0};
    const char *text = project_peek_text(scratch, project, file);
    for (size_t number = 1; *text; number++) {
        size_t first = number;
        size_t length = strcspn(text, "\n");
        for (; length && text[length] && text[length - 1] == '\\'; number++)
            length += 1 + strcspn(text + length + 1, "\n");
        if (text_find(text, length, "pip") && text_find(text, length, "install"))
            LIST_ADD(
                project->pool, &commands,
                {.text = text_slice(project->pool, text, length), .file = file, .line = first});
        text += length + (text[length] == '\n');
    }
    return commands;
}

void commands_read(struct project *project, command_list in_notebooks, struct strings notes)
{
    bool is_declared = needs_find(project, project->needs.count, NULL);
    for (size_t i = 0; i < in_notebooks.count;) {
        command_list same = {.items = &in_notebooks.items[i]};
        const char *file = same.items->file;
        for (; i < in_notebooks.count && text_equal(in_notebooks.items[i].file, file); i++)
            same.count++;
        /* What an example in a subfolder adds to the declared packages is for that example. */
        if (walk_is_for_other_use(path_parent(project->pool, file)))
            project_skip(project,
                         "%s: what it installs is left out, as its folder is for another use",
                         file);
        else
            add_commands(project, same, !is_declared || !strchr(file, '/'));
    }
    EACH (file, notes) {
        if (strchr(*file, '/') ||
            !walk_path_mentions(*file, "readme dockerfile install installation"))
            continue;
        command_list commands = find_commands(project, *file);
        if (commands.count)
            add_commands(project, commands, !needs_find(project, project->needs.count, NULL));
    }
}

#include "install/script.h"

#include "base/path.h"
#include "install/launcher.h"
#include "platform/system.h"
#include "util/file.h"

#include <string.h>

enum { MAX_HEADER_BYTES = 127 };

char *script_header(struct pool *pool, const char *interpreter, const char *arguments)
{
    const char *gap = *arguments ? " " : "";
    char *plain = text_format(pool, "#!%s%s%s\n", interpreter, gap, arguments);
    if (system_is_windows || (strlen(plain) <= MAX_HEADER_BYTES && !strchr(interpreter, ' ')))
        return plain;
    if (!text_after(path_name(interpreter), "python"))
        return text_format(pool, "#!/usr/bin/env %s%s%s\n", path_name(interpreter), gap, arguments);
    /* A command to the shell and a string to Python. A prefix holds no quote or dollar sign. */
    return text_format(pool, "#!/bin/sh\n'''exec' \"%s\"%s%s \"$0\" \"$@\" #'''\n", interpreter,
                       gap, arguments);
}

struct text script_mend_header(const struct text *script, const char *prefix)
{
    struct pool *pool = script->pool;
    const char *line = text_after(script->data, "#!");
    const char *in_prefix = line ? text_after(line + strspn(line, " \t"), prefix) : NULL;
    if (!in_prefix)
        return *script;
    size_t program_length = strcspn(in_prefix, TEXT_SPACE);
    size_t line_length = strcspn(in_prefix, "\n");
    const char *interpreter = text_format(pool, "%s%.*s", prefix, (int)program_length, in_prefix);
    const char *arguments =
        text_trim(pool, text_slice(pool, in_prefix + program_length, line_length - program_length));
    const char *header = script_header(pool, interpreter, arguments);
    if (text_after(header + strlen("#!"), interpreter))
        return *script;

    const char *body = in_prefix + line_length + (in_prefix[line_length] == '\n');
    struct text mended = {.pool = pool};
    text_add(&mended, header);
    text_add_bytes(&mended, body, script->length - (size_t)(body - script->data));
    return mended;
}

bool script_add_entry_point(struct pool *pool, struct staging *staging, const char *definition,
                            struct staged_file *file, struct error *err)
{
    static const char identifier[] = TEXT_LETTERS TEXT_DIGITS "_.";
    const char *bare = text_slice(pool, definition, strcspn(definition, "["));
    struct strings parts = text_split(pool, bare, "=:" TEXT_SPACE);
    if (parts.count != 3 || strchr(parts.items[0], '/') || !path_confine(pool, parts.items[0]) ||
        !text_consists_of(parts.items[1], identifier) ||
        !text_consists_of(parts.items[2], identifier))
        return error_set(err, ERROR_BAD_ARCHIVE, "\"%s\" is not an entry point", definition);

    const char *module = parts.items[1];
    const char *function = parts.items[2];
    const char *source = text_format(
        pool,
        "import sys\n\nfrom %s import %.*s\n\nif __name__ == \"__main__\":\n    sys.exit(%s())\n",
        module, (int)strcspn(function, "."), function, function);
    file->path = path_join(pool, staging->scripts, parts.items[0]);
    if (system_is_windows)
        return launcher_add(pool, staging, source, file, err);
    struct text script = {.pool = pool};
    text_addf(&script, "%s%s", script_header(pool, staging->interpreter, ""), source);
    return staging_add_bytes(staging, &script, true, file, err);
}

/* The first name in the folder that matches, with that folder; or NULL. */
static const char *find_in(const struct staging *staging, const char *folder, const char *pattern)
{
    struct pool *pool = staging->pool;
    struct strings names = fs_list(pool, path_join(pool, staging->root, folder));
    EACH (name, names)
        if (text_matches(*name, pattern))
            return path_join(pool, folder, *name);
    return NULL;
}

bool script_mend_python_config(struct staging *staging, struct error *err)
{
    struct pool *pool = staging->pool;
    const char *folder = find_in(staging, path_parent(pool, staging->site_packages), "config-*");
    const char *source = folder ? find_in(staging, folder, "python-config.py") : NULL;
    struct staged_file file = {.path = find_in(staging, staging->scripts, "python3.*-config")};
    struct text script = {.pool = pool};
    if (!source || !file.path || !strpbrk(staging->prefix, " #&*?[]^"))
        return true;
    if (!file_read(path_join(pool, staging->root, source), &script, err) ||
        !staging_add_bytes(staging, &script, true, &file, err))
        return false;
    staging_note_own(staging, file.path, file.digest.hex);
    return true;
}

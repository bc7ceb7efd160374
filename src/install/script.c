#include "install/script.h"

#include "base/path.h"
#include "util/file.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

/* The longest #! line that every Linux reads whole. */
enum { MAX_HEADER_BYTES = 127 };

char *script_shebang(struct pool *pool, const char *interpreter, const char *arguments)
{
    const char *gap = *arguments ? " " : "";
    char *plain = text_format(pool, "#!%s%s%s\n", interpreter, gap, arguments);
    if (system_is_windows || (strlen(plain) <= MAX_HEADER_BYTES && !strchr(interpreter, ' ')))
        return plain;
    if (!text_after(path_name(interpreter), "python"))
        return text_format(pool, "#!/usr/bin/env %s%s%s\n", path_name(interpreter), gap, arguments);
    /* sh runs the second line, and Python sees a string. A prefix holds no quote or dollar sign. */
    return text_format(pool, "#!/bin/sh\n'''exec' \"%s\"%s%s \"$0\" \"$@\" #'''\n", interpreter,
                       gap, arguments);
}

struct text script_fix_shebang(const struct text *script, const char *prefix)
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
    const char *header = script_shebang(pool, interpreter, arguments);
    if (text_after(header + strlen("#!"), interpreter))
        return *script;

    const char *body = in_prefix + line_length + (in_prefix[line_length] == '\n');
    struct text result = {.pool = pool};
    text_add(&result, header);
    text_add_bytes(&result, body, script->length - (size_t)(body - script->data));
    return result;
}

/* Python runs the __main__.py of a ZIP file, whatever stands in front of that. */
static void add_zip(struct text *program, const char *source)
{
    enum { ROOM_FOR_HEADERS = 1024 };
    size_t length = strlen(source);
    size_t used = 0;
    struct archive *zip = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    if (!zip || !entry)
        pool_out_of_memory();
    archive_entry_set_pathname(entry, "__main__.py");
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)length);
    archive_write_set_format_zip(zip);
    archive_write_zip_set_compression_store(zip);
    archive_write_open_memory(zip, text_reserve(program, length + ROOM_FOR_HEADERS),
                              length + ROOM_FOR_HEADERS, &used);
    archive_write_header(zip, entry);
    archive_write_data(zip, source, length);
    archive_entry_free(entry);
    if (archive_write_free(zip) != ARCHIVE_OK)
        pool_out_of_memory();
    program->length += used;
}

/* Writes `file->path` plus ".exe": pip's launcher, then a #! line, then the source in a ZIP. */
static bool add_windows_launcher(struct pool *pool, struct staging *staging, const char *source,
                                 struct staged_file *file, struct error *err)
{
    const char *stub = path_join(pool, staging->site_packages, "pip/_vendor/distlib/t64.exe");
    const char *staged = path_join(pool, staging->root, stub);
    struct text program = {.pool = pool};
    if (!file_read(fs_is_file(staged) ? staged : path_join(pool, staging->prefix, stub), &program,
                   err))
        return error_hint(err, "Programs are made from a part of pip. Install pip there first.");
    text_addf(&program, "#!\"%s\"\n", path_native(pool, staging->interpreter));
    add_zip(&program, source);
    file->path = text_format(pool, "%s.exe", file->path);
    return staging_add_bytes(staging, &program, true, file, err);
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
    file->path = path_join(pool, staging->layout->scripts, parts.items[0]);
    if (system_is_windows)
        return add_windows_launcher(pool, staging, source, file, err);
    struct text script = {.pool = pool};
    text_addf(&script, "%s%s", script_shebang(pool, staging->interpreter, ""), source);
    return staging_add_bytes(staging, &script, true, file, err);
}

/* The path of the first entry in `folder` whose name matches, or NULL. */
static const char *find_in(const struct staging *staging, const char *folder, const char *pattern)
{
    struct pool *pool = staging->pool;
    EACH (name, fs_list(pool, path_join(pool, staging->root, folder)))
        if (text_matches(*name, pattern))
            return path_join(pool, folder, *name);
    return NULL;
}

bool script_fix_python_config(struct staging *staging, struct error *err)
{
    struct pool *pool = staging->pool;
    const char *folder = find_in(staging, path_parent(pool, staging->site_packages), "config-*");
    const char *source = folder ? find_in(staging, folder, "python-config.py") : NULL;
    struct staged_file file = {.path =
                                   find_in(staging, staging->layout->scripts, "python3.*-config")};
    struct text script = {.pool = pool};
    if (!source || !file.path || !strpbrk(staging->prefix, " #&*?[]^"))
        return true;
    if (!file_read(path_join(pool, staging->root, source), &script, err))
        return false;
    if (!staging_add_bytes(staging, &script, true, &file, err))
        return false;
    staging_record_own_file(staging, file.path, file.digest.hex);
    return true;
}

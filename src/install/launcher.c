#include "install/launcher.h"

#include "base/path.h"
#include "util/file.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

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

bool launcher_add(struct pool *pool, struct staging *staging, const char *source,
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

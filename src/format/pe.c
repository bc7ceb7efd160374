#include "format/pe.h"

#include "util/file.h"

#include <string.h>

enum {
    DOS_HEADER_SIZE = 64,
    FILE_HEADER_SIZE = 24, /* with the signature */
    SECTION_SIZE = 40,
    SECTION_NAME_SIZE = 8,
    DIRECTORY_SIZE = 8,
    MACHINE_X86_64 = 0x8664,
    MAGIC_64_BITS = 0x20b,
    MAX_IMPORTS = 4096,
};

/* A table of imports. One whose name is 0 ends it. */
struct table {
    unsigned directory;
    size_t entry_size;
    size_t name_at;
};

static const struct table load_time_imports = {.directory = 1, .entry_size = 20, .name_at = 12};
static const struct table delayed_imports = {.directory = 13, .entry_size = 32, .name_at = 4};

struct reader {
    struct pool *pool;
    struct file *file;
    uint64_t directories;
    uint64_t directory_count;
    struct pe *pe;
};

static bool read_sections(struct reader *reader, uint64_t table, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        char entry[SECTION_SIZE];
        if (!file_read_at(reader->file, table + i * SECTION_SIZE, entry, sizeof entry))
            return false;
        LIST_ADD(reader->pool, &reader->pe->sections,
                 {.name = text_slice(reader->pool, entry, SECTION_NAME_SIZE),
                  .address = read_le(entry, 12, 4),
                  .offset = read_le(entry, 20, 4),
                  .size = read_le(entry, 16, 4)});
    }
    return true;
}

static bool read_headers(struct reader *reader)
{
    unsigned char dos[DOS_HEADER_SIZE];
    unsigned char header[FILE_HEADER_SIZE + 2];
    unsigned char count[4];
    if (!file_read_at(reader->file, 0, dos, sizeof dos) || memcmp(dos, "MZ", 2) != 0)
        return false;
    uint64_t start = read_le(dos, 60, 4);
    if (!file_read_at(reader->file, start, header, sizeof header) ||
        memcmp(header, "PE\0\0", 4) != 0)
        return false;

    uint64_t optional_header = start + FILE_HEADER_SIZE;
    bool has_wide_fields = read_le(header, FILE_HEADER_SIZE, 2) == MAGIC_64_BITS;
    reader->pe->is_x86_64 = read_le(header, 4, 2) == MACHINE_X86_64;
    reader->directories = optional_header + (has_wide_fields ? 112 : 96);
    if (!file_read_at(reader->file, reader->directories - sizeof count, count, sizeof count))
        return false;
    reader->directory_count = read_le(count, 0, 4);
    return read_sections(reader, optional_header + read_le(header, 20, 2), read_le(header, 6, 2));
}

/* If no section holds the address, the offset is beyond any file, so the read fails. */
static uint64_t offset_of(const struct reader *reader, uint64_t address)
{
    EACH (section, reader->pe->sections)
        if (address - section->address < section->size)
            return section->offset + (address - section->address);
    return INT64_MAX;
}

static bool read_imports(struct reader *reader, struct table table)
{
    unsigned char entry[32];
    if (table.directory >= reader->directory_count)
        return true;
    if (!file_read_at(reader->file, reader->directories + table.directory * DIRECTORY_SIZE, entry,
                      DIRECTORY_SIZE))
        return false;
    for (uint64_t at = read_le(entry, 0, 4); at; at += table.entry_size) {
        if (reader->pe->imports.count == MAX_IMPORTS ||
            !file_read_at(reader->file, offset_of(reader, at), entry, table.entry_size))
            return false;
        uint64_t address = read_le(entry, table.name_at, 4);
        if (address == 0)
            break;
        const char *name =
            file_read_string_at(reader->pool, reader->file, offset_of(reader, address));
        if (!name)
            return false;
        LIST_ADD(reader->pool, &reader->pe->imports, name);
    }
    return true;
}

/* The version's fixed part starts with a signature, so the resource tree need not be walked. */
static const char *read_version(const struct reader *reader)
{
    enum { MAX_SCANNED_BYTES = 64 << 10, FIXED_SIZE = 16 };
    EACH (section, reader->pe->sections) {
        SCOPED_POOL(scratch);
        if (!text_equal(section->name, ".rsrc"))
            continue;
        size_t length =
            section->size < MAX_SCANNED_BYTES ? (size_t)section->size : MAX_SCANNED_BYTES;
        char *bytes = pool_alloc(scratch, length + FIXED_SIZE, 1);
        const char *fixed = file_read_at(reader->file, section->offset, bytes, length)
                                ? text_find(bytes, length, "\xbd\x04\xef\xfe")
                                : NULL;
        if (fixed)
            return text_format(reader->pool, "%u.%u.%u.%u", (unsigned)read_le(fixed, 10, 2),
                               (unsigned)read_le(fixed, 8, 2), (unsigned)read_le(fixed, 14, 2),
                               (unsigned)read_le(fixed, 12, 2));
    }
    return NULL;
}

bool pe_read(struct pool *pool, const char *path, struct pe *pe)
{
    SCOPED_POOL(scratch);
    *pe = (struct pe){0};
    struct reader reader = {.pool = pool, .file = file_try_open(scratch, path), .pe = pe};
    if (!reader.file || !read_headers(&reader))
        return false;
    if (!read_imports(&reader, load_time_imports))
        return false;
    pe->imports_at_start = pe->imports.count;
    pe->version = read_version(&reader);
    return read_imports(&reader, delayed_imports);
}

#include "format/elf.h"

#include "util/file.h"

#include <string.h>

enum {
    HEADER_SIZE = 64,
    SEGMENT_SIZE = 56,
    SECTION_SIZE = 64,
    SECTION_WITHOUT_BYTES = 8,
    TAG_SIZE = 16,
    MACHINE_X86_64 = 62,
    MAX_TAGS = 4096,

    SEGMENT_LOAD = 1,
    SEGMENT_DYNAMIC = 2,

    TAG_END = 0,
    TAG_NEEDED = 1,
    TAG_STRINGS = 5,
    TAG_SONAME = 14,
    TAG_RPATH = 15,
    TAG_RUNPATH = 29,
};

struct segment {
    uint64_t type;
    uint64_t offset;
    uint64_t address;
    uint64_t size;
};

struct tag {
    uint64_t type;
    uint64_t value;
};

struct reader {
    struct pool *pool;
    struct file *file;
    LIST(struct segment) segments;
    LIST(struct tag) tags;
};

static bool read_header(struct file *file, unsigned char header[HEADER_SIZE])
{
    /* The magic, then 64 bits and little-endian. */
    return file && file_read_at(file, 0, header, HEADER_SIZE) &&
           memcmp(header, "\177ELF\2\1", 6) == 0 && read_le(header, 18, 2) == MACHINE_X86_64;
}

static bool read_segments(struct reader *reader)
{
    unsigned char header[HEADER_SIZE];
    if (!read_header(reader->file, header) || read_le(header, 54, 2) != SEGMENT_SIZE)
        return false;
    uint64_t table = read_le(header, 32, 8);
    for (uint64_t i = 0; i < read_le(header, 56, 2); i++) {
        unsigned char entry[SEGMENT_SIZE];
        if (!file_read_at(reader->file, table + i * SEGMENT_SIZE, entry, sizeof entry))
            return false;
        LIST_ADD(reader->pool, &reader->segments,
                 {.type = read_le(entry, 0, 4),
                  .offset = read_le(entry, 8, 8),
                  .address = read_le(entry, 16, 8),
                  .size = read_le(entry, 32, 8)});
    }
    return true;
}

static bool read_tags(struct reader *reader, const struct segment *dynamic)
{
    for (uint64_t i = 0; i < dynamic->size / TAG_SIZE; i++) {
        unsigned char entry[TAG_SIZE];
        if (reader->tags.count == MAX_TAGS ||
            !file_read_at(reader->file, dynamic->offset + i * TAG_SIZE, entry, sizeof entry))
            return false;
        if (read_le(entry, 0, 8) == TAG_END)
            break;
        LIST_ADD(reader->pool, &reader->tags,
                 {.type = read_le(entry, 0, 8), .value = read_le(entry, 8, 8)});
    }
    return true;
}

static char *read_string(struct pool *pool, const struct reader *reader, uint64_t address)
{
    EACH (segment, reader->segments)
        if (segment->type == SEGMENT_LOAD && address - segment->address < segment->size)
            return file_read_string_at(pool, reader->file,
                                       segment->offset + (address - segment->address));
    return NULL;
}

bool elf_read(struct pool *pool, const char *path, struct elf *elf)
{
    SCOPED_POOL(scratch);
    struct reader reader = {.pool = scratch, .file = file_try_open(scratch, path)};
    if (!read_segments(&reader))
        return false;
    EACH (segment, reader.segments)
        if (segment->type == SEGMENT_DYNAMIC && !read_tags(&reader, segment))
            return false;

    uint64_t strings = 0;
    EACH (tag, reader.tags)
        strings = tag->type == TAG_STRINGS ? tag->value : strings;
    *elf = (struct elf){0};
    EACH (tag, reader.tags) {
        const char *needed = NULL;
        const char **const places[TAG_RUNPATH + 1] = {
            [TAG_NEEDED] = &needed,
            [TAG_SONAME] = &elf->soname,
            [TAG_RPATH] = &elf->rpath,
            [TAG_RUNPATH] = &elf->runpath,
        };
        if (tag->type >= COUNT_OF(places) || !places[tag->type])
            continue;
        *places[tag->type] = read_string(pool, &reader, strings + tag->value);
        if (!*places[tag->type])
            return false;
        STRINGS_ADD(pool, &elf->needed, needed);
    }
    return true;
}

bool elf_read_sections(struct pool *pool, const char *path, section_list *sections)
{
    SCOPED_POOL(scratch);
    struct file *file = file_try_open(scratch, path);
    unsigned char header[HEADER_SIZE];
    unsigned char entry[SECTION_SIZE];
    if (!read_header(file, header))
        return false;
    uint64_t table = read_le(header, 40, 8);
    if (!file_read_at(file, table + read_le(header, 62, 2) * SECTION_SIZE, entry, sizeof entry))
        return false;
    uint64_t names = read_le(entry, 24, 8);

    *sections = (section_list){0};
    for (uint64_t i = 0; i < read_le(header, 60, 2); i++) {
        if (!file_read_at(file, table + i * SECTION_SIZE, entry, sizeof entry))
            return false;
        const char *name = file_read_string_at(pool, file, names + read_le(entry, 0, 4));
        if (!name)
            return false;
        if (read_le(entry, 4, 4) != SECTION_WITHOUT_BYTES)
            LIST_ADD(pool, sections,
                     {.name = name,
                      .address = read_le(entry, 16, 8),
                      .offset = read_le(entry, 24, 8),
                      .size = read_le(entry, 32, 8)});
    }
    return true;
}

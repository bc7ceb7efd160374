#include "format/fatbin.h"

#include "util/file.h"

/*   container:  +0 magic   +6 header size   +8 size of its entries
 *   entry:      +0 kind    +4 header size   +8 payload size   +28 capability x 10
 */
#define CONTAINER_MAGIC 0xBA55ED50U

enum {
    CONTAINER_HEADER_SIZE = 16,
    ENTRY_HEADER_SIZE = 32,
    ALIGNMENT = 8,
    KIND_PTX = 1,
    KIND_MACHINE_CODE = 2,
    MAX_TARGETS = 1000,
};

struct reader {
    struct file *file;
    bool machine_code[MAX_TARGETS];
    bool ptx[MAX_TARGETS];
};

/* Where a record ends, or 0 when it is shorter than `min_header_size` or passes `end`. */
static uint64_t record_end(uint64_t start, uint64_t header_size, uint64_t min_header_size,
                           uint64_t body_size, uint64_t end)
{
    bool fits = header_size >= min_header_size && header_size <= end - start &&
                body_size <= end - start - header_size;
    return fits ? start + header_size + body_size : 0;
}

static bool read_entries(struct reader *reader, uint64_t at, uint64_t end)
{
    while (at < end) {
        unsigned char entry[ENTRY_HEADER_SIZE];
        if (!file_read_at(reader->file, at, entry, sizeof entry))
            return false;
        uint64_t kind = read_le(entry, 0, 2);
        uint64_t target = read_le(entry, 28, 4);
        at = record_end(at, read_le(entry, 4, 4), sizeof entry, read_le(entry, 8, 8), end);
        if (!at || target >= MAX_TARGETS)
            return false;
        reader->ptx[target] |= kind == KIND_PTX;
        reader->machine_code[target] |= kind == KIND_MACHINE_CODE;
    }
    return true;
}

static bool read_containers(struct reader *reader, uint64_t at, uint64_t end)
{
    while (at < end && end - at >= CONTAINER_HEADER_SIZE) {
        unsigned char header[CONTAINER_HEADER_SIZE];
        if (!file_read_at(reader->file, at, header, sizeof header))
            return false;
        /* Linkers pad between containers. */
        if (read_le(header, 0, ALIGNMENT) == 0) {
            at += ALIGNMENT;
            continue;
        }
        uint64_t header_size = read_le(header, 6, 2);
        uint64_t next = record_end(at, header_size, sizeof header, read_le(header, 8, 8), end);
        if (read_le(header, 0, 4) != CONTAINER_MAGIC || !next ||
            !read_entries(reader, at + header_size, next))
            return false;
        at = next;
    }
    return true;
}

static struct strings capabilities(struct pool *pool, const bool *targets)
{
    struct strings names = {0};
    for (unsigned target = 0; target < MAX_TARGETS; target++)
        if (targets[target])
            LIST_ADD(pool, &names, text_format(pool, "%u.%u", target / 10, target % 10));
    return names;
}

bool fatbin_read(struct pool *pool, const char *path, section_list sections, struct gpu_code *code)
{
    SCOPED_POOL(scratch);
    struct reader reader = {.file = file_try_open(scratch, path)};
    if (!reader.file)
        return false;
    /* PE cuts ".nv_fatbin" to eight characters. */
    EACH (section, sections)
        if ((text_equal(section->name, ".nv_fatbin") || text_equal(section->name, ".nv_fatb")) &&
            !read_containers(&reader, section->offset, section->offset + section->size))
            return false;
    *code = (struct gpu_code){.machine_code = capabilities(pool, reader.machine_code),
                              .ptx = capabilities(pool, reader.ptx)};
    return true;
}

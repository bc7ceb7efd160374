#include "format/zip_directory.h"

#include "format/binary.h"

enum {
    RECORD_SIGNATURE = 0x02014B50,
    END_SIGNATURE = 0x06054B50,
    END_64_SIGNATURE = 0x06064B50,

    /* Offsets in a record. */
    SYSTEM_AT = 5,
    NAME_LENGTH_AT = 28,
    EXTRA_LENGTH_AT = 30,
    COMMENT_LENGTH_AT = 32,
    DOS_ATTRIBUTES_AT = 38,
    UNIX_MODE_AT = 40,
    NAME_AT = 46,

    SYSTEM_UNIX = 3,
    DOS_FOLDER = 0x10,
    UNIX_TYPE = 0170000,
    UNIX_FILE = 0100000,
    UNIX_FOLDER = 0040000,
    UNIX_OWNER_MAY_RUN = 0100,
};

static uint64_t signature_at(const char *bytes, size_t length, size_t at)
{
    return at + 4 <= length ? read_le(bytes, at, 4) : 0;
}

static size_t find_record(const char *bytes, size_t length, size_t at)
{
    while (at < length && signature_at(bytes, length, at) != RECORD_SIGNATURE)
        at++;
    return at;
}

static struct zip_record read_record(struct pool *pool, const char *record)
{
    const char *name = text_slice(pool, record + NAME_AT, read_le(record, NAME_LENGTH_AT, 2));
    uint64_t mode = record[SYSTEM_AT] == SYSTEM_UNIX ? read_le(record, UNIX_MODE_AT, 2) : 0;
    uint64_t type = mode & UNIX_TYPE;
    if (type == 0 && record[DOS_ATTRIBUTES_AT] & DOS_FOLDER)
        type = UNIX_FOLDER;
    bool is_folder = text_ends_with(name, "/");
    return (struct zip_record){
        .name = name,
        .is_special = type != 0 && type != (is_folder ? UNIX_FOLDER : UNIX_FILE),
        .is_executable = !is_folder && mode & UNIX_OWNER_MAY_RUN,
    };
}

bool zip_directory_parse(struct pool *pool, const char *bytes, size_t length,
                         zip_record_list *records)
{
    *records = (zip_record_list){0};
    size_t at = find_record(bytes, length, 0);
    while (signature_at(bytes, length, at) == RECORD_SIGNATURE) {
        const char *record = bytes + at;
        if (length - at < NAME_AT)
            return false;
        at += NAME_AT + read_le(record, NAME_LENGTH_AT, 2) + read_le(record, EXTRA_LENGTH_AT, 2) +
              read_le(record, COMMENT_LENGTH_AT, 2);
        if (at > length)
            return false;
        LIST_ADD(pool, records, read_record(pool, record));
    }
    uint64_t next = signature_at(bytes, length, at);
    return (next == END_SIGNATURE || next == END_64_SIGNATURE) &&
           find_record(bytes, length, at) == length;
}

#include "store/record.h"

#include "base/path.h"
#include "format/wheel_record.h"
#include "util/file.h"

#include <string.h>

static record_row_list read_record(struct pool *pool, const struct tree *tree)
{
    struct error ignored;
    const char *text = NULL;
    EACH (entry, tree->entries)
        if (text_ends_with(entry->path, ".dist-info/RECORD") &&
            !strchr(path_parent(pool, entry->path), '/'))
            text = file_read_text(pool, path_join(pool, tree->files, entry->path), &ignored);
    return wheel_record_parse(pool, text ? text : "");
}

static const char *recorded_hash(record_row_list rows, const struct tree_entry *entry)
{
    EACH (row, rows)
        if (row->size == entry->size && text_equal(row->path, entry->path))
            return row->sha256;
    return NULL;
}

bool record_fill_hashes(struct pool *pool, struct tree *tree, struct error *err)
{
    record_row_list rows = {0};
    EACH (entry, tree->entries) {
        struct digest digest;
        if (entry->sha256 || entry->link_target)
            continue;
        rows = rows.count ? rows : read_record(pool, tree);
        entry->sha256 = recorded_hash(rows, entry);
        if (entry->sha256)
            continue;
        if (!file_digest(path_join(pool, tree->files, entry->path), &digest, err))
            return false;
        entry->sha256 = text_copy(pool, digest.hex);
    }
    return true;
}

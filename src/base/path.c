#include "base/path.h"

#include <string.h>

const bool system_is_windows = PLATFORM_IS_WINDOWS;

static const char *separators(void)
{
    return system_is_windows ? "/\\" : "/";
}

static bool is_separator(char character)
{
    return character && strchr(separators(), character);
}

/* The length of a leading "/", "C:/" or "//server/share/". 0 for a relative path. */
static size_t root_length(const char *path)
{
    if (!system_is_windows)
        return *path == '/';
    if (*path && strchr(TEXT_LETTERS, *path) && path[1] == ':')
        return 2 + (size_t)is_separator(path[2]);
    if (!is_separator(path[0]) || !is_separator(path[1]))
        return is_separator(path[0]);
    size_t length = 2;
    for (int part = 0; part < 2; part++) {
        length += strcspn(path + length, separators());
        length += is_separator(path[length]);
    }
    return length;
}

bool path_is_absolute(const char *path)
{
    return root_length(path) > 0;
}

char *path_join(struct pool *pool, const char *folder, const char *name)
{
    if (!folder)
        return NULL;
    struct text path = {.pool = pool};
    text_reserve(&path, strlen(folder) + 1 + strlen(name));
    text_add(&path, folder);
    text_add(&path, path.length && is_separator(folder[path.length - 1]) ? "" : "/");
    text_add(&path, name);
    return path.data;
}

const char *path_name(const char *path)
{
    const char *start = path + root_length(path);
    const char *name = start + strlen(start);
    while (name > start && !is_separator(name[-1]))
        name--;
    return name;
}

char *path_parent(struct pool *pool, const char *path)
{
    size_t length = (size_t)(path_name(path) - path);
    return length ? text_slice(pool, path, length - (length > root_length(path)))
                  : text_copy(pool, ".");
}

char *path_normalize(struct pool *pool, const char *path)
{
    SCOPED_POOL(scratch);
    size_t root = root_length(path);
    const char *result =
        root ? text_replace(scratch, text_slice(scratch, path, root), "\\", "/") : "/";
    EACH (part, text_split(scratch, path + root, separators()))
        if (!text_equal(*part, "."))
            result = text_equal(*part, "..") ? path_parent(scratch, result)
                                             : path_join(scratch, result, *part);
    return text_copy(pool, result);
}

char *path_native(struct pool *pool, const char *path)
{
    return text_replace(pool, path, "/", system_is_windows ? "\\" : "/");
}

static int fold_character(char character)
{
    if (system_is_windows && character >= 'A' && character <= 'Z')
        return character - 'A' + 'a';
    return is_separator(character) ? '/' : (unsigned char)character;
}

static size_t common_prefix_length(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && fold_character(a[length]) == fold_character(b[length]))
        length++;
    return length;
}

int path_compare(const char *a, const char *b)
{
    size_t length = common_prefix_length(a, b);
    return fold_character(a[length]) - fold_character(b[length]);
}

const char *path_below(const char *path, const char *folder)
{
    size_t length = common_prefix_length(path, folder);
    if (folder[length] || length == 0)
        return NULL;
    if (!path[length] || is_separator(folder[length - 1]))
        return path + length;
    return is_separator(path[length]) ? path + length + 1 : NULL;
}

char *path_confine(struct pool *pool, const char *path)
{
    SCOPED_POOL(scratch);
    struct strings parts = text_split(scratch, path, "/");
    /* On Windows, a colon names a drive or a hidden stream. */
    if (path[0] == '/' || strpbrk(path, system_is_windows ? "\\:" : "\\") ||
        strings_contain(parts, ".."))
        return NULL;
    struct strings kept = {0};
    EACH (part, parts)
        if (!text_equal(*part, "."))
            LIST_ADD(scratch, &kept, *part);
    return kept.count ? text_join(pool, kept, "/") : NULL;
}

bool path_link_is_confined(const char *link, const char *target)
{
    SCOPED_POOL(scratch);
    size_t may_climb = text_split(scratch, link, "/").count - 1;
    EACH (part, text_split(scratch, target, "/")) {
        if (text_equal(*part, "..") && may_climb-- == 0)
            return false;
        /* A named part may itself be a link, after which ".." could lead anywhere. */
        if (!text_equal(*part, "..") && !text_equal(*part, "."))
            may_climb = 0;
    }
    return target[0] != '/' && target[0] != '\0';
}

char *path_relative(struct pool *pool, const char *folder, const char *path)
{
    SCOPED_POOL(scratch);
    struct strings from = text_split(scratch, folder, "/");
    struct strings to = text_split(scratch, path, "/");
    size_t shared = 0;
    while (shared < from.count && shared < to.count &&
           text_equal(from.items[shared], to.items[shared]))
        shared++;
    struct strings steps = {0};
    for (size_t i = shared; i < from.count; i++)
        LIST_ADD(scratch, &steps, "..");
    for (size_t i = shared; i < to.count; i++)
        LIST_ADD(scratch, &steps, to.items[i]);
    return text_join(pool, steps, "/");
}

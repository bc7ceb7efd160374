#include "base/list.h"

#include <stdlib.h>
#include <string.h>

void *list_make_room(struct pool *pool, void *items, size_t count, size_t *capacity,
                     size_t item_size)
{
    /* One slot always stays zeroed: the terminator of a list of pointers. */
    if (count + 1 < *capacity)
        return items;
    *capacity = count * 2 + 8;
    void *larger = pool_alloc(pool, *capacity, item_size);
    return count ? memcpy(larger, items, count * item_size) : larger;
}

void list_sort(void *items, size_t count, size_t item_size,
               int (*compare)(const void *, const void *))
{
    if (items)
        qsort(items, count, item_size, compare);
}

void strings_add_all(struct pool *pool, struct strings *list, struct strings more)
{
    EACH (item, more)
        if (*item)
            LIST_ADD(pool, list, *item);
}

void strings_add_once(struct pool *pool, struct strings *list, const char *item)
{
    if (item && !strings_contain(*list, item))
        LIST_ADD(pool, list, item);
}

bool strings_contain(struct strings list, const char *item)
{
    EACH (other, list)
        if (item && strcmp(*other, item) == 0)
            return true;
    return false;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(struct strings *list)
{
    LIST_SORT(*list, compare_strings);
}

bool strings_contain_sorted(struct strings list, const char *item)
{
    return list.count && bsearch(&item, list.items, list.count, sizeof item, compare_strings);
}

struct strings strings_from(struct strings list, size_t first)
{
    return (struct strings){.items = list.items + first, .count = list.count - first};
}

/* Growable arrays in a pool. A zeroed list is empty. Adding may move the items. */
#pragma once

#include "base/pool.h"

#include <stdbool.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define LIST(type)                                                                                 \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

#define LIST_ADD(pool, list, ...)                                                                  \
    do {                                                                                           \
        __typeof__(*(list)->items) added_item = __VA_ARGS__;                                       \
        (list)->items = list_make_room(pool, (list)->items, (list)->count, &(list)->capacity,      \
                                       sizeof(__typeof__(added_item)));                            \
        (list)->items[(list)->count++] = added_item;                                               \
    } while (0)

/* Loops with `item` pointing at each element in turn. `list` is evaluated once, so it may be a
 * call. */
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared
#define EACH(item, list)                                                                           \
    for (__typeof__(*(list).items) *item##_end, *item = ({                                         \
             __typeof__(list) item##_whole = (list);                                               \
             item##_end = item##_whole.count ? item##_whole.items + item##_whole.count             \
                                             : item##_whole.items;                                 \
             item##_whole.items;                                                                   \
         });                                                                                       \
         item && item != item##_end; item++)
// NOLINTEND(bugprone-macro-parentheses)

#define LIST_ADD_ALL(pool, list, more)                                                             \
    EACH (copied_item, more)                                                                       \
    LIST_ADD(pool, list, *copied_item)

#define LIST_SORT(list, compare)                                                                   \
    list_sort((list).items, (list).count, sizeof *(list).items, compare)

void list_sort(void *items, size_t count, size_t item_size,
               int (*compare)(const void *, const void *));
__attribute__((returns_nonnull)) void *list_make_room(struct pool *pool, void *items, size_t count,
                                                      size_t *capacity, size_t item_size);

/* Borrowed strings. A NULL follows the last, so `items` serves as an argument array. */
struct strings {
    const char **items;
    size_t count;
    size_t capacity;
};

/* The arguments as a list to pass to a function. It lasts to the end of the block, no NULL follows
 * its last item, and EACH cannot take it directly. */
#define STRINGS(...)                                                                               \
    ((struct strings){.items = (const char *[]){__VA_ARGS__},                                      \
                      .count = COUNT_OF(((const char *[]){__VA_ARGS__}))})

/* These two skip NULL. */
#define STRINGS_ADD(pool, list, ...) strings_add_all(pool, list, STRINGS(__VA_ARGS__))
void strings_add_all(struct pool *pool, struct strings *list, struct strings more);
void strings_add_once(struct pool *pool, struct strings *list, const char *item);
bool strings_contain(struct strings list, const char *item);
bool strings_contain_sorted(struct strings list, const char *item);
void strings_sort(struct strings *list);
/* The items from index `first` on, which is at most the count. */
struct strings strings_from(struct strings list, size_t first);

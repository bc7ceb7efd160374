#include "setup/lock_file.h"

#include "base/unicode.h"
#include "format/day.h"
#include "platform/fs.h"
#include "util/file.h"

#include <string.h>

/* A stack and a thousand packages take under 1 MiB. */
enum { MAX_LOCK_FILE_BYTES = 4 << 20 };

static bool has_only_plain_strings(struct pool *pool, const cJSON *node)
{
    const char *text = cJSON_GetStringValue((cJSON *)node);
    if (text && (strchr(text, '\n') || !text_equal(text, unicode_printable(pool, text))))
        return false;
    for (const cJSON *child = node->child; child; child = child->next)
        if (!has_only_plain_strings(pool, child))
            return false;
    return true;
}

/* The file may be a stranger's, and these become lines in the environment's settings for pip. */
static void check_stack(const struct lock *lock, struct json root)
{
    EACH (line, lock->constraints)
        if (!solution_is_plain_line(*line))
            json_reject(json_get(root, "components"), "free of addresses and options");
    EACH (package, lock->archives)
        if (!package->sha256)
            json_reject(json_get(root, "components"), "a list in which each package has a hash");
    if (lock->stack.cuda_from || lock->stack.cudnn_from)
        json_reject(json_get(root, "cuda_from"), "null");
}

static const struct lock_file *parse(struct pool *pool, const char *path, struct error *err)
{
    struct json root;
    if (fs_inspect_target(path).size > MAX_LOCK_FILE_BYTES) {
        error_set(err, ERROR_BAD_FILE, "%s is larger than a lock may be, which is 4 MiB", path);
        return NULL;
    }
    const char *text = file_read_text(pool, path, err);
    if (text && strstr(text, "\n<<<<<<< ")) {
        error_set(err, ERROR_BAD_FILE, "%s has a conflict from a merge", path);
        return NULL;
    }
    if (!text || !json_parse(pool, path, text, &root, err))
        return NULL;
    json_expect_format(root);
    if (root.node && !has_only_plain_strings(pool, root.node))
        json_reject(root, "free of control characters");
    struct lock_file *file = POOL_NEW(pool, struct lock_file);
    *file = (struct lock_file){.path = fs_resolve(pool, path),
                               .name = json_string(json_get(root, "name")),
                               .lock = lock_read(pool, root, NULL),
                               .solution = solution_read(pool, root)};
    check_stack(file->lock, root);
    if (strpbrk(file->name, "/\\"))
        json_reject(json_get(root, "name"), "a name with no slash");
    if (file->solution.day && !day_is_valid(file->solution.day))
        json_reject(json_get(root, "as_of"), "a day such as 2021-09-01");
    return json_check(root, err) ? file : NULL;
}

const struct lock_file *lock_file_read(struct pool *pool, const char *path, struct error *err)
{
    const struct lock_file *file = parse(pool, path, err);
    if (!file)
        error_hint(err, "Take it from version control again, or delete it and run `envfix lock`.");
    return file;
}

static bool is_empty(const cJSON *node)
{
    return cJSON_IsNull(node) || ((cJSON_IsArray(node) || cJSON_IsObject(node)) && !node->child);
}

/* Leaves out what reads the same when it is absent. Every list of packages must be there. */
static void prune(cJSON *object)
{
    for (cJSON *child = object->child, *next; child; child = next) {
        next = child->next;
        if (cJSON_IsObject(child))
            prune(child);
        if (cJSON_IsNull(child) ||
            (is_empty(child) &&
             TEXT_MATCHES_ANY(child->string, "licences", "libraries", "constraints")))
            cJSON_Delete(cJSON_DetachItemViaPointer(object, child));
    }
}

/* Each item of a list takes one line, so that a diff shows a package as one. */
static void print_node(struct text *text, const cJSON *node, bool is_item, int indent)
{
    SCOPED_POOL(scratch);
    bool is_list = cJSON_IsArray(node);
    if (is_item || !node->child) {
        text_add(text, text_trim(scratch, json_print(scratch, node, false)));
        return;
    }
    text_add(text, is_list ? "[" : "{");
    for (const cJSON *child = node->child; child; child = child->next) {
        text_addf(text, "\n%*s", indent + 2, "");
        if (!is_list)
            text_addf(text, "\"%s\": ", child->string);
        print_node(text, child, is_list, indent + 2);
        text_add(text, child->next ? "," : "");
    }
    text_addf(text, "\n%*s%s", indent, "", is_list ? "]" : "}");
}

bool lock_file_write(const struct lock_file *file, bool *changed, struct error *err)
{
    SCOPED_POOL(scratch);
    cJSON *document = json_new_document(scratch);
    json_put_string(document, "name", file->name);
    solution_put(document, &file->solution);
    lock_put(document, lock_with_licences(scratch, file->lock, NULL));
    prune(document);
    struct text text = {.pool = scratch};
    print_node(&text, document, false, 0);
    text_add(&text, "\n");
    *changed = !text_equal(text.data, file_try_read_text(scratch, file->path));
    return *changed ? file_replace(file->path, text.data, err) : true;
}

#include "install/carry.h"

#include "base/path.h"
#include "env/inventory.h"
#include "env/site_packages.h"
#include "format/simple_index.h"
#include "format/url.h"
#include "format/wheel_record.h"
#include "install/placeholder.h"
#include "install/records.h"
#include "install/script.h"
#include "install/settings_files.h"
#include "util/workqueue.h"

#include <string.h>

/* Larger than any script, or Windows launcher, that pip writes. */
enum { MAX_SCRIPT_BYTES = 1 << 20 };

struct carry {
    struct pool *pool;
    struct inventory old;
    struct inventory fresh; /* of the rebuilt prefix */
    const char *old_prefix; /* the path that is written in the old files */
    const char *prefix;
    const char *old_python;
    const char *python;
    bool is_same_stack;
    bool has_moved;
    bool has_other_python;
    struct strings dropped;
    struct strings constraints; /* all that the new stack asks of other packages */
};

static const char *new_path(const struct carry *carry, const char *path)
{
    return user_files_translate(carry->pool, path, carry->old.site_packages,
                                carry->fresh.site_packages);
}

/* pip.conf names the constraints file by its URL, which changes when the prefix moves. */
static const char *relocate_text(const struct carry *carry, const char *text)
{
    struct pool *pool = carry->pool;
    const char *from = path_join(pool, carry->old_prefix, ENVIRONMENT_CONSTRAINTS);
    const char *to = path_join(pool, carry->prefix, ENVIRONMENT_CONSTRAINTS);
    return text ? text_replace(pool, text, url_from_path(pool, from), url_from_path(pool, to))
                : NULL;
}

static bool carry_settings(const struct carry *carry, const char *path, struct error *err)
{
    struct pool *pool = carry->pool;
    const char *place = new_path(carry, path);
    const struct own_file *old = own_files_find(carry->old.own_files, path);
    const struct own_file *fresh = own_files_find(carry->fresh.own_files, place);
    const char *from = path_join(pool, carry->old.root, path);
    const char *to = path_join(pool, carry->fresh.root, place);
    const char *edited = file_try_read_text(pool, from);
    /* One that cannot be read is set aside later, like any edited file. */
    if (!old || !fresh || !edited)
        return true;
    bool is_unchanged = own_files_is_unchanged(carry->old.root, old);
    /* The first release wrote a project's wider limit on Keras as if it were the stack's. */
    bool may_be_wider = carry->is_same_stack && text_equal(path, ENVIRONMENT_CONSTRAINTS);
    const char *merged = settings_files_merge(
        pool,
        (struct settings_versions){
            .path = path,
            .original = may_be_wider && !old->sha256 ? NULL : relocate_text(carry, old->original),
            .edited = relocate_text(carry, edited),
            .fresh = fresh->original,
            .is_same_stack = carry->is_same_stack,
        });
    if (text_equal(merged, fresh->original))
        return true;
    /* A copy keeps the encoding and the line ends that the user's editor chose. */
    bool ok = text_equal(merged, edited) ? file_copy(from, to, err) : file_replace(to, merged, err);
    if (!ok || !is_unchanged)
        return ok;
    return own_files_update_hash(carry->fresh.root, place, merged, err);
}

static void read_constraints(struct carry *carry)
{
    struct pool *pool = carry->pool;
    const char *root = carry->fresh.root;
    const char *text = file_text_or_empty(pool, root, ENVIRONMENT_CONSTRAINTS);
    EACH (line, text_split(pool, text, "\n"))
        if (strchr(TEXT_LETTERS, **line))
            LIST_ADD(pool, &carry->constraints, text_slice(pool, *line, strcspn(*line, "#")));
    struct site_packages sites = {.python = carry->python};
    site_packages_add_folder(pool, &sites, path_join(pool, root, carry->fresh.site_packages));
    EACH (distribution, sites.distributions) {
        EACH (need, site_packages_dependencies(pool, &sites, distribution))
            LIST_ADD(pool, &carry->constraints,
                     text_format(pool, "%s%s", need->project, need->specifiers));
    }
}

static bool is_same_package(struct pool *pool, const struct owner *a, const struct owner *b)
{
    return a->record && b->record &&
           text_equal(simple_index_project(pool, a->name), simple_index_project(pool, b->name));
}

static bool is_in_new_stack(const struct carry *carry, const struct owner *added)
{
    EACH (owner, carry->fresh.owners)
        if (is_same_package(carry->pool, *owner, added))
            return true;
    return false;
}

static bool suits_python(const struct carry *carry, const struct owner *package)
{
    static const char key[] = "\nRequires-Python:";
    struct pool *pool = carry->pool;
    EACH (file, package->files)
        if (text_ends_with(file->path, layout()->extension))
            return false;
    const char *folder = path_parent(pool, path_join(pool, carry->old.root, package->record));
    const char *line = strstr(file_text_or_empty(pool, folder, "METADATA"), key);
    const char *range = line ? line + strlen(key) : "";
    /* Locks use a late patch release of each Python, which ".99" represents. */
    return requirement_allows(
        text_replace(pool, text_slice(pool, range, strcspn(range, "\n")), " ", ""),
        text_format(pool, "%s.99", carry->python));
}

static const char *pip_conflict(const struct carry *carry, const struct owner *package)
{
    struct pool *pool = carry->pool;
    const char *constraint = requirement_find(pool, carry->constraints, package->name);
    bool replaces = is_in_new_stack(carry, package);
    if (matrix_is_tensorflow(package->name))
        return "the stack has its own TensorFlow";
    if (replaces && !carry->is_same_stack)
        return "the new stack has its own";
    if (carry->has_other_python && !suits_python(carry, package))
        return text_format(pool, "it is not for Python %s", carry->python);
    if ((replaces || !carry->is_same_stack) && !requirement_allows(constraint, package->version))
        return text_format(pool, "the stack needs %s%s", package->name, constraint);
    return NULL;
}

static const char *conda_conflict(const struct carry *carry, const struct owner *package)
{
    if (!carry->is_same_stack)
        return "conda chose it for another stack";
    if (is_in_new_stack(carry, package) &&
        (text_equal(package->name, "python") || text_after(package->name, "cud")))
        return "the stack has its own";
    EACH (file, package->files)
        if (file->holds_prefix && carry->has_moved)
            return "conda installed it for another folder";
    return NULL;
}

/* Why the package cannot go into the new prefix, or NULL. */
static const char *reason_to_set_aside(const struct carry *carry, const struct owner *package)
{
    if (package->kind == OWNER_PIP)
        return pip_conflict(carry, package);
    if (package->kind == OWNER_CONDA)
        return conda_conflict(carry, package);
    if (package->kind == OWNER_REPAIRS && (!carry->is_same_stack || carry->has_moved))
        return "they were for the old environment";
    return NULL;
}

/* As pip or conda did in the old prefix. pip leaves what conda keeps outside site-packages. */
static bool uninstall_replaced(const struct carry *carry, const struct owner *added,
                               struct error *err)
{
    const struct inventory *fresh = &carry->fresh;
    EACH (owner, fresh->owners) {
        if (!is_same_package(carry->pool, *owner, added))
            continue;
        EACH (file, (*owner)->files) {
            SCOPED_POOL(scratch);
            const char *path = path_join(scratch, fresh->root, file->path);
            if (file->is_folder ||
                ((*owner)->kind != added->kind && !path_below(file->path, fresh->site_packages)))
                continue;
            if (!fs_remove(path, err))
                return false;
            do
                path = path_parent(scratch, path);
            while (fs_remove_if_empty(path));
        }
    }
    return true;
}

/* A script names its interpreter. Its RECORD row changes too, or the script would look edited. */
static bool relocate_script(const struct carry *carry, const struct owned_file *file,
                            struct error *err)
{
    SCOPED_POOL(scratch);
    const char *path = path_join(scratch, carry->fresh.root, file->path);
    struct fs_info info = fs_inspect(path);
    struct text script = {.pool = scratch};
    if (info.kind != FS_FILE || info.size > MAX_SCRIPT_BYTES)
        return true;
    if (!file_read(path, &script, err))
        return false;
    if (!system_is_windows && !text_after(script.data, "#!"))
        return true;
    struct digest before = sha256_of(script.data, script.length);
    script = placeholder_replace_text(
        &script, text_format(scratch, "%s/bin/python%s", carry->old_prefix, carry->old_python),
        text_format(scratch, "%s/bin/python%s", carry->old_prefix, carry->python));
    script = placeholder_replace_text(
        &script, path_native(scratch, path_join(scratch, carry->old_prefix, "")),
        path_native(scratch, path_join(scratch, carry->prefix, "")));
    script = script_fix_shebang(&script, carry->prefix);
    if (!file_create(path, script.data, script.length, info.executable, err))
        return false;
    if (!fs_set_modified(path, info.modified, err))
        return false;
    if (!text_equal(file->sha256, before.hex))
        return true;

    struct digest after = sha256_of(script.data, script.length);
    const char *record =
        path_join(scratch, carry->fresh.root, new_path(carry, file->owner->record));
    const char *rows = file_read_text(scratch, record, err);
    if (!rows)
        return false;
    const char *old_row = wheel_record_hash_and_size(scratch, before.hex, info.size);
    const char *new_row = wheel_record_hash_and_size(scratch, after.hex, script.length);
    return file_replace(record, text_replace(scratch, rows, old_row, new_row), err);
}

/* The files go below `folder` in the new prefix, or to their usual paths if `folder` is NULL. */
static bool duplicate_files(const struct carry *carry, const struct owner *package,
                            const char *folder, struct error *err)
{
    EACH (file, package->files) {
        SCOPED_POOL(scratch);
        const char *from = path_join(scratch, carry->old.root, file->path);
        const char *place =
            folder ? path_join(scratch, folder, file->path) : new_path(carry, file->path);
        enum fs_kind kind = fs_inspect(from).kind;
        if (kind != FS_FILE && kind != FS_LINK)
            continue;
        if (!cancel_check(err) ||
            !file_duplicate(from, path_join(scratch, carry->fresh.root, place), err))
            return false;
    }
    return true;
}

static bool carry_package(const struct carry *carry, const struct owner *package, struct error *err)
{
    if (!duplicate_files(carry, package, NULL, err))
        return false;
    if (package->kind == OWNER_CONDA) {
        /* conda prunes what its history does not ask for. */
        const char *from = path_join(carry->pool, carry->old.root, ENVIRONMENT_HISTORY);
        const char *to = path_join(carry->pool, carry->fresh.root, ENVIRONMENT_HISTORY);
        return fs_is_file(from) ? file_copy(from, to, err) : true;
    }
    EACH (file, package->files)
        if ((carry->has_moved || carry->has_other_python) &&
            path_below(file->path, layout()->scripts) && !relocate_script(carry, file, err))
            return false;
    return true;
}

static bool carry_packages(const struct carry *carry, struct kept *kept, struct error *err)
{
    struct pool *pool = kept->pool;
    LIST(const struct owner *) carried = {0};
    EACH (each, carry->old.owners) {
        const struct owner *package = *each;
        bool is_dropped =
            package->kind == OWNER_PIP && strings_contain(carry->dropped, package->name);
        if (!package->is_added || is_dropped || package->files.count == 0)
            continue;
        const char *reason = reason_to_set_aside(carry, package);
        if (!reason) {
            LIST_ADD(carry->pool, &carried, package);
            continue;
        }
        bool needs_pip = package->kind == OWNER_PIP && !matrix_is_tensorflow(package->name) &&
                         !is_in_new_stack(carry, package);
        kept->folder = user_files_next_folder(pool, carry->old.root);
        LIST_ADD(pool, &kept->packages,
                 {.name = text_copy(pool, package->name),
                  .version = text_copy(pool, package->version),
                  .reason = text_copy(pool, reason),
                  .needs_pip = needs_pip});
        if (!duplicate_files(carry, package, kept->folder, err))
            return false;
    }
    /* Every removal comes before any copy, since two packages may have a file in common. */
    EACH (package, carried)
        if (!uninstall_replaced(carry, *package, err))
            return false;
    EACH (package, carried)
        if (!carry_package(carry, *package, err))
            return false;
    return true;
}

bool carry_over(const struct environment *old, const char *built, const struct stack *stack,
                struct strings dropped, struct kept *kept, struct error *err)
{
    SCOPED_POOL(scratch);
    /* A manifest that cannot be read leaves these unset. */
    bool is_known = old->built_for != NULL;
    struct carry carry = {
        .pool = scratch,
        .old = inventory_read(scratch, old->prefix),
        .fresh = inventory_read(scratch, built),
        .old_prefix = is_known ? old->built_for : old->prefix,
        .prefix = old->prefix,
        .old_python = is_known ? old->stack.python : stack->python,
        .python = stack->python,
        .dropped = dropped,
        .is_same_stack = is_known && stack_equal(&old->stack, stack),
    };
    carry.has_moved = !text_equal(carry.old_prefix, carry.prefix);
    carry.has_other_python = !text_equal(carry.old_python, carry.python);
    if (!carry.old.site_packages)
        carry.old.site_packages = carry.fresh.site_packages;
    EACH (path, own_files_settings(scratch, carry.old.site_packages))
        if (!carry_settings(&carry, *path, err))
            return false;
    read_constraints(&carry);
    return carry_packages(&carry, kept, err);
}

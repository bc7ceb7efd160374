#include "install/carry.h"

#include "base/path.h"
#include "env/inventory.h"
#include "env/site_packages.h"
#include "env/tensorflow.h"
#include "format/simple_index.h"
#include "format/url.h"
#include "format/wheel_record.h"
#include "host/layout.h"
#include "install/placeholder.h"
#include "install/records.h"
#include "install/script.h"
#include "install/settings_files.h"
#include "util/file.h"
#include "util/workqueue.h"

#include <string.h>

/* Larger than any script, or Windows launcher, that pip writes. */
enum { MAX_SCRIPT_BYTES = 1 << 20 };

struct carrier {
    struct pool *pool;
    struct inventory old;
    struct inventory fresh;
    const char *old_prefix; /* the one that the old files speak of */
    const char *prefix;
    const char *old_python;
    const char *python;
    bool is_same_stack;
    struct strings limits; /* all that the new stack asks of other packages */
};

static const char *new_place(const struct carrier *carrier, const char *path)
{
    return user_files_translate(carrier->pool, path, carrier->old.site_packages,
                                carrier->fresh.site_packages);
}

static bool has_moved(const struct carrier *carrier)
{
    return !text_equal(carrier->old_prefix, carrier->prefix);
}

static bool has_other_python(const struct carrier *carrier)
{
    return !text_equal(carrier->old_python, carrier->python);
}

/* pip.conf names the constraints by their address. */
static const char *readdress(const struct carrier *carrier, const char *text)
{
    struct pool *pool = carrier->pool;
    const char *from = path_join(pool, carrier->old_prefix, ENVIRONMENT_CONSTRAINTS);
    const char *to = path_join(pool, carrier->prefix, ENVIRONMENT_CONSTRAINTS);
    return text ? text_replace(pool, text, url_from_path(pool, from), url_from_path(pool, to))
                : NULL;
}

static bool carry_settings(const struct carrier *carrier, const char *path, struct error *err)
{
    struct pool *pool = carrier->pool;
    const char *place = new_place(carrier, path);
    const struct own_file *old = own_files_find(carrier->old.own_files, path);
    const struct own_file *fresh = own_files_find(carrier->fresh.own_files, place);
    const char *from = path_join(pool, carrier->old.root, path);
    const char *to = path_join(pool, carrier->fresh.root, place);
    struct error ignored;
    const char *edited = file_read_text(pool, from, &ignored);
    /* One that cannot be read is set aside later, like any edited file. */
    if (!old || !fresh || !edited)
        return true;
    bool is_unchanged = own_files_is_unchanged(carrier->old.root, old);
    /* The first release wrote a project's wider limit on Keras as if it were the stack's. */
    bool may_be_wider = carrier->is_same_stack && text_equal(path, ENVIRONMENT_CONSTRAINTS);
    const char *merged = settings_files_merge(
        pool,
        (struct settings_versions){
            .path = path,
            .original = may_be_wider && !old->sha256 ? NULL : readdress(carrier, old->original),
            .edited = readdress(carrier, edited),
            .fresh = fresh->original,
            .is_same_stack = carrier->is_same_stack,
        });
    if (text_equal(merged, fresh->original))
        return true;
    /* A copy keeps the encoding and the line ends that the user's editor chose. */
    bool is_written =
        text_equal(merged, edited) ? file_copy(from, to, err) : file_replace(to, merged, err);
    return is_written && (!is_unchanged || own_files_note(carrier->fresh.root, place, merged, err));
}

static void read_limits(struct carrier *carrier)
{
    struct pool *pool = carrier->pool;
    const char *root = carrier->fresh.root;
    struct error ignored;
    const char *text =
        file_read_text(pool, path_join(pool, root, ENVIRONMENT_CONSTRAINTS), &ignored);
    struct strings lines = text_split(pool, text ? text : "", "\n");
    EACH (line, lines)
        if (strchr(TEXT_LETTERS, **line))
            LIST_ADD(pool, &carrier->limits, text_slice(pool, *line, strcspn(*line, "#")));
    struct site_packages sites = {.python = carrier->python};
    site_packages_add_folder(pool, &sites, path_join(pool, root, carrier->fresh.site_packages));
    EACH (distribution, sites.distributions) {
        dependency_list needs = site_packages_dependencies(pool, &sites, distribution);
        EACH (need, needs)
            LIST_ADD(pool, &carrier->limits,
                     text_format(pool, "%s%s", need->project, need->specifiers));
    }
}

static bool is_namesake(struct pool *pool, const struct owner *a, const struct owner *b)
{
    return a->record && b->record &&
           text_equal(simple_index_project(pool, a->name), simple_index_project(pool, b->name));
}

static bool replaces_one(const struct carrier *carrier, const struct owner *added)
{
    EACH (owner, carrier->fresh.owners)
        if (is_namesake(carrier->pool, *owner, added))
            return true;
    return false;
}

static bool suits_python(const struct carrier *carrier, const struct owner *package)
{
    static const char key[] = "\nRequires-Python:";
    struct pool *pool = carrier->pool;
    EACH (file, package->files)
        if (text_ends_with(file->path, layout()->extension))
            return false;
    struct error ignored;
    const char *folder = path_parent(pool, path_join(pool, carrier->old.root, package->record));
    const char *metadata = file_read_text(pool, path_join(pool, folder, "METADATA"), &ignored);
    const char *line = metadata ? strstr(metadata, key) : NULL;
    const char *range = line ? line + strlen(key) : "";
    /* A lock takes a late patch of its Python. */
    return requirement_allows(
        text_replace(pool, text_slice(pool, range, strcspn(range, "\n")), " ", ""),
        text_format(pool, "%s.99", carrier->python));
}

static const char *pip_obstacle(const struct carrier *carrier, const struct owner *package)
{
    struct pool *pool = carrier->pool;
    const char *limit = requirement_find(pool, carrier->limits, package->name);
    bool replaces = replaces_one(carrier, package);
    if (tensorflow_is_project(package->name))
        return "the stack has its own TensorFlow";
    if (replaces && !carrier->is_same_stack)
        return "the new stack has its own";
    if (has_other_python(carrier) && !suits_python(carrier, package))
        return text_format(pool, "it is not for Python %s", carrier->python);
    if ((replaces || !carrier->is_same_stack) && !requirement_allows(limit, package->version))
        return text_format(pool, "the stack needs %s%s", package->name, limit);
    return NULL;
}

static const char *conda_obstacle(const struct carrier *carrier, const struct owner *package)
{
    if (!carrier->is_same_stack)
        return "conda chose it for another stack";
    if (replaces_one(carrier, package) &&
        (text_equal(package->name, "python") || text_after(package->name, "cud")))
        return "the stack has its own";
    EACH (file, package->files)
        if (file->holds_prefix && has_moved(carrier))
            return "conda installed it for another folder";
    return NULL;
}

/* Why the package cannot go into the new prefix, or NULL. */
static const char *obstacle(const struct carrier *carrier, const struct owner *package)
{
    if (package->kind == OWNER_PIP)
        return pip_obstacle(carrier, package);
    if (package->kind == OWNER_CONDA)
        return conda_obstacle(carrier, package);
    if (package->kind == OWNER_REPAIRS && (!carrier->is_same_stack || has_moved(carrier)))
        return "they were for the old environment";
    return NULL;
}

/* As pip or conda did in the old prefix. pip leaves what conda keeps outside site-packages. */
static bool uninstall_namesakes(const struct carrier *carrier, const struct owner *added,
                                struct error *err)
{
    const struct inventory *fresh = &carrier->fresh;
    EACH (owner, fresh->owners) {
        if (!is_namesake(carrier->pool, *owner, added))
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

/* A script names its interpreter. Its row in the record has to follow, or it would look edited. */
static bool readdress_script(const struct carrier *carrier, const struct owned_file *file,
                             struct error *err)
{
    SCOPED_POOL(scratch);
    const char *path = path_join(scratch, carrier->fresh.root, file->path);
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
        &script, text_format(scratch, "%s/bin/python%s", carrier->old_prefix, carrier->old_python),
        text_format(scratch, "%s/bin/python%s", carrier->old_prefix, carrier->python));
    script = placeholder_replace_text(
        &script, path_native(scratch, path_join(scratch, carrier->old_prefix, "")),
        path_native(scratch, path_join(scratch, carrier->prefix, "")));
    script = script_mend_header(&script, carrier->prefix);
    if (!file_create(path, script.data, script.length, info.executable, err) ||
        !fs_set_modified(path, info.modified, err))
        return false;
    if (!text_equal(file->sha256, before.hex))
        return true;

    struct digest after = sha256_of(script.data, script.length);
    const char *record =
        path_join(scratch, carrier->fresh.root, new_place(carrier, file->owner->record));
    const char *rows = file_read_text(scratch, record, err);
    return rows &&
           file_replace(record,
                        text_replace(scratch, rows,
                                     wheel_record_hash_and_size(scratch, before.hex, info.size),
                                     wheel_record_hash_and_size(scratch, after.hex, script.length)),
                        err);
}

/* Into `folder` of the new prefix, or with NULL to their own places. */
static bool duplicate_files(const struct carrier *carrier, const struct owner *package,
                            const char *folder, struct error *err)
{
    EACH (file, package->files) {
        SCOPED_POOL(scratch);
        const char *from = path_join(scratch, carrier->old.root, file->path);
        const char *place =
            folder ? path_join(scratch, folder, file->path) : new_place(carrier, file->path);
        enum fs_kind kind = fs_inspect(from).kind;
        if ((kind == FS_FILE || kind == FS_LINK) &&
            !(cancel_check(err) &&
              file_duplicate(from, path_join(scratch, carrier->fresh.root, place), err)))
            return false;
    }
    return true;
}

static bool carry_package(const struct carrier *carrier, const struct owner *package,
                          struct error *err)
{
    if (!duplicate_files(carrier, package, NULL, err))
        return false;
    if (package->kind == OWNER_CONDA) {
        /* conda prunes what its history does not ask for. */
        const char *history = path_join(carrier->pool, carrier->old.root, ENVIRONMENT_HISTORY);
        return !fs_is_file(history) ||
               file_copy(history,
                         path_join(carrier->pool, carrier->fresh.root, ENVIRONMENT_HISTORY), err);
    }
    EACH (file, package->files)
        if ((has_moved(carrier) || has_other_python(carrier)) &&
            path_below(file->path, layout()->scripts) && !readdress_script(carrier, file, err))
            return false;
    return true;
}

static bool carry_packages(const struct carrier *carrier, struct kept *kept, struct error *err)
{
    struct pool *pool = kept->pool;
    LIST(const struct owner *) carried = {0};
    EACH (each, carrier->old.owners) {
        const struct owner *package = *each;
        if (!package->is_added || package->files.count == 0)
            continue;
        const char *reason = obstacle(carrier, package);
        if (!reason) {
            LIST_ADD(carrier->pool, &carried, package);
            continue;
        }
        bool is_missed = package->kind == OWNER_PIP && !tensorflow_is_project(package->name) &&
                         !replaces_one(carrier, package);
        kept->folder = user_files_next_folder(pool, carrier->old.root);
        LIST_ADD(pool, &kept->packages,
                 {text_copy(pool, package->name), text_copy(pool, package->version),
                  text_copy(pool, reason), is_missed});
        if (!duplicate_files(carrier, package, kept->folder, err))
            return false;
    }
    /* All of these go first, since two packages may have a file in common. */
    EACH (package, carried)
        if (!uninstall_namesakes(carrier, *package, err))
            return false;
    EACH (package, carried)
        if (!carry_package(carrier, *package, err))
            return false;
    return true;
}

bool carry_over(const struct environment *old, const char *built, const struct stack *stack,
                struct kept *kept, struct error *err)
{
    SCOPED_POOL(scratch);
    /* A manifest that cannot be read leaves these unset. */
    bool is_known = old->built_for != NULL;
    struct carrier carrier = {
        .pool = scratch,
        .old = inventory_read(scratch, old->prefix),
        .fresh = inventory_read(scratch, built),
        .old_prefix = is_known ? old->built_for : old->prefix,
        .prefix = old->prefix,
        .old_python = is_known ? old->stack.python : stack->python,
        .python = stack->python,
        .is_same_stack = is_known && stack_equal(&old->stack, stack),
    };
    if (!carrier.old.site_packages)
        carrier.old.site_packages = carrier.fresh.site_packages;
    struct strings settings = own_files_settings(scratch, carrier.old.site_packages);
    EACH (path, settings)
        if (!carry_settings(&carrier, *path, err))
            return false;
    read_limits(&carrier);
    return carry_packages(&carrier, kept, err);
}

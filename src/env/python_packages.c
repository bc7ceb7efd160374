#include "env/python_packages.h"

#include "base/path.h"
#include "format/simple_index.h"
#include "util/file.h"

#include <string.h>

/* Tests, headers and bytecode are often deleted to make an image smaller, and nothing misses them.
 */
static bool is_code(const char *site, const char *path)
{
    const char *inside = path_below(path, site);
    return TEXT_MATCHES_ANY(inside, "*.py", "*.so", "*.so.*", "*.pyd", "*.dll") &&
           !TEXT_MATCHES_ANY(inside, "test/*", "tests/*", "*/tests/*", "docs/*", "examples/*",
                             "*/include/*");
}

static void check_files(struct pool *pool, recorded_file_list files, struct python_package *package)
{
    EACH (file, files) {
        if (!is_code(package->distribution->site, file->path))
            continue;
        const char *path = text_copy(pool, file->path);
        struct fs_info info = fs_inspect(path);
        LIST_ADD(pool, &package->code, path);
        if (info.kind == FS_MISSING)
            LIST_ADD(pool, &package->lost, path);
        else if (info.kind == FS_FILE && file->size && info.size != file->size)
            LIST_ADD(pool, &package->altered, path);
    }
    strings_sort(&package->code);
}

static recorded_file_list recorded_files(struct pool *pool, const char *prefix,
                                         const struct python_package *package)
{
    return package->is_from_conda ? conda_record_files(pool, prefix, package->conda)
                                  : site_packages_files(pool, package->distribution);
}

static struct python_package read_package(struct pool *pool, const char *prefix,
                                          conda_record_list conda,
                                          const struct distribution *distribution)
{
    SCOPED_POOL(scratch);
    struct python_package package = {.project = distribution->project,
                                     .version = distribution->version,
                                     .distribution = distribution};
    if (path_below(distribution->site, prefix))
        package.conda = conda_records_find_project(conda, distribution->project);
    package.is_from_conda = package.conda && strings_contain(package.conda->metadata,
                                                             path_name(distribution->metadata));
    check_files(pool, recorded_files(scratch, prefix, &package), &package);
    return package;
}

static size_t count_faults(const struct python_package *package)
{
    return package->lost.count + package->altered.count;
}

/* Of two versions in one folder, the later one has overwritten the other's files. */
static void keep_later(struct python_package *kept, struct python_package other)
{
    bool is_newer = fs_is_newer(fs_inspect(other.distribution->metadata),
                                fs_inspect(kept->distribution->metadata));
    bool is_later = count_faults(&other) == count_faults(kept)
                        ? is_newer
                        : count_faults(&other) < count_faults(kept);
    const struct distribution *earlier = is_later ? kept->distribution : other.distribution;
    *kept = is_later ? other : *kept;
    kept->leftover = text_equal(earlier->version, kept->version) ? kept->leftover : earlier;
}

/* conda's packages are often patched for other versions than their own metadata asks for. */
static dependency_list conda_needs(struct pool *pool, const struct python_packages *packages,
                                   const struct conda_record *record)
{
    dependency_list needs = {0};
    EACH (spec, record->depends) {
        struct dependency need = conda_records_translate(pool, packages->conda, *spec);
        const struct python_package *other = python_packages_find(packages, need.project);
        /* The two may number one release differently. */
        if (other && other->is_from_conda && !requirement_allows(need.specifiers, other->version) &&
            requirement_allows(need.specifiers, other->conda->version))
            need.specifiers = "";
        if (need.project)
            LIST_ADD(pool, &needs, need);
    }
    return needs;
}

static bool is_opencv(const char *project)
{
    return text_matches(project, "opencv*-python*");
}

/* Several packages hold TensorFlow, and several OpenCV. Any one of them serves. */
static struct dependency as_installed(const struct python_packages *packages,
                                      struct dependency need)
{
    if (packages->tensorflow && matrix_is_tensorflow(need.project))
        need.project = packages->tensorflow->project;
    if (is_opencv(need.project) && !python_packages_find(packages, need.project))
        EACH (other, packages->all)
            need.project = is_opencv(other->project) ? other->project : need.project;
    return need;
}

/* `setup.py install` and `develop` leave no metadata that gives a version. */
static struct strings find_eggs(struct pool *pool, const struct site_packages *sites)
{
    struct strings projects = {0};
    EACH (folder, sites->folders)
        EACH (name, fs_list(pool, *folder)) {
            const char *end = strstr(*name, ".egg");
            const char *stem = end ? text_slice(pool, *name, (size_t)(end - *name)) : NULL;
            if (stem)
                STRINGS_ADD(pool, &projects,
                            simple_index_project(pool, text_slice(pool, stem, strcspn(stem, "-"))));
        }
    return projects;
}

static void read_needs(struct pool *pool, const struct site_packages *sites, struct strings eggs,
                       const struct python_packages *packages, struct python_package *package)
{
    dependency_list declared = package->is_from_conda
                                   ? conda_needs(pool, packages, package->conda)
                                   : site_packages_dependencies(pool, sites, package->distribution);
    EACH (each, declared) {
        struct dependency need = as_installed(packages, *each);
        bool is_egg =
            strings_contain(eggs, need.project) && !python_packages_find(packages, need.project);
        if (*need.project && !is_egg && !text_equal(need.project, package->project))
            LIST_ADD(pool, &package->needs, need);
    }
}

struct python_packages python_packages_read(struct pool *pool, const char *prefix,
                                            const struct site_packages *sites,
                                            const struct distribution *tensorflow)
{
    struct python_packages packages = {.conda = conda_records_read(pool, prefix)};
    EACH (distribution, sites->distributions) {
        const struct python_package *first = python_packages_find(&packages, distribution->project);
        if ((distribution != tensorflow && matrix_is_tensorflow(distribution->project)) ||
            (first && !text_equal(first->distribution->site, distribution->site)))
            continue;
        struct python_package package = read_package(pool, prefix, packages.conda, distribution);
        if (first)
            keep_later(&packages.all.items[first - packages.all.items], package);
        else
            LIST_ADD(pool, &packages.all, package);
    }
    packages.tensorflow = tensorflow ? python_packages_find(&packages, tensorflow->project) : NULL;
    struct strings eggs = find_eggs(pool, sites);
    EACH (package, packages.all)
        read_needs(pool, sites, eggs, &packages, package);
    return packages;
}

const struct python_package *python_packages_find(const struct python_packages *packages,
                                                  const char *project)
{
    EACH (package, packages->all)
        if (text_equal(package->project, project))
            return package;
    return NULL;
}

const struct python_package *python_packages_find_file(const struct python_packages *packages,
                                                       const char *path)
{
    EACH (package, packages->all)
        if (strings_contain_sorted(package->code, path))
            return package;
    return NULL;
}

const struct python_package *python_packages_find_module(const struct python_packages *packages,
                                                         const char *module)
{
    SCOPED_POOL(scratch);
    for (const char *stem = text_replace(scratch, module, ".", "/"); !text_equal(stem, ".");
         stem = path_parent(scratch, stem)) {
        EACH (package, packages->all) {
            const char *path = path_join(scratch, package->distribution->site, stem);
            if (strings_contain_sorted(package->code, text_format(scratch, "%s.py", path)) ||
                strings_contain_sorted(package->code, path_join(scratch, path, "__init__.py")))
                return package;
        }
        if (path_is_absolute(stem))
            break;
    }
    return NULL;
}

struct strings python_packages_closure(struct pool *pool, const struct python_packages *packages,
                                       struct strings projects)
{
    struct strings closure = {0};
    strings_add_all(pool, &closure, projects);
    for (size_t i = 0; i < closure.count; i++) {
        const struct python_package *package = python_packages_find(packages, closure.items[i]);
        if (package)
            EACH (need, package->needs)
                strings_add_once(pool, &closure, need->project);
    }
    return closure;
}

bool python_packages_meet(const struct python_packages *packages, struct dependency dependency)
{
    const struct python_package *package = python_packages_find(packages, dependency.project);
    return package && requirement_allows(dependency.specifiers, package->version);
}

struct strings python_packages_unrecorded(struct pool *pool, const char *prefix,
                                          const struct python_packages *packages,
                                          struct strings paths)
{
    SCOPED_POOL(scratch);
    struct strings recorded = {0};
    struct strings rest = {0};
    EACH (package, packages->all)
        EACH (file, site_packages_files(scratch, package->distribution))
            LIST_ADD(scratch, &recorded, file->path);
    EACH (record, packages->conda)
        EACH (file, conda_record_files(scratch, prefix, record))
            LIST_ADD(scratch, &recorded, file->path);
    strings_sort(&recorded);
    EACH (path, paths)
        STRINGS_ADD(pool, &rest, strings_contain_sorted(recorded, *path) ? NULL : *path);
    return rest;
}

const char *python_package_find_corrupt(struct pool *pool, const char *prefix,
                                        const struct python_package *package)
{
    SCOPED_POOL(scratch);
    EACH (file, recorded_files(scratch, prefix, package))
        if (file->sha256 && strings_contain_sorted(package->code, file->path) &&
            fs_inspect(file->path).kind == FS_FILE && !file_has_digest(file->path, file->sha256))
            return text_copy(pool, file->path);
    return NULL;
}

const char *python_package_module(struct pool *pool, const struct python_package *package)
{
    struct strings modules = {0};
    EACH (path, package->code) {
        const char *inside = path_below(*path, package->distribution->site);
        const char *top = text_slice(pool, inside, strcspn(inside, "/."));
        if (*top == '_' || !TEXT_MATCHES_ANY(inside + strlen(top), ".py", "/__init__.py"))
            continue;
        if (text_equal(simple_index_project(pool, top), package->project))
            return top;
        LIST_ADD(pool, &modules, top);
    }
    /* Among several, one may be a script that should not run. */
    return modules.count == 1 ? modules.items[0] : NULL;
}

bool python_package_is_local(const struct python_package *package)
{
    return !package->is_from_conda &&
           (site_packages_is_direct(package->distribution) || strchr(package->version, '+'));
}

#include "base/path.h"
#include "project/entries.h"
#include "project/needs.h"
#include "project/readers.h"
#include "util/json.h"

#include <string.h>

enum { MAX_LOCKED_PACKAGES = 5000, DAY_LENGTH = sizeof "2024-10-25" - 1 };

struct lock_reader {
    struct project *project;
    const char *file;
    need_list packages;    /* one that only other packages need is a constraint */
    struct strings unused; /* the names of those that are optional or for development */
};

/* `source` is an address, a path or NULL. */
static void add_package(struct lock_reader *reader, struct need need, const char *source,
                        bool is_main)
{
    struct project *project = reader->project;
    need.is_from_freeze = true;
    if (!is_main) {
        project_add_claim(project, need);
        STRINGS_ADD(project->pool, &reader->unused, need.package);
    } else if (!source || needs_locate(project, &need, reader->file, source)) {
        LIST_ADD(project->pool, &reader->packages, need);
    }
}

static bool check_count(struct lock_reader *reader, size_t count)
{
    if (count > MAX_LOCKED_PACKAGES)
        project_skip(reader->project, "%s is left out: it has more than %d packages", reader->file,
                     MAX_LOCKED_PACKAGES);
    return count <= MAX_LOCKED_PACKAGES;
}

static void note_upload(struct lock_reader *reader, struct toml_node archive)
{
    struct project *project = reader->project;
    struct toml_node time = toml_get(archive, "upload-time");
    time = time.text ? time : toml_get(archive, "upload_time");
    if (!time.text || strspn(time.text, TEXT_DIGITS "-") != DAY_LENGTH ||
        (project->locked_on && strncmp(time.text, project->locked_on, DAY_LENGTH) <= 0))
        return;
    project->locked_on = text_slice(project->pool, time.text, DAY_LENGTH);
    project->locked_on_place = project_place(project, reader->file, time.line);
}

/* Where a package comes from, or NULL for an index. */
static const char *source_of(struct pool *pool, struct toml_node package)
{
    struct toml_node source = toml_get(package, "source");
    const char *type = toml_get(source, "type").text; /* only Poetry has it */
    const char *url = toml_get(source, "url").text;
    const char *git = toml_get(source, "git").text;
    if (text_equal(type, "git") && url) {
        const struct toml_node keys[] = {
            {.key = "git", .text = url},
            {.key = "rev", .text = toml_get(source, "resolved_reference").text},
            {.key = "ref", .text = toml_get(source, "reference").text},
            toml_get(source, "subdirectory"),
        };
        return entries_source(pool, (struct toml_node){.items = keys, .count = COUNT_OF(keys)});
    }
    if (git && strchr(git, '#')) { /* ADDRESS?subdirectory=FOLDER&tag=TAG#COMMIT */
        const char *folder = strstr(git, "subdirectory=");
        return text_format(pool, "git+%.*s@%s%s%.*s", (int)strcspn(git, "?#"), git,
                           strchr(git, '#') + 1, folder ? "#" : "",
                           folder ? (int)strcspn(folder, "&#") : 0, folder ? folder : "");
    }
    if (type)
        return text_equal(type, "legacy") ? NULL : url;
    EACH (member, source)
        if (TEXT_MATCHES_ANY(member->key, "url", "path", "directory", "editable", "virtual"))
            return member->text;
    return NULL;
}

static const char *marker_of(struct pool *pool, struct toml_node package)
{
    struct strings any = {0};
    struct toml_node markers = toml_get(package, "markers");
    STRINGS_ADD(pool, &any, markers.text, toml_get(markers, "main").text,
                toml_get(package, "marker").text);
    EACH (marker, toml_get(package, "resolution-markers"))
        STRINGS_ADD(pool, &any, marker->text);
    return text_join(pool, any, " or ");
}

static bool is_main(struct toml_node package)
{
    struct toml_node groups = toml_get(package, "groups");
    bool is_listed = !groups.count;
    EACH (group, groups)
        is_listed |= TEXT_MATCHES_ANY(group->text, "main", "default");
    return is_listed && !text_equal(toml_get(package, "category").text, "dev") &&
           !text_equal(toml_get(package, "optional").text, "true");
}

/* uv lists the project too, with what it asks for. */
static bool is_the_project(struct pool *pool, struct toml_node package)
{
    return text_equal(source_of(pool, package), ".");
}

static void read_toml(struct lock_reader *reader)
{
    struct project *project = reader->project;
    struct pool *pool = project->pool;
    struct toml_node packages = toml_get(entries_read_file(project, reader->file), "package");
    if (!check_count(reader, packages.count))
        return;
    struct toml_node direct = {0};
    EACH (package, packages)
        if (is_the_project(pool, *package))
            direct = toml_get(*package, "dependencies");
    EACH (package, packages) {
        const char *name = toml_get(*package, "name").text;
        struct toml_node version = toml_get(*package, "version");
        if (is_the_project(pool, *package))
            continue;
        if (!name || version.type != TOML_STRING) {
            project_skip(project, "%s:%zu is left out: it needs a name and a version in quotes",
                         reader->file, package->line);
            continue;
        }
        struct need need =
            project_parse_need(project, text_format(pool, "%s==%s", name, version.text),
                               project_place(project, reader->file, version.line));
        need.marker = marker_of(pool, *package);
        need.is_constraint = direct.count > 0;
        EACH (each, direct)
            need.is_constraint &= !text_equal(toml_get(*each, "name").text, name);
        add_package(reader, need, source_of(pool, *package), is_main(*package));
        note_upload(reader, toml_get(*package, "sdist"));
        EACH (wheel, toml_get(*package, "wheels"))
            note_upload(reader, *wheel);
    }
}

/* An object of strings, as the table that a Pipfile would have. */
static struct toml_node as_entry(struct pool *pool, const cJSON *object, size_t line)
{
    LIST(struct toml_node) members = {0};
    const cJSON *member;
    cJSON_ArrayForEach (member, object)
        if (member->string && cJSON_IsString(member))
            LIST_ADD(pool, &members,
                     {.type = TOML_STRING,
                      .key = member->string,
                      .text = member->valuestring,
                      .line = line});
    return (struct toml_node){
        .type = TOML_TABLE, .line = line, .items = members.items, .count = members.count};
}

/* cJSON keeps no positions, so each key is found again in the text, after the one before. */
struct key_finder {
    const char *at;
    size_t line;
};

static size_t find_key(struct key_finder *finder, const char *key)
{
    SCOPED_POOL(scratch);
    const char *found = strstr(finder->at, text_format(scratch, "\"%s\"", key));
    found = found ? found : strchr(finder->at, '\0');
    finder->line += text_line_number(finder->at, found) - 1;
    finder->at = found;
    return finder->line;
}

static void read_json(struct lock_reader *reader)
{
    struct project *project = reader->project;
    struct pool *pool = project->pool;
    const char *text = project_read_declaration(project, reader->file);
    struct json root;
    struct error why;
    if (!text)
        return;
    if (!json_parse(pool, "", text, &root, &why)) {
        project_skip_file(project, reader->file, &why);
        return;
    }
    struct json required = json_get(json_get(root, "_meta"), "requires");
    const char *python = json_string_or(json_get(required, "python_version"), NULL);
    const cJSON *packages = json_get(root, "default").node;
    const cJSON *develop = json_get(root, "develop").node;
    if (!json_check(root, &why)) {
        project_skip_file(project, reader->file, &why);
        return;
    }
    if (!check_count(reader, (size_t)cJSON_GetArraySize(packages)))
        return;
    size_t line = text_line_number(text, strstr(text, "\"python_version\""));
    if (python)
        project_add_claim(project,
                          project_parse_need(project, text_format(pool, "python %s", python),
                                             project_place(project, reader->file, line)));

    struct key_finder finder = {.at = text, .line = 1};
    find_key(&finder, "default");
    const cJSON *package;
    cJSON_ArrayForEach (package, packages) {
        struct need need;
        if (package->string &&
            entries_parse(project, reader->file, package->string,
                          as_entry(pool, package, find_key(&finder, package->string)), &need))
            add_package(reader, need, NULL, true);
    }
    cJSON_ArrayForEach (package, develop)
        STRINGS_ADD(pool, &reader->unused, package->string);
}

static size_t count_versions(need_list packages, const char *package)
{
    size_t count = 0;
    EACH (need, packages)
        count += text_equal(need->package, package);
    return count;
}

static struct lock_reader read_lock(struct project *project, const char *file)
{
    struct lock_reader reader = {.project = project, .file = file};
    if (text_equal(text_lower(project->pool, path_name(file)), "pipfile.lock"))
        read_json(&reader);
    else
        read_toml(&reader);
    need_list clear = {0};
    EACH (need, reader.packages) {
        /* Old locks of Poetry do not say where each of two versions applies. */
        if (!*need->marker && count_versions(reader.packages, need->package) > 1)
            project_skip(project, "%s: its versions of %s are left out, since it has several", file,
                         need->package);
        else
            LIST_ADD(project->pool, &clear, *need);
    }
    reader.packages = clear;
    return reader;
}

/* The need that was edited after the lock was written, or NULL. */
static const struct need *find_contradiction(const struct project *project, size_t count,
                                             const struct need *locked)
{
    for (size_t i = 0; i < count; i++) {
        const struct need *need = &project->needs.items[i];
        if (text_equal(need->package, locked->package) && !*need->marker && !*locked->marker &&
            !requirement_overlap(need->specifiers, locked->specifiers))
            return need;
    }
    return NULL;
}

/* Returns whether any of the needs from `first` up to `end` took the locked version. */
static bool pin_needs(struct project *project, size_t first, size_t end, const struct need *locked)
{
    bool is_pinned = false;
    for (size_t i = first; i < end; i++) {
        struct need *need = &project->needs.items[i];
        if (!text_equal(need->package, locked->package) || need->is_constraint ||
            !requirement_overlap(need->specifiers, locked->specifiers))
            continue;
        is_pinned = true;
        need->place = locked->place;
        if (!locked->location && !need->location)
            need->specifiers = locked->specifiers;
        else if (locked->location && !locked->is_local)
            need->location = locked->location;
    }
    return is_pinned;
}

void locks_read_for(struct project *project, const char *file, size_t first)
{
    size_t end = project->needs.count;
    need_list packages = read_lock(project, file).packages;
    EACH (locked, packages) {
        const struct need *newer = find_contradiction(project, end, locked);
        locked->is_constraint = true;
        if (newer) {
            project_skip(project, "%s is left out: %s asks for %s%s", locked->place, newer->place,
                         newer->package, newer->specifiers);
            continue;
        }
        bool is_pinned = count_versions(packages, locked->package) == 1 &&
                         pin_needs(project, first, end, locked);
        (is_pinned || locked->location ? project_add_claim : project_add_need)(project, *locked);
    }
}

void locks_read_alone(struct project *project, const char *file)
{
    struct lock_reader reader = read_lock(project, file);
    EACH (locked, reader.packages)
        project_add_need(project, *locked);
    project_skip_optional(project, file, reader.unused);
}

#include "install/conda_paths.h"

#include "base/path.h"
#include "util/json.h"

#include <string.h>

static const char default_placeholder[] = "/opt/anaconda1anaconda2anaconda3";

static bool read_paths_json(struct pool *pool, const char *file, conda_path_list *paths,
                            struct error *err)
{
    struct json root;
    if (!json_load(pool, file, &root, err))
        return false;
    JSON_EACH (item, json_get(root, "paths")) {
        struct json size = json_get(item, "size_in_bytes");
        struct conda_path path = {
            .path = path_confine(pool, json_string(json_get(item, "_path"))),
            .placeholder = json_string_or(json_get(item, "prefix_placeholder"), NULL),
            .binary = text_equal(json_string_or(json_get(item, "file_mode"), NULL), "binary"),
            .no_link = json_bool_or(json_get(item, "no_link"), false),
            .sha256 = json_string_or(json_get(item, "sha256"), NULL),
            .size = size.node ? json_count(size) : 0,
            .is_folder = text_equal(json_string_or(json_get(item, "path_type"), NULL), "directory"),
        };
        if (!path.path)
            json_reject(json_get(item, "_path"), "a path inside the prefix");
        LIST_ADD(pool, paths, path);
    }
    return json_check(root, err);
}

/* Words separated by spaces, each perhaps in double quotes. */
static struct strings split_quoted(struct pool *pool, const char *line)
{
    struct strings words = {0};
    while (*(line += strspn(line, " "))) {
        bool quoted = *line == '"';
        size_t length = strcspn(line + quoted, quoted ? "\"" : " ");
        LIST_ADD(pool, &words, text_slice(pool, line + quoted, length));
        line += quoted + length;
        line += quoted && *line;
    }
    return words;
}

/* A line is "PLACEHOLDER MODE PATH", or a bare path. */
static void apply_has_prefix(struct pool *pool, const char *line, conda_path_list paths)
{
    struct strings words = split_quoted(pool, line);
    bool is_full = words.count == 3 &&
                   (text_equal(words.items[1], "text") || text_equal(words.items[1], "binary"));
    const char *subject = is_full || words.count == 1 ? words.items[words.count - 1] : line;
    EACH (path, paths)
        if (text_equal(path->path, subject)) {
            path->placeholder = is_full ? words.items[0] : default_placeholder;
            path->binary = is_full && text_equal(words.items[1], "binary");
        }
}

static bool read_lines(struct pool *pool, const struct tree *tree, const char *path,
                       struct strings *lines, struct error *err)
{
    const char *text = tree_read_text(pool, tree, path, err);
    *lines = text_split(pool, text ? text : "", "\n");
    return text != NULL;
}

bool conda_paths_read(struct pool *pool, const struct tree *tree, conda_path_list *paths,
                      struct error *err)
{
    if (tree_find(tree, "info/paths.json"))
        return read_paths_json(pool, path_join(pool, tree->files, "info/paths.json"), paths, err);
    struct strings files;
    struct strings has_prefix;
    struct strings no_link;
    if (!read_lines(pool, tree, "info/files", &files, err) ||
        !read_lines(pool, tree, "info/has_prefix", &has_prefix, err) ||
        !read_lines(pool, tree, "info/no_link", &no_link, err))
        return false;
    EACH (file, files)
        LIST_ADD(pool, paths, {.path = *file, .no_link = strings_contain(no_link, *file)});
    EACH (line, has_prefix)
        apply_has_prefix(pool, *line, *paths);
    return true;
}

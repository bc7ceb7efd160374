#include "verify/cluster.h"

#include "util/file.h"
#include "verify/cluster_log.h"

#include <string.h>

static struct node failed_node(struct pool *pool, const char *path)
{
    const char *name = path_name(path);
    const char *ending = strrchr(name, '.');
    return (struct node){
        .host = ending && ending > name ? text_slice(pool, name, (size_t)(ending - name)) : name,
        .file = path,
        .status = REPORT_FAILED,
        .cause = CAUSE("undetermined"),
    };
}

static enum report_status read_status(struct json value)
{
    for (enum report_status status = REPORT_PASSED; status <= REPORT_FAILED; status++)
        if (text_equal(json_string_or(value, NULL), report_status_ids[status]))
            return status;
    json_reject(value, "what `envfix verify --json` prints");
    return REPORT_FAILED;
}

/* Copies into the pool, so that the node does not keep its whole document in memory. */
static struct node read_node(struct pool *pool, const char *path, struct json root)
{
    struct node node = failed_node(pool, path);
    struct json error = json_get(root, "error");
    json_expect_format(root);
    if (error.node) {
        const char *message = text_copy(pool, json_string(json_get(error, "message")));
        struct finding finding = finding_error(node.cause, NULL, message, NO_FACTS);
        finding.stored.fix = text_copy(pool, json_string_or(json_get(error, "hint"), ""));
        LIST_ADD(pool, &node.findings, finding);
        return node;
    }
    /* install, repair and image hold the result under a key. */
    struct json result = json_get(root, "verify").node ? json_get(root, "verify") : root;
    const struct finding *gravest = finding_gravest(finding_read_all(pool, result));
    struct json driver = json_get(result, "driver");
    node.host = text_copy(pool, json_string_or(json_get(result, "host"), node.host));
    node.status = read_status(json_get(result, "status"));
    node.cause = text_copy(pool, json_string_or(json_get(result, "cause"), CAUSE("none")));
    node.driver = driver.node ? text_copy(pool, json_string(driver)) : NULL;
    if (gravest)
        LIST_ADD(pool, &node.findings, *gravest);
    if (json_get(result, "gpus").node)
        JSON_EACH (gpu, json_get(result, "gpus"))
            LIST_ADD(pool, &node.gpus, text_copy(pool, json_string(json_get(gpu, "name"))));
    return node;
}

static struct node unread_node(struct pool *pool, const char *path, const char *host,
                               const char *evidence)
{
    struct node node = failed_node(pool, path);
    evidence = text_copy(pool, evidence);
    LIST_ADD(pool, &node.findings, finding_error(node.cause, FIX("no-result"), evidence, NO_FACTS));
    node.host = host ? text_copy(pool, host) : node.host;
    return node;
}

/* Lines of two results can add up to valid JSON. */
static bool repeats_a_key(const cJSON *object)
{
    SCOPED_POOL(scratch);
    struct strings keys = {0};
    for (const cJSON *member = object->child; member; member = member->next)
        LIST_ADD(scratch, &keys, member->string);
    strings_sort(&keys);
    for (size_t i = 1; i < keys.count; i++)
        if (text_equal(keys.items[i - 1], keys.items[i]))
            return true;
    return false;
}

/* Fails, and adds no node, for a document that is no result of verify, such as detect's. */
static bool read_document(struct pool *pool, const char *path, const char *text, node_list *nodes,
                          struct error *err)
{
    SCOPED_POOL(scratch);
    struct json root;
    if (!json_parse(scratch, path, text, &root, err) || repeats_a_key(root.node)) {
        LIST_ADD(pool, nodes,
                 unread_node(pool, path, cluster_log_host(scratch, text),
                             text_format(scratch, "%s holds a damaged result", path)));
        return true;
    }
    struct node node = read_node(pool, path, root);
    if (json_check(root, err))
        LIST_ADD(pool, nodes, node);
    else if (cJSON_HasObjectItem(root.node, "status") || cJSON_HasObjectItem(root.node, "verify") ||
             cJSON_HasObjectItem(root.node, "error"))
        LIST_ADD(pool, nodes, unread_node(pool, path, node.host, err->message));
    else
        return false;
    return true;
}

static bool read_file(struct pool *pool, const char *path, node_list *nodes, struct error *err)
{
    SCOPED_POOL(scratch);
    struct text bytes = {.pool = scratch};
    if (!file_read(path, &bytes, err)) {
        err->code = ERROR_BAD_FILE;
        return false;
    }
    size_t before = nodes->count;
    struct cluster_log log = cluster_log_split(scratch, bytes.data, bytes.length);
    EACH (document, log.documents)
        read_document(pool, path, *document, nodes, err);
    EACH (host, log.broken)
        LIST_ADD(pool, nodes,
                 unread_node(pool, path, *host,
                             text_format(scratch, "%s holds a result that is not whole", path)));
    if (nodes->count == before && log.documents.count)
        return false;
    if (nodes->count == before)
        LIST_ADD(pool, nodes,
                 unread_node(pool, path, NULL, text_format(scratch, "%s holds no result", path)));
    return true;
}

/* macOS keeps a file's attributes beside it, under its name after "._". */
static bool is_result_name(const char *name)
{
    SCOPED_POOL(scratch);
    return text_ends_with(text_lower(scratch, name), ".json") && !text_after(name, "._");
}

static bool read_path(struct pool *pool, const char *path, node_list *nodes, struct error *err)
{
    if (!fs_is_folder(path))
        return read_file(pool, path, nodes, err);
    size_t before = nodes->count;
    EACH (name, fs_list(pool, path)) {
        const char *file = path_join(pool, path, *name);
        if (is_result_name(*name) && !read_file(pool, file, nodes, err))
            LIST_ADD(pool, nodes, unread_node(pool, file, NULL, err->message));
    }
    if (nodes->count > before)
        return true;
    error_set(err, ERROR_BAD_FILE, "%s holds no .json file", path);
    return error_hint(err, "Save each machine's `envfix verify --json` there.");
}

static int compare_nodes(const void *first, const void *second)
{
    const struct node *a = first;
    const struct node *b = second;
    int order = (int)a->status - (int)b->status;
    order = order ? order : strcmp(a->cause, b->cause);
    order = order ? order : strcmp(a->host, b->host);
    return order ? order : strcmp(a->file, b->file);
}

bool cluster_read(struct pool *pool, struct strings paths, struct cluster *cluster,
                  struct error *err)
{
    *cluster = (struct cluster){.status = REPORT_PASSED};
    EACH (path, paths)
        if (!read_path(pool, *path, &cluster->nodes, err))
            return false;
    LIST_SORT(cluster->nodes, compare_nodes);
    EACH (node, cluster->nodes) {
        cluster->counts[node->status]++;
        cluster->status = node->status;
        if (node->status == REPORT_PASSED)
            continue;
        if (node == cluster->nodes.items || node[-1].status != node->status ||
            !text_equal(node[-1].cause, node->cause))
            LIST_ADD(pool, &cluster->groups, {.first = node});
        STRINGS_ADD(pool, &cluster->groups.items[cluster->groups.count - 1].hosts, node->host);
    }
    return true;
}

#include "base/human.h"
#include "cli/command.h"
#include "cli/output.h"
#include "verify/cluster.h"

/* Nodes that did not pass, with one status and one cause. */
struct group {
    const struct node *first;
    struct strings hosts;
};

struct merged {
    node_list nodes;
    LIST(struct group) groups;
    size_t counts[REPORT_FAILED + 1];
};

static void group_nodes(struct pool *pool, struct merged *merged)
{
    EACH (node, merged->nodes) {
        merged->counts[node->status]++;
        if (node->status == REPORT_PASSED)
            continue;
        if (node == merged->nodes.items || node[-1].status != node->status ||
            !text_equal(node[-1].cause, node->cause))
            LIST_ADD(pool, &merged->groups, {node});
        STRINGS_ADD(pool, &merged->groups.items[merged->groups.count - 1].hosts, node->host);
    }
}

/* "4 x A100", or the names one by one where they differ. */
static const char *describe_gpus(struct pool *pool, struct strings gpus)
{
    EACH (name, gpus)
        if (!text_equal(*name, gpus.items[0]))
            return text_join(pool, gpus, ", ");
    return gpus.count ? text_format(pool, "%zu x %s", gpus.count, gpus.items[0]) : "-";
}

static void print_text(struct pool *pool, const struct merged *merged)
{
    struct strings cells = {0};
    STRINGS_ADD(pool, &cells, "NODE", "STATUS", "CAUSE", "DRIVER", "GPUS");
    EACH (node, merged->nodes)
        STRINGS_ADD(pool, &cells, node->host, report_status_id(node->status),
                    node->status == REPORT_PASSED ? "-" : node->cause,
                    node->driver ? node->driver : "-", describe_gpus(pool, node->gpus));
    output_table(cells, 5);
    EACH (group, merged->groups) {
        const struct node *first = group->first;
        output_line("%s", "");
        output_labelled(first->status == REPORT_FAILED ? STYLE_BAD : STYLE_WARNING,
                        report_status_id(first->status), " [%s], %s: %s", first->cause,
                        human_count(pool, group->hosts.count, "node"),
                        text_join(pool, group->hosts, " "));
        if (first->finding.evidence)
            output_line("  on %s: %s\n  fix: %s", first->host, first->finding.evidence,
                        first->finding.fix);
        if (first->finding.command)
            output_line("       %s", first->finding.command);
    }
    output_line("\n%zu passed, %zu unverified, %zu failed.", merged->counts[REPORT_PASSED],
                merged->counts[REPORT_UNVERIFIED], merged->counts[REPORT_FAILED]);
}

static void print_json(struct pool *pool, const struct merged *merged, enum report_status worst)
{
    cJSON *result = json_new_document(pool);
    json_put_string(result, "status", report_status_id(worst));
    for (enum report_status status = REPORT_PASSED; status <= REPORT_FAILED; status++)
        json_put_count(result, report_status_id(status), merged->counts[status]);
    cJSON *nodes = cJSON_AddArrayToObject(result, "nodes");
    EACH (node, merged->nodes) {
        cJSON *item = json_append_object(nodes);
        json_put_string(item, "host", node->host);
        json_put_string(item, "file", node->file);
        json_put_string(item, "status", report_status_id(node->status));
        json_put_string(item, "cause", node->cause);
        json_put_string(item, "driver", node->driver);
        json_put_strings(item, "gpus", node->gpus);
    }
    cJSON *groups = cJSON_AddArrayToObject(result, "groups");
    EACH (group, merged->groups) {
        cJSON *item = json_append_object(groups);
        struct finding example = group->first->finding;
        json_put_string(item, "status", report_status_id(group->first->status));
        json_put_string(item, "cause", group->first->cause);
        json_put_strings(item, "hosts", group->hosts);
        finding_put_all(item, (finding_list){&example, example.evidence ? 1 : 0, 0});
    }
    output_json(result);
}

bool command_report(struct invocation *call, struct error *err)
{
    static const enum outcome outcomes[] = {
        [REPORT_PASSED] = OUTCOME_DONE,
        [REPORT_UNVERIFIED] = OUTCOME_UNVERIFIED,
        [REPORT_FAILED] = OUTCOME_FAILED,
    };
    struct merged merged = {0};
    EACH (path, call->operands)
        if (!cluster_read(call->pool, *path, &merged.nodes, err))
            return false;
    cluster_sort(&merged.nodes);
    group_nodes(call->pool, &merged);
    enum report_status worst = REPORT_PASSED;
    EACH (group, merged.groups)
        worst = group->first->status;
    if (call->options.json)
        print_json(call->pool, &merged, worst);
    else
        print_text(call->pool, &merged);
    call->outcome = outcomes[worst];
    return true;
}

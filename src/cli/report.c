#include "base/human.h"
#include "cli/command.h"
#include "cli/output.h"
#include "verify/cluster.h"

/* "4 x A100", or the names one by one where they differ. */
static const char *describe_gpus(struct pool *pool, struct strings gpus)
{
    EACH (name, gpus)
        if (!text_equal(*name, gpus.items[0]))
            return text_join(pool, gpus, ", ");
    return gpus.count ? text_format(pool, "%zu x %s", gpus.count, gpus.items[0]) : "-";
}

static void print_text(struct pool *pool, const struct cluster *cluster)
{
    struct strings cells = {0};
    STRINGS_ADD(pool, &cells, "NODE", "STATUS", "CAUSE", "DRIVER", "GPUS");
    EACH (node, cluster->nodes)
        STRINGS_ADD(pool, &cells, node->host, report_status_ids[node->status],
                    node->status == REPORT_PASSED ? "-" : node->cause,
                    node->driver ? node->driver : "-", describe_gpus(pool, node->gpus));
    output_table(cells, 5);
    EACH (group, cluster->groups) {
        const struct node *first = group->first;
        output_line("%s", "");
        output_labelled(first->status == REPORT_FAILED ? STYLE_BAD : STYLE_WARNING,
                        report_status_ids[first->status], " [%s], %s: %s", first->cause,
                        human_count(pool, group->hosts.count, "node"),
                        text_join(pool, group->hosts, " "));
        const char *label =
            advice_sentence(pool, SENTENCE("on-host"), FACTS(pool, {"host", first->host}));
        output_findings_to(stdout, label, first->findings);
    }
    output_line("\n%zu passed, %zu unverified, %zu failed.", cluster->counts[REPORT_PASSED],
                cluster->counts[REPORT_UNVERIFIED], cluster->counts[REPORT_FAILED]);
}

static void print_json(struct pool *pool, const struct cluster *cluster)
{
    cJSON *result = json_new_document(pool);
    json_put_string(result, "status", report_status_ids[cluster->status]);
    for (enum report_status status = REPORT_PASSED; status <= REPORT_FAILED; status++)
        json_put_count(result, report_status_ids[status], cluster->counts[status]);
    cJSON *nodes = cJSON_AddArrayToObject(result, "nodes");
    EACH (node, cluster->nodes) {
        cJSON *item = json_append_object(nodes);
        json_put_string(item, "host", node->host);
        json_put_string(item, "file", node->file);
        json_put_string(item, "status", report_status_ids[node->status]);
        json_put_string(item, "cause", node->cause);
        json_put_string(item, "driver", node->driver);
        json_put_strings(item, "gpus", node->gpus);
    }
    cJSON *groups = cJSON_AddArrayToObject(result, "groups");
    EACH (group, cluster->groups) {
        cJSON *item = json_append_object(groups);
        json_put_string(item, "status", report_status_ids[group->first->status]);
        json_put_string(item, "cause", group->first->cause);
        json_put_strings(item, "hosts", group->hosts);
        finding_put_all(item, group->first->findings);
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
    struct cluster cluster;
    if (!cluster_read(call->pool, call->operands, &cluster, err))
        return false;
    if (call->options.json)
        print_json(call->pool, &cluster);
    else
        print_text(call->pool, &cluster);
    call->outcome = outcomes[cluster.status];
    return true;
}

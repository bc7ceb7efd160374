#include "explain/explain.h"
#include "cli/command.h"
#include "cli/output.h"
#include "platform/terminal.h"
#include "util/file.h"

enum { BLOCK_SIZE = 64 << 10 };

/* No path, or "-", is standard input. */
static bool read_log(const char *path, struct scanner *scanner, struct error *err)
{
    SCOPED_POOL(scratch);
    bool is_input = !path || text_equal(path, "-");
    struct file *file = is_input ? &(struct file){.stream = stdin, .path = "standard input"}
                                 : file_open(scratch, path, FS_READ, err);
    if (is_input && terminal_is_attached(stdin))
        log_info("Paste the log, then press %s on a line of its own.",
                 system_is_windows ? "Ctrl-Z and Enter" : "Ctrl-D");
    char *block = pool_alloc(scratch, BLOCK_SIZE, 1);
    for (size_t length; file && (length = fread(block, 1, BLOCK_SIZE, file->stream));)
        scanner_feed(scanner, block, length);
    if (file && !ferror(file->stream))
        return true;
    if (file)
        error_from_errno(err, "cannot read %s", file->path);
    err->code = ERROR_BAD_FILE;
    return error_hint(err, "Name a file that holds the log, or pipe the log in.");
}

bool command_explain(struct invocation *call, struct error *err)
{
    struct pool *pool = call->pool;
    struct matrix matrix;
    struct explainer explainer;
    struct explanation explanation;
    if (!matrix_load(pool, call->options.matrices, &matrix, err))
        return false;
    if (!explain_start(pool, &matrix, &explainer, err))
        return false;
    if (!read_log(call->operands.count ? call->operands.items[0] : NULL, explainer.scanner, err))
        return false;
    if (!explain_finish(&explainer, NO_FACTS, &explanation, err))
        return false;

    if (call->options.json) {
        cJSON *result = json_new_document(pool);
        finding_put_with_cause(result, explanation.findings);
        output_json(result);
    } else {
        output_findings_to(stdout, "", explanation.findings);
    }
    return true;
}

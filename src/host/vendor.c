#include "host/vendor.h"

#include "host/probe.h"

bool vendor_bind(void *library, const char *name, void *slot, enum vendor_need need)
{
    SCOPED_POOL(scratch);
    if (library_bind(library, name, slot) || need == OPTIONAL_CALL)
        return true;
    return vendor_fail(name, VENDOR_NOT_LOADED,
                       text_format(scratch, "%s has no function %s", library_path(library), name));
}

void vendor_emit_step(const char *call)
{
    SCOPED_POOL(scratch);
    cJSON *event = probe_new_event(scratch, "step");
    json_put_string(event, "name", call);
    probe_emit(event);
}

bool vendor_check(const char *call, int code, const char *(*describe)(int))
{
    SCOPED_POOL(scratch);
    if (code == 0)
        return true;
    const char *name = describe ? describe(code) : NULL;
    return vendor_fail(call, code,
                       name ? text_format(scratch, "%s returned %d (%s)", call, code, name)
                            : text_format(scratch, "%s returned %d", call, code));
}

bool vendor_fail(const char *call, int code, const char *text)
{
    SCOPED_POOL(scratch);
    cJSON *event = probe_new_event(scratch, "failure");
    json_put_string(event, "call", call);
    cJSON_AddNumberToObject(event, "code", code);
    json_put_string(event, "text", text);
    probe_emit(event);
    return false;
}

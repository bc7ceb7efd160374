#include "platform/parent.h"

#include "platform/fs_common.h"

#include <stdlib.h>
#include <string.h>

unsigned long process_parent_id(unsigned long id)
{
    SCOPED_POOL(scratch);
    struct text status = fs_read_system_file(scratch, text_format(scratch, "/proc/%lu/status", id));
    const char *line = strstr(text_string(&status), "\nPPid:");
    return line ? strtoul(line + strlen("\nPPid:"), NULL, 10) : 0;
}

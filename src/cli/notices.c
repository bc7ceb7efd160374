/* Prints envfix's licence, and those of the libraries inside it. */
#include "cli/command.h"

#include "base/embedded.h"
#include "cli/linked.h"
#include "cli/output.h"

bool command_notices(struct invocation *call, struct error *err)
{
    (void)err;
    output_text(text_format(call->pool, "envfix " ENVFIX_VERSION "\n\n%s\n%s",
                            embedded_find("LICENSE"), linked_notices()));
    return true;
}

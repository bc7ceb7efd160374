/* What the driver's answers mean. It does no input or output. */
#pragma once

#include "host/machine.h"

enum driver_outcome { DRIVER_ANSWERED, DRIVER_REFUSED, DRIVER_HUNG, DRIVER_CRASHED };

struct driver_answer {
    enum driver_outcome outcome;
    int code; /* of a refusal */
    const char *evidence;
    const char *library; /* the file that was loaded, if known */
};

struct driver_evidence {
    struct driver_answer nvml;
    struct driver_answer cuda;
    const char *kernel_driver;   /* or NULL */
    const char *visible_devices; /* CUDA_VISIBLE_DEVICES, or NULL */
};

/* At most one finding. It is an error when a driver is there but CUDA cannot use it. */
finding_list driver_findings(struct pool *pool, const struct machine *machine,
                             const struct driver_evidence *evidence);

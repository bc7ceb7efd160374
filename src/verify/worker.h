/* A child process that trains on request, so that it can be asked again or left idle.
 *
 * Both levels' probes (see host/probe.h) follow one protocol. Once loaded, they emit "ready" with
 * "version" and "libraries", and perhaps "cuda" and "grows". Then they answer each input line
 * ("GPU", "GPU growth", "DML" or "CPU") with "passed" or "failure". They are shown one GPU at most,
 * and a pass on it has the "uuid" of the card that they really got. The warm-up's program differs
 * only in its requests: its "ready" lists them, as "steps". Under the relay, a pass also has the
 * process id of the "engine", and the libraries and the card are that one's. */
#pragma once

#include "host/probe.h"
#include "verify/target.h"

enum level { LEVEL_NATIVE, LEVEL_TENSORFLOW, LEVEL_COUNT };

struct answer {
    bool passed;
    enum probe_state state; /* PROBE_DIED or PROBE_TIMED_OUT when no event came */
    const char *call;       /* that failed, or "" */
    int code;
    const char *text;
    const char *uuid;     /* as cuda_computing_uuid gives it, or NULL */
    const char *outsider; /* a file from outside the environment in a failed import, or NULL */
    const char *log;      /* the child's standard error */
    /* The kinds of kernel, which are "built-in", "generated" and "XLA": */
    struct strings kernels;     /* that passed */
    const char *failed_kernels; /* or NULL */
};

/* The pool owns it all, and its release ends the child. */
struct worker {
    struct probe *probe;
    size_t events_seen;
    struct answer answer; /* the latest */
    /* Once it is ready: */
    const char *version; /* of cuDNN or TensorFlow */
    const char *cuda;    /* that cuDNN was built for, or NULL */
    bool takes_all_memory;
    struct strings libraries;
    struct strings steps;
    unsigned long gpu_process_id; /* the child's own, or once it has passed, its engine's */
};

/* Waits until it is ready or has failed. `gpu` is NULL for the CPU. These fail only when no
 * child can start, or the work is cancelled; what became of the child is in `answer`. */
struct worker *worker_start(struct pool *pool, const struct verify_target *target, enum level level,
                            const struct gpu *gpu, unsigned limit_s, struct error *err);
struct worker *worker_start_warm_up(struct pool *pool, const struct verify_target *target,
                                    const struct gpu *gpu, unsigned limit_s, struct error *err);
bool worker_ask(struct worker *worker, const char *request, struct error *err);

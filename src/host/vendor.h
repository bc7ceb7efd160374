/* Calls into NVIDIA's libraries, from inside a probe.
 *
 * Each library's header lists its functions as F(need, result, name, parameters). From that one
 * list come a struct of pointers and the code that fills it. */
#pragma once

#include "platform/library.h"

enum vendor_need { OPTIONAL_CALL, REQUIRED_CALL };

/* The code of a failure that came before any call: a missing library or function. */
enum { VENDOR_NOT_LOADED = -1 };

// NOLINTNEXTLINE(bugprone-macro-parentheses): these pieces form a declaration
#define VENDOR_POINTER(need, result, name, parameters) result(*name) parameters;

/* Expects `library`, and `api` pointing at the struct. Follow the list with `true`. */
#define VENDOR_BIND(need, result, name, parameters) vendor_bind(library, #name, &api->name, need) &&

/* Announces the call, makes it, and is true if it returned 0. Otherwise it emits a "failure" event
 * with the call, its code and `api->describe(code)`. */
#define VENDOR_CALL(api, name, ...)                                                                \
    (vendor_emit_step(#name), vendor_check(#name, (api)->name(__VA_ARGS__), (api)->describe))

/* These three serve the macros above. vendor_emit_step names the step that may hang or crash. */
bool vendor_bind(void *library, const char *name, void *slot, enum vendor_need need);
void vendor_emit_step(const char *call);
bool vendor_check(const char *call, int code, const char *(*describe)(int));

/* Emits the "failure" event itself, and returns false. */
bool vendor_fail(const char *call, int code, const char *text);

/* Finds the signals of matrices/logs.json in a log of any size, in a fixed amount of memory. */
#pragma once

#include "cause/facts.h"
#include "util/json.h"

struct scanner;

/* `rules` is the whole file. json_check on it reports a bad phrase. */
struct scanner *scanner_start(struct pool *pool, struct json rules);
void scanner_feed(struct scanner *scanner, const char *bytes, size_t length);
/* Each signal that was seen, with the line that first showed it, and each capture's first value. */
struct facts scanner_finish(struct scanner *scanner);
/* After scanner_finish: the last few thousand bytes of the log, cleaned. */
const char *scanner_tail(struct scanner *scanner);

/* Answers the shells' completion scripts, which run: envfix --complete=START EARLIER-WORD... */
#pragma once

#include "base/list.h"

#define COMPLETE_ARGUMENT "--complete="

/* Prints a line for each candidate, with a tab before its description. Where it prints none, the
 * shell offers files. */
void complete_word(struct strings arguments);

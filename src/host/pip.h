/* Finds the user's pip and reads its settings, changing nothing. */
#pragma once

#include "format/settings.h"

/* Options under their plain names, such as "index-url"; for one key, the strongest comes last. */
setting_list pip_read_settings(struct pool *pool);

/* The start of a command line that runs pip. Empty when there is none. */
struct strings pip_find_client(struct pool *pool);

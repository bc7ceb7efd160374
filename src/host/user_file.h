/* Reads the configuration files of other tools, such as conda and pip. */
#pragma once

#include "format/settings.h"

typedef bool settings_parser(struct pool *pool, const char *text, setting_list *settings,
                             struct error *err);

/* Appends the file's settings, if it exists. One that cannot be read gets a warning instead. */
void user_file_read_settings(struct pool *pool, const char *path, settings_parser *parse,
                             setting_list *settings);

/* Expands a leading ~, and $NAME and ${NAME} for variables that are set. */
char *user_file_expand(struct pool *pool, const char *value);

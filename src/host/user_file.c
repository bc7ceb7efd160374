#include "host/user_file.h"

#include "platform/system.h"
#include "util/file.h"
#include "util/log.h"

#include <string.h>

void user_file_read_settings(struct pool *pool, const char *path, settings_parser *parse,
                             setting_list *settings)
{
    if (!fs_is_file(path))
        return;
    struct error err;
    setting_list parsed = {0};
    const char *text = file_read_text(pool, path, &err);
    if (!text || !parse(pool, text, &parsed, &err)) {
        log_warning("ignoring %s: %s", path, err.message);
        return;
    }
    log_detail("read %s", path);
    LIST_ADD_ALL(pool, settings, parsed);
}

char *user_file_expand(struct pool *pool, const char *value)
{
    struct text expanded = {.pool = pool};
    if (text_after(value, "~/") && system_home()) {
        text_add(&expanded, system_home());
        value++;
    }
    while (*value) {
        bool braced = text_after(value, "${");
        const char *name = value + 1 + braced;
        size_t length = *value == '$' ? strspn(name, TEXT_LETTERS TEXT_DIGITS "_") : 0;
        bool is_variable = length && (!braced || name[length] == '}');
        const char *replacement =
            is_variable ? system_variable(text_slice(pool, name, length)) : NULL;
        if (replacement) {
            text_add(&expanded, replacement);
            value = name + length + braced;
        } else {
            text_add_bytes(&expanded, value++, 1);
        }
    }
    return text_string(&expanded);
}

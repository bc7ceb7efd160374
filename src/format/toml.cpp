extern "C" {
#include "format/toml.h"
#include "format/url.h"
}

#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
#define TOML_ENABLE_WINDOWS_COMPAT 0
#define TOML_FLOAT_CHARCONV 1             /* which keeps iostreams out of the program */
#define TOML_ENABLE_UNRELEASED_FEATURES 1 /* TOML 1.1's inline tables of several lines */
#define TOML_MAX_NESTED_VALUES 9
/* toml++ makes assumptions that an invalid file breaks, but it reports that file if it goes on. */
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>

#include <algorithm>

/* toml++ recurses for each part of a dotted key, and searches a list for each table. */
enum { MAX_DOTS_PER_LINE = 500, MAX_FILE_LINES = 100000, MAX_FILE_MIB = 16 };

/* toml++ refuses a comment in GBK, and its test for white space is undefined for letters such as
 * U+00E9. So it gets only ASCII: other bytes are percent-encoded here, and decoded in `convert`. */
static const char *prepare(struct pool *pool, const char *source, struct error *err)
{
    struct text ascii = {pool};
    size_t line = 1;
    size_t dots = 0;
    for (; *source; source++) {
        line += *source == '\n';
        dots = *source == '\n' ? 0 : dots + (*source == '.');
        if (dots > MAX_DOTS_PER_LINE) {
            error_set(err, ERROR_BAD_FILE, "line %zu has more than %d dots; split it", line,
                      MAX_DOTS_PER_LINE);
            return nullptr;
        }
        if (*source == '%' || *source & 0x80)
            text_addf(&ascii, "%%%02X", static_cast<unsigned char>(*source));
        else
            text_add_bytes(&ascii, source, 1);
    }
    return text_string(&ascii);
}

static toml_node convert(struct pool *pool, const toml::node &from)
{
    toml_node node = {TOML_OTHER};
    node.line = from.source().begin.line;
    if (const auto *string = from.as_string()) {
        node.type = TOML_STRING;
        node.text = url_decode(pool, string->get().c_str());
    } else if (const auto *boolean = from.as_boolean()) {
        node.type = TOML_BOOLEAN;
        node.text = boolean->get() ? "true" : "false";
    } else if (const auto *integer = from.as_integer()) {
        node.type = TOML_INTEGER;
        node.text = text_format(pool, "%lld", static_cast<long long>(integer->get()));
    } else if (const auto *array = from.as_array()) {
        auto *items = static_cast<toml_node *>(pool_alloc(pool, array->size(), sizeof node));
        for (const toml::node &item : *array)
            items[node.count++] = convert(pool, item);
        node.type = TOML_ARRAY;
        node.items = items;
    } else if (const auto *table = from.as_table()) {
        auto *items = static_cast<toml_node *>(pool_alloc(pool, table->size(), sizeof node));
        for (const auto &[key, value] : *table) {
            toml_node &member = items[node.count++] = convert(pool, value);
            member.key = url_decode(pool, key.data());
            member.line = key.source().begin.line;
        }
        /* toml++ sorts a table by key. */
        std::stable_sort(items, items + node.count,
                         [](const toml_node &a, const toml_node &b) { return a.line < b.line; });
        node.type = TOML_TABLE;
        node.items = items;
    }
    return node;
}

bool toml_parse(struct pool *pool, const char *text, toml_node *root, struct error *err)
{
    SCOPED_POOL(scratch);
    size_t length = strlen(text);
    if (length > MAX_FILE_MIB << 20 || std::count(text, text + length, '\n') > MAX_FILE_LINES)
        return error_set(err, ERROR_BAD_FILE, "it is larger than %d MiB or %d lines", MAX_FILE_MIB,
                         MAX_FILE_LINES);
    const char *ascii = prepare(scratch, text, err);
    if (!ascii)
        return false;
    const toml::parse_result result = toml::parse(std::string_view(ascii));
    if (!result) {
        const char *reason = result.error().description().data();
        if (strstr(reason, "TOML_MAX_NESTED_VALUES"))
            return error_set(err, ERROR_BAD_FILE, "line %u is nested more than %d deep",
                             result.error().source().begin.line, TOML_MAX_NESTED_VALUES - 1);
        const char *after_colon = strstr(reason, ": "); /* of "Error while parsing array: " */
        return error_set(
            err, ERROR_BAD_FILE, "line %u is not valid TOML (%s)",
            result.error().source().begin.line,
            text_replace(scratch, after_colon ? after_colon + 2 : reason, "'%'", "'?'"));
    }
    *root = convert(pool, result.table());
    return true;
}

toml_node toml_get(toml_node table, const char *key)
{
    EACH (member, table)
        if (text_equal(member->key, key))
            return *member;
    return {TOML_MISSING};
}

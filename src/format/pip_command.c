#include "format/pip_command.h"

#include "base/path.h"

#include <string.h>

/* The words up to the end of one command, without their quotes. Moves `*at` to the next. */
static struct strings read_words(struct pool *pool, const char **at)
{
    struct strings words = {0};
    while (*(*at += strspn(*at, TEXT_SPACE "\\")) && !strchr(";&|#", **at)) {
        struct text word = {.pool = pool};
        for (char quote = 0; **at && (quote || !strchr(TEXT_SPACE ";&|", **at)); (*at)++) {
            if (**at == quote)
                quote = 0;
            else if (!quote && strchr("\"'", **at))
                quote = **at;
            else
                text_add_bytes(&word, *at, 1);
        }
        STRINGS_ADD(pool, &words, text_string(&word));
    }
    *at += **at == '#' ? strlen(*at) : **at != '\0';
    return words;
}

/* The index of the word after "pip install", or 0 if the command is something else. */
static size_t find_arguments(struct strings words)
{
    for (size_t i = 0; i + 1 < words.count; i++) {
        const char *word = path_name(words.items[i] + strspn(words.items[i], "!%$"));
        if (TEXT_MATCHES_ANY(word, "pip", "pip2", "pip3*")) {
            while (i + 2 < words.count && *words.items[i + 1] == '-')
                i++;
            return text_equal(words.items[i + 1], "install") ? i + 2 : 0;
        }
        if (!TEXT_MATCHES_ANY(word, "", "-*", ">", "RUN", "sudo", "uv", "python*", "py", "{*}",
                              "*=*"))
            return 0;
    }
    return 0;
}

static bool takes_value(const char *option)
{
    return TEXT_MATCHES_ANY(
        option, "-i", "--index-url", "--extra-index-url", "-f", "--find-links", "--trusted-host",
        "-t", "--target", "--prefix", "--root", "--src", "-c", "--constraint", "--no-binary",
        "--only-binary", "--upgrade-strategy", "--progress-bar", "--timeout", "--default-timeout",
        "--retries", "--proxy", "--cache-dir", "--use-feature", "--use-deprecated", "--cert",
        "--install-option", "--global-option", "--config-settings", "-C", "--root-user-action",
        "--platform", "--python-version", "--python", "--log");
}

static bool is_prose(const char *word)
{
    if (strchr(word, '/') || text_consists_of(word, "."))
        return false;
    return !strspn(word, TEXT_LETTERS TEXT_DIGITS ".") || strchr(",.:)", word[strlen(word) - 1]) ||
           !strchr("[<>=!~;@ ", word[strspn(word, TEXT_LETTERS TEXT_DIGITS "._-")]) ||
           TEXT_MATCHES_ANY(word, "a", "all", "and", "any", "for", "from", "if", "in", "is", "it",
                            "of", "on", "or", "the", "them", "these", "this", "to", "will", "with");
}

static void read_arguments(struct pool *pool, struct strings words, struct pip_command *command)
{
    struct pip_command found = {0};
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        const char *next = i + 1 < words.count ? words.items[i + 1] : "";
        /* "numpy == 1.16" is no valid command, but READMEs have it. */
        if (i + 2 < words.count && TEXT_MATCHES_ANY(next, "==", ">=", "<=")) {
            word = text_format(pool, "%s%s%s", word, next, words.items[i + 2]);
            i += 2;
        }
        if (TEXT_MATCHES_ANY(word, ">*", "1>*", "2>*"))
            break;
        if (TEXT_MATCHES_ANY(word, "--requirement", "-r", "-qr", "-Ur", "-Uqr", "-qqr")) {
            STRINGS_ADD(pool, &found.files, *next ? next : NULL);
            i++;
        } else if (*word == '-') {
            i += takes_value(word);
        } else if (*word && !strpbrk(word, "${") && *word != '<') {
            if (is_prose(word))
                return;
            STRINGS_ADD(pool, &found.packages, word);
        }
    }
    strings_add_all(pool, &command->packages, found.packages);
    strings_add_all(pool, &command->files, found.files);
}

struct pip_command pip_command_parse(struct pool *pool, const char *line)
{
    struct pip_command command = {0};
    while (*line) {
        /* In a sentence, a command stands in backticks, and a quote may be an apostrophe. */
        const char *part = text_slice(pool, line, strcspn(line, "`"));
        line += strlen(part) + (line[strlen(part)] == '`');
        while (*part) {
            struct strings words = read_words(pool, &part);
            size_t first = find_arguments(words);
            if (first)
                read_arguments(pool, strings_from(words, first), &command);
        }
    }
    return command;
}

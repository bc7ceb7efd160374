#include "format/python_tokens.h"

#include <string.h>

/* A batch ends between top-level blocks if it can, so that a `try` stays with its `except`. */
enum { USUAL_BATCH_TOKENS = 100000, MAX_BATCH_TOKENS = 200000 };

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_in_name(char c)
{
    return ((c | ' ') >= 'a' && (c | ' ') <= 'z') || is_digit(c) || c == '_' || c == '.' ||
           (unsigned char)c > 0x7f;
}

static void skip_line_break(struct python_lexer *lexer)
{
    lexer->line++;
    lexer->at++;
    if (lexer->is_between_statements)
        lexer->indent = strspn(lexer->at, " \t");
}

static void skip_space(struct python_lexer *lexer)
{
    for (;;) {
        lexer->at += strspn(lexer->at, " \t\r\f");
        if (*lexer->at == '#')
            lexer->at += strcspn(lexer->at, "\n");
        bool is_joined = lexer->at[0] == '\\' && lexer->at[1] == '\n';
        lexer->at += is_joined;
        if (*lexer->at != '\n' || !(is_joined || lexer->depth || lexer->is_between_statements))
            return;
        skip_line_break(lexer);
    }
}

/* A string that is never closed ends with its line, unless it has triple quotes. */
static struct token read_string(struct python_lexer *lexer, const char *opening)
{
    size_t quotes = opening[1] == *opening && opening[2] == *opening ? 3 : 1;
    struct token token = {.kind = TOKEN_STRING,
                          .start = opening + quotes,
                          .line = lexer->line,
                          .indent = lexer->indent};
    const char *at = token.start;
    for (; *at && (*at != '\n' || quotes == 3); at++) {
        if (*at == *opening && strncmp(at, opening, quotes) == 0)
            break;
        at += *at == '\\' && at[1];
        lexer->line += *at == '\n';
    }
    token.length = (size_t)(at - token.start);
    lexer->at = at + (*at == *opening ? quotes : 0);
    return token;
}

static struct token read_token(struct python_lexer *lexer)
{
    const char *at = lexer->at;
    struct token token = {
        .kind = TOKEN_MARK, .start = at, .line = lexer->line, .indent = lexer->indent};
    while (is_in_name(at[token.length]))
        token.length++;
    bool is_quoted = at[token.length] == '"' || at[token.length] == '\'';
    if (is_quoted && strspn(at, "rbufRBUF") == token.length)
        return read_string(lexer, at + token.length);

    if (token.length) {
        token.kind = is_digit(at[*at == '.']) ? TOKEN_NUMBER : TOKEN_NAME;
    } else if (lexer->is_between_statements && (*at == '!' || *at == '%')) {
        token.kind = TOKEN_MAGIC;
        token.length = strcspn(at, "\n");
        for (; at[token.length] && at[token.length - 1] == '\\'; lexer->line++)
            token.length += 1 + strcspn(at + token.length + 1, "\n");
    } else if (!*at || *at == '\n' || (*at == ';' && !lexer->depth)) {
        token.kind = TOKEN_BREAK;
        token.length = *at == ';';
    } else {
        token.length = strchr("=!<>", *at) && at[1] == '=' ? 2 : 1;
    }
    lexer->at += token.length;
    return token;
}

struct python_lexer python_lexer_start(const char *source)
{
    return (struct python_lexer){.at = source, .line = 1, .is_between_statements = true};
}

static bool ends_batch(const struct python_lexer *lexer, size_t tokens)
{
    if (tokens >= MAX_BATCH_TOKENS)
        return true;
    return lexer->is_between_statements &&
           (!*lexer->at ||
            (tokens >= USUAL_BATCH_TOKENS && !lexer->indent && !text_after(lexer->at, "except")));
}

const struct token *python_tokenize(struct pool *pool, struct python_lexer *lexer)
{
    LIST(struct token) tokens = {0};
    LIST_ADD(pool, &tokens, {.kind = TOKEN_BREAK, .start = lexer->at});
    for (skip_space(lexer); !ends_batch(lexer, tokens.count); skip_space(lexer)) {
        struct token token = read_token(lexer);
        int nesting = token_nesting(&token);
        lexer->depth += nesting > 0;
        lexer->depth -= nesting < 0 && lexer->depth;
        lexer->is_between_statements = token.kind == TOKEN_BREAK;
        LIST_ADD(pool, &tokens, token);
    }
    if (!lexer->is_between_statements)
        LIST_ADD(pool, &tokens, {.kind = TOKEN_BREAK, .start = lexer->at, .line = lexer->line});
    LIST_ADD(pool, &tokens, {.kind = TOKEN_END, .start = lexer->at, .line = lexer->line});
    return tokens.items + 1;
}

bool token_is(const struct token *token, const char *word)
{
    return (token->kind == TOKEN_NAME || token->kind == TOKEN_MARK) && *token->start == *word &&
           strlen(word) == token->length && memcmp(token->start, word, token->length) == 0;
}

int token_nesting(const struct token *token)
{
    if (token->kind != TOKEN_MARK)
        return 0;
    return strchr("([{", *token->start) ? 1 : -(strchr(")]}", *token->start) != NULL);
}

char *token_text(struct pool *pool, const struct token *token)
{
    return text_slice(pool, token->start, token->length);
}

const struct token *token_next_statement(const struct token *token)
{
    while (token->kind != TOKEN_BREAK && token->kind != TOKEN_END)
        token++;
    return token + (token->kind == TOKEN_BREAK);
}

/* A lexer for any version of Python. It never fails, even on text that is not Python. */
#pragma once

#include "base/text.h"

enum token_kind {
    TOKEN_END,
    TOKEN_NAME,   /* with its dots: "tf.nn.relu" */
    TOKEN_STRING, /* what is between the quotes, escapes and all */
    TOKEN_NUMBER,
    TOKEN_MARK,  /* a bracket or an operator */
    TOKEN_MAGIC, /* a notebook's whole "!pip ..." or "%env ..." line */
    TOKEN_BREAK, /* ends each statement */
};

/* Borrows from the source. */
struct token {
    enum token_kind kind;
    const char *start;
    size_t length;
    size_t line;
    size_t indent; /* of its statement */
};

/* Start from `python_lexer_start`. */
struct python_lexer {
    const char *at;
    size_t line;
    size_t indent;
    size_t depth; /* of brackets, inside which a line break means nothing */
    bool is_between_statements;
};

struct python_lexer python_lexer_start(const char *source);

/* The next batch of statements, as an array that ends with TOKEN_END; it is empty at the source's
 * end. A TOKEN_BREAK stands before the first, to look back at. A file that was written by hand is
 * one batch. A batch's size is bounded, so a huge statement comes as several. */
const struct token *python_tokenize(struct pool *pool, struct python_lexer *lexer);

/* Whether the token is that name or mark. Never true for a string. */
bool token_is(const struct token *token, const char *word);
/* 1 for an opening bracket, -1 for a closing one, or 0. */
int token_nesting(const struct token *token);
char *token_text(struct pool *pool, const struct token *token);
/* The first token of the next statement. */
const struct token *token_next_statement(const struct token *token);

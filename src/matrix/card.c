#include "matrix/card.h"

#include "format/version.h"
#include "util/data.h"

#include <string.h>

/* "NVIDIA GeForce GTX1050Ti" and "gtx 1050 ti" both become " nvidia ... gtx 1050 ti ". */
static char *spaced_words(struct pool *pool, const char *name)
{
    struct text words = {.pool = pool};
    for (const char *at = text_lower(pool, name); *at;) {
        size_t length = strspn(at, TEXT_LETTERS);
        length = length ? length : strspn(at, TEXT_DIGITS);
        if (length)
            text_addf(&words, " %.*s", (int)length, at);
        at += length ? length : 1;
    }
    text_add(&words, " ");
    return words.data;
}

static const char *capability_in(struct pool *pool, const char *word)
{
    const char *digits = text_after(word, "sm_");
    int count = digits ? (int)strspn(digits, TEXT_DIGITS) : 0;
    /* sm_90a and sm_100f are for the same cards as sm_90 and sm_100. */
    if (count > 1 &&
        (!digits[count] || text_equal(digits + count, "a") || text_equal(digits + count, "f")))
        word = text_format(pool, "%.*s.%c", count - 1, digits, digits[count - 1]);
    return version_is_valid(word) && version_field_count(word) == 2 ? word : NULL;
}

/* People say "3090" and "1080 Ti". */
static bool is_bare_model(const char *typed, const char *known)
{
    const char *model =
        text_after(known, " gtx") ? text_after(known, " gtx") : text_after(known, " rtx");
    return model && strchr(TEXT_DIGITS, model[1]) && text_after(typed, model);
}

/* Before Pascal, a laptop's "GTX 780M" may be of another generation than the "GTX 780". */
static bool is_other_chip(const char *typed, const char *known, const char *capability)
{
    const char *found = strstr(typed, known);
    const char *rest = found ? found + strlen(known) : "";
    return version_field(capability, 0) < 6 && (text_after(rest, "m ") || text_after(rest, "mx "));
}

bool card_describe(struct pool *pool, const struct matrix *matrix, const char *word,
                   struct gpu *gpu, struct error *err)
{
    *gpu = (struct gpu){.name = advice_sentence(pool, SENTENCE("unnamed-card"), NO_FACTS),
                        .capability = capability_in(pool, word),
                        .visible = true};
    struct json root;
    if (gpu->capability)
        return true;
    if (!data_load(pool, matrix->folder, "gpus.json", &root, err))
        return false;

    /* The longest name wins, so "GTX 960M" is not taken for "GTX 960". */
    const char *typed = spaced_words(pool, word);
    size_t longest = 0;
    JSON_EACH (group, json_get(root, "capabilities"))
        JSON_EACH (card, json_get(group, "cards")) {
            const char *known = spaced_words(pool, json_string(card));
            bool is_named = strstr(typed, known) || is_bare_model(typed, known);
            if (!is_named || strlen(known) <= longest)
                continue;
            const char *capability = version_read(json_get(group, "capability"));
            if (!is_other_chip(typed, known, capability)) {
                longest = strlen(known);
                gpu->capability = capability;
            }
        }
    gpu->name = word;
    if (!json_check(root, err))
        return false;
    if (gpu->capability)
        return true;
    error_set(err, ERROR_USAGE, "envfix does not know the card \"%s\"", word);
    return error_hint(err, "Give its compute capability, as in --gpu 7.5. `envfix detect` on that "
                           "machine shows it.");
}

bool card_generations(struct pool *pool, const struct matrix *matrix, generation_list *generations,
                      struct error *err)
{
    struct json root;
    if (!data_load(pool, matrix->folder, "gpus.json", &root, err))
        return false;
    JSON_EACH (group, json_get(root, "capabilities"))
        LIST_ADD(pool, generations,
                 {version_read(json_get(group, "capability")),
                  json_string(json_get(group, "architecture"))});
    return json_check(root, err);
}

void card_add_facts(struct facts *facts, const char *capability)
{
    if (!capability)
        return;
    facts_note_if(facts, "before-pascal", version_field(capability, 0) < 6);
    facts_note_if(facts, "ampere-or-later", version_field(capability, 0) >= 8);
    facts_note_if(facts, "blackwell-or-later", version_field(capability, 0) >= 10);
}

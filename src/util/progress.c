#include "util/progress.h"

#include "base/human.h"
#include "platform/system.h"
#include "platform/terminal.h"
#include "platform/thread.h"
#include "util/log.h"

enum {
    FRAME_MS = 100,
    PLAIN_LINE_MS = 5000,
    BAR_COLUMNS = 12,
    FIGURES_COLUMNS = 54, /* the bar and all that follows it */
    MAX_LABEL_COLUMNS = 40,
    MAX_BARS = 10,
};

struct progress {
    struct progress *next;
    const char *label;
    uint64_t total;
    uint64_t done;
    uint64_t resumed;
    uint64_t started_ms;
    uint64_t reported_ms;
};

static struct {
    struct mutex mutex;
    struct progress *first;
    uint64_t drawn_ms;
} display;

static uint64_t bytes_per_second(const struct progress *progress)
{
    uint64_t elapsed_ms = system_milliseconds() - progress->started_ms + 1;
    uint64_t moved = progress->done > progress->resumed ? progress->done - progress->resumed : 0;
    return moved * 1000 / elapsed_ms;
}

static const char *format_figures(struct pool *pool, const struct progress *progress)
{
    struct text text = {.pool = pool};
    text_addf(&text, "%s of %s", human_size(pool, progress->done),
              human_size(pool, progress->total));
    uint64_t speed = bytes_per_second(progress);
    if (speed && progress->done < progress->total)
        text_addf(&text, ", %s/s, %s left", human_size(pool, speed),
                  human_duration(pool, (progress->total - progress->done) / speed + 1));
    return text.data;
}

static const char *format_bar(struct pool *pool, const struct progress *progress, int columns)
{
    char bar[BAR_COLUMNS + 1] = {0};
    for (uint64_t i = 0; i < BAR_COLUMNS; i++)
        bar[i] = progress->done * BAR_COLUMNS >= (i + 1) * progress->total ? '#' : '-';
    int width = columns - FIGURES_COLUMNS - 2;
    width = width < 10 ? 10 : width;
    width = width > MAX_LABEL_COLUMNS ? MAX_LABEL_COLUMNS : width;
    const char *line = text_format(pool, "%-*.*s [%s] %s", width, width, progress->label, bar,
                                   format_figures(pool, progress));
    return text_format(pool, "%.*s", columns - 1, line);
}

static void draw_bars(void)
{
    SCOPED_POOL(scratch);
    int columns = terminal_columns(stderr);
    struct strings lines = {0};
    for (struct progress *each = display.first; each && lines.count < MAX_BARS; each = each->next)
        LIST_ADD(scratch, &lines, format_bar(scratch, each, columns));
    log_set_footer(lines);
    display.drawn_ms = system_milliseconds();
}

static struct progress **find_link(const struct progress *progress)
{
    struct progress **link = &display.first;
    while (*link != progress)
        link = &(*link)->next;
    return link;
}

static void remove_bar(void *resource)
{
    struct progress *progress = resource;
    mutex_lock(&display.mutex);
    *find_link(progress) = progress->next;
    if (log_has_footer())
        draw_bars();
    mutex_unlock(&display.mutex);
}

struct progress *progress_start(struct pool *pool, const char *label, uint64_t total)
{
    uint64_t now = system_milliseconds();
    struct progress *progress = POOL_NEW(pool, struct progress);
    *progress = (struct progress){
        .label = text_copy(pool, label), .total = total, .started_ms = now, .reported_ms = now};
    mutex_lock(&display.mutex);
    *find_link(NULL) = progress;
    mutex_unlock(&display.mutex);
    pool_defer(pool, remove_bar, progress);
    return progress;
}

void progress_resume(struct progress *progress, uint64_t done)
{
    mutex_lock(&display.mutex);
    progress->done = progress->resumed = done;
    progress->started_ms = system_milliseconds();
    mutex_unlock(&display.mutex);
}

void progress_set_total(struct progress *progress, uint64_t total)
{
    mutex_lock(&display.mutex);
    progress->total = total;
    mutex_unlock(&display.mutex);
}

void progress_update(struct progress *progress, uint64_t done)
{
    SCOPED_POOL(scratch);
    mutex_lock(&display.mutex);
    uint64_t now = system_milliseconds();
    progress->done = done < progress->total ? done : progress->total;
    if (log_has_footer() && now - display.drawn_ms >= FRAME_MS)
        draw_bars();
    if (!log_has_footer() && now - progress->reported_ms >= PLAIN_LINE_MS) {
        progress->reported_ms = now;
        log_info("%s: %s", progress->label, format_figures(scratch, progress));
    }
    mutex_unlock(&display.mutex);
}

void progress_report(const struct progress *progress)
{
    SCOPED_POOL(scratch);
    log_info("%s: done, %s at %s/s", progress->label, human_size(scratch, progress->total),
             human_size(scratch, bytes_per_second(progress)));
}

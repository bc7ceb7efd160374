#include "platform/system.h"

#include <iconv.h>
#include <locale.h>
#include <malloc.h>
#include <pwd.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

const char system_path_separator[] = ":";

static atomic_int caught_signal;

struct strings system_start(int argc, char **argv)
{
    /* libarchive converts file names through the locale, and ours are UTF-8. */
    if (!setlocale(LC_CTYPE, "C.UTF-8") && !setlocale(LC_CTYPE, "en_US.UTF-8"))
        setlocale(LC_CTYPE, "");
#ifdef M_MMAP_THRESHOLD
    /* glibc would raise this limit as it goes, and each thread would keep its freed buffers. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
    return (struct strings){.items = (const char **)argv + 1, .count = (size_t)argc - 1};
}

static void note_signal(int number)
{
    caught_signal = number;
}

static void do_nothing(int number)
{
    (void)number;
}

void system_catch_interrupts(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    /* A second Ctrl-C ends the process at once. */
    const struct sigaction note = {.sa_handler = note_signal,
                                   .sa_flags = (int)(SA_RESTART | SA_RESETHAND)};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction before;
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &note, NULL);
    }
    /* A dropped connection is an error to handle. Unlike SIG_IGN, a handler ends at exec. */
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_RESTART}, NULL);
    /* An inherited SIG_IGN would make the kernel discard our children's statuses. */
    signal(SIGCHLD, SIG_DFL);
}

bool system_interrupted(void)
{
    return caught_signal != 0;
}

void system_honor_interrupt(void)
{
    if (caught_signal)
        raise(caught_signal);
}

uint64_t system_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

const char *system_variable_or_empty(const char *name)
{
    return getenv(name);
}

const char *system_home(void)
{
    const char *home = system_variable("HOME");
    const struct passwd *user = home ? NULL : getpwuid(getuid());
    return user ? user->pw_dir : home;
}

static char *xdg_folder(struct pool *pool, const char *variable, const char *below_home)
{
    const char *chosen = system_variable(variable);
    return chosen && chosen[0] == '/' ? text_copy(pool, chosen)
                                      : path_join(pool, system_home(), below_home);
}

char *system_data_folder(struct pool *pool)
{
    return xdg_folder(pool, "XDG_DATA_HOME", ".local/share");
}

char *system_config_folder(struct pool *pool)
{
    return xdg_folder(pool, "XDG_CONFIG_HOME", ".config");
}

struct strings system_shared_config_folders(struct pool *pool)
{
    const char *chosen = system_variable("XDG_CONFIG_DIRS");
    struct strings folders = text_split(pool, chosen ? chosen : "/etc/xdg", ":");
    STRINGS_ADD(pool, &folders, "/etc", "/var/lib");
    return folders;
}

const char *system_certificates(void)
{
    static const char *const paths[] = {
        "/etc/ssl/certs/ca-certificates.crt",
        "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/ssl/ca-bundle.pem",
        "/etc/ssl/cert.pem",
    };
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (access(paths[i], R_OK) == 0)
            return paths[i];
    return NULL;
}

struct system_proxy system_proxy(struct pool *pool)
{
    (void)pool;
    return (struct system_proxy){0};
}

void system_decode_utf16(struct text *text, const char *bytes, size_t length, bool big_endian)
{
    /* glibc has UCS-2 built in, but UTF-16 is a module that a small container may lack. */
    iconv_t converter = iconv_open("UTF-8", big_endian ? "UCS-2BE" : "UCS-2LE");
    if ((intptr_t)converter == -1)
        pool_out_of_memory();
    size_t room = length / 2 * 3;
    char *in = (char *)bytes;
    char *out = text_reserve(text, room);
    while (iconv(converter, &in, &length, &out, &room) == (size_t)-1 && length >= 2) {
        *out++ = '?';
        room--;
        in += 2;
        length -= 2;
    }
    iconv_close(converter);
    text->length = (size_t)(out - text->data);
}

const char *system_language(void)
{
    return NULL;
}

const char *system_shell(void)
{
    const char *shell = system_variable("SHELL");
    return shell ? shell : "/bin/sh";
}

void system_lower_thread_priority(int steps)
{
    /* On Linux, each thread has its own nice value. */
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + steps);
}

unsigned system_processors(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}

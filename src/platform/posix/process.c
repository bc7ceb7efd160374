
#include "base/path.h"
#include "platform/fs.h"
#include "platform/posix/launch.h"
#include "platform/process_common.h"
#include "platform/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REAP_TIMEOUT_MS = 1000, FAILED_TO_START = 127 };

enum stream { OUTPUT, ERRORS, STREAMS };

struct process_handles {
    pid_t id; /* 0 once stopped */
    int input;
    struct pollfd pipes[STREAMS];
};

/* The child's standard streams, and a failed exec's errno. Index 0 is our end, 1 the child's. */
struct channels {
    int input[2];
    int output[2];
    int errors[2];
    int failure[2];
};

static bool open_channels(struct channels *channels)
{
    *channels = (struct channels){{-1, -1}, {-1, -1}, {-1, -1}, {-1, -1}};
    /* Unlike a pipe, a socket can be written to without the risk of SIGPIPE. */
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channels->input) == 0 &&
           pipe2(channels->output, O_CLOEXEC) == 0 && pipe2(channels->errors, O_CLOEXEC) == 0 &&
           pipe2(channels->failure, O_CLOEXEC) == 0;
}

static void close_once(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

static _Noreturn void exec_child(const struct launch *launch, pid_t parent,
                                 const struct channels *channels)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == parent && dup2(channels->input[1], STDIN_FILENO) >= 0 &&
        dup2(channels->output[1], STDOUT_FILENO) >= 0 &&
        dup2(channels->errors[1], STDERR_FILENO) >= 0)
        execve(launch->program, launch->arguments, launch->variables);
    int reason = errno;
    _exit(write(channels->failure[1], &reason, sizeof reason) < 0 ? 1 : FAILED_TO_START);
}

/* Leaves the child unreaped, so that its group's id cannot be reused before we end it. */
static void check_exit(struct process *process)
{
    siginfo_t end = {0};
    if (waitid(P_PID, (id_t)process->handles->id, &end, WEXITED | WNOHANG | WNOWAIT) != 0 ||
        end.si_pid == 0)
        return;
    process->state = end.si_code == CLD_EXITED ? PROCESS_EXITED : PROCESS_CRASHED;
    process->code = end.si_status;
}

void process_stop(struct process *process)
{
    struct process_handles *handles = process->handles;
    if (handles->id > 0) {
        kill(-handles->id, SIGKILL);
        /* A process stuck inside a driver cannot die, and must not hold us up. */
        for (int ms = 0; ms < REAP_TIMEOUT_MS && !waitpid(handles->id, NULL, WNOHANG); ms++)
            thread_sleep(1);
    }
    handles->id = 0;
    close_once(&handles->input);
    close_once(&handles->pipes[OUTPUT].fd);
    close_once(&handles->pipes[ERRORS].fd);
}

struct process *process_start(struct pool *pool, struct command_line command, struct error *err)
{
    struct launch launch;
    if (!launch_prepare(pool, command, &launch, err))
        return NULL;
    struct channels channels;
    pid_t parent = getpid();
    pid_t child = open_channels(&channels) ? fork() : -1;
    if (child == 0)
        exec_child(&launch, parent, &channels);

    int reason = child < 0 ? errno : 0;
    close_once(&channels.input[1]);
    close_once(&channels.output[1]);
    close_once(&channels.errors[1]);
    close_once(&channels.failure[1]);
    /* A successful exec closes this pipe with nothing written. */
    while (child > 0 && read(channels.failure[0], &reason, sizeof reason) < 0 && errno == EINTR) {
    }
    close_once(&channels.failure[0]);

    struct process *process = POOL_NEW(pool, struct process);
    *process = (struct process){
        .id = (unsigned long)child,
        .output = {.pool = pool},
        .errors = {.pool = pool},
        .handles = POOL_NEW(pool, struct process_handles),
    };
    *process->handles =
        (struct process_handles){.id = child,
                                 .input = channels.input[0],
                                 .pipes = {{.fd = channels.output[0], .events = POLLIN},
                                           {.fd = channels.errors[0], .events = POLLIN}}};
    pool_defer(pool, process_release, process);
    if (reason != 0)
        launch_fail(launch.program, reason, err);
    return reason == 0 ? process : NULL;
}

void process_send(struct process *process, const char *text)
{
    send(process->handles->input, text, strlen(text), MSG_NOSIGNAL);
}

void process_end_input(struct process *process)
{
    close_once(&process->handles->input);
}

static bool read_output(struct process *process, int milliseconds)
{
    struct pollfd *pipes = process->handles->pipes;
    if (poll(pipes, STREAMS, milliseconds) <= 0)
        return false;
    for (int stream = 0; stream < STREAMS; stream++) {
        if (!pipes[stream].revents)
            continue;
        char bytes[1 << 16];
        ssize_t length = read(pipes[stream].fd, bytes, sizeof bytes);
        struct text *text = stream == OUTPUT ? &process->output : &process->errors;
        if (length > 0)
            process_add_output(text, bytes, (size_t)length);
        else if (length == 0 || errno != EINTR)
            close_once(&pipes[stream].fd);
    }
    return true;
}

void process_poll(struct process *process, unsigned milliseconds)
{
    const struct pollfd *pipes = process->handles->pipes;
    bool about_to_end = pipes[OUTPUT].fd < 0 && pipes[ERRORS].fd < 0;
    read_output(process, about_to_end ? 1 : (int)milliseconds);
    check_exit(process);
    /* Bounded, since a grandchild may hold the pipes and go on writing. */
    for (int round = 0; process->state != PROCESS_RUNNING && round < 32 && read_output(process, 0);)
        round++;
}

char *process_describe_end(struct pool *pool, const struct process *process)
{
    return process->state == PROCESS_CRASHED ? text_copy(pool, strsignal(process->code))
                                             : text_format(pool, "exit status %d", process->code);
}

char *process_find(struct pool *pool, const char *name, const char *search_path)
{
    EACH (folder, text_split(pool, search_path, ":")) {
        char *path = path_join(pool, *folder, name);
        if (fs_is_file(path) && access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}

char *process_own_program(struct pool *pool)
{
    return fs_resolve(pool, "/proc/self/exe");
}

unsigned long process_own_id(void)
{
    return (unsigned long)getpid();
}

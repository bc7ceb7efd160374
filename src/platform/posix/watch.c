/* Running the user's own command in the foreground, while listening to what it prints.
 *
 * Only a parent learns how a command ended, and a container or a batch job ends with its first
 * process. So envfix stays as the parent. The command shares its process group, and dies with it.
 *
 * A helper process in the same group does the two things that envfix cannot. It tells a signal for
 * the whole group, which the command has had, from one for envfix alone, which is passed on. And
 * once envfix has gone, it passes on the output of whatever the command has left running. */
#include "platform/posix/capture.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Slurm and systemd signal a job's processes one after another, which takes a moment. */
enum { SAME_SIGNAL_MS = 100, STALLED_READER_MS = 100 };

struct watch {
    struct captures captures;
    pid_t command;
    pid_t helper;
    int to_helper;
    int signals;
};

/* Asks whether the helper has had that signal from that sender, or has it close a capture. */
struct request {
    int signal; /* 0 to close */
    pid_t sender;
    int capture;
};

static sigset_t signal_set_of(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

/* All signals are blocked here, so each stays pending until envfix asks about it. */
static _Noreturn void run_helper(struct captures *captures, int to_envfix)
{
    /* Under our own name, `killall envfix` would look like a signal for the group. */
    prctl(PR_SET_NAME, "output-relay");
    close(STDIN_FILENO);
    for (struct request request; read(to_envfix, &request, sizeof request) == sizeof request;) {
        if (!request.signal) {
            capture_close_pipe(&captures->of[request.capture]);
            continue;
        }
        sigset_t wanted = signal_set_of(request.signal);
        siginfo_t info;
        struct timespec timeout = {.tv_nsec = SAME_SIGNAL_MS * 1000000L};
        bool was_received =
            sigtimedwait(&wanted, &info, &timeout) > 0 && info.si_pid == request.sender;
        send(to_envfix, &was_received, sizeof was_received, MSG_NOSIGNAL);
    }
    capture_relay_until_closed(captures);
    _exit(0);
}

/* The command already runs, so failure is ignored. With no helper, every signal is forwarded. */
static void start_helper(struct watch *watch)
{
    int ends[2];
    watch->to_helper = watch->helper = -1;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    watch->helper = fork();
    close(ends[watch->helper == 0 ? 0 : 1]);
    if (watch->helper == 0)
        run_helper(&watch->captures, ends[1]);
    watch->to_helper = ends[0];
}

static bool send_to_helper(const struct watch *watch, struct request request)
{
    return send(watch->to_helper, &request, sizeof request, MSG_NOSIGNAL) == sizeof request;
}

static void continue_if_stopped(pid_t child)
{
    siginfo_t info = {0};
    if (child > 0 && waitid(P_PID, (id_t)child, &info, WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
        info.si_pid)
        kill(child, SIGCONT);
}

static bool command_received(const struct watch *watch, int number, pid_t sender)
{
    bool was_for_group = false;
    continue_if_stopped(watch->helper);
    if (!send_to_helper(watch, (struct request){.signal = number, .sender = sender}) ||
        read(watch->to_helper, &was_for_group, sizeof was_for_group) <= 0 || !was_for_group)
        return false;
    /* timeout(1) signals us and then the group. So close together, the two count as one. */
    sigset_t same = signal_set_of(number);
    sigtimedwait(&same, NULL, &(struct timespec){0});
    return getpgid(watch->command) == getpgrp();
}

/* Lets the signal act on this process, although it is blocked. */
static void raise_unblocked(int number)
{
    sigset_t set = signal_set_of(number);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

/* Returns 0 for a signal that is not meant for the command: SIGCHLD, or our own SIGPIPE. */
static int read_signal(const struct watch *watch, pid_t *sender)
{
    struct signalfd_siginfo info;
    if (read(watch->signals, &info, sizeof info) != sizeof info)
        return 0;
    *sender = (pid_t)info.ssi_pid;
    return info.ssi_signo == SIGCHLD || *sender == getpid() ? 0 : (int)info.ssi_signo;
}

static void forward_signal(const struct watch *watch)
{
    pid_t sender = 0;
    int number = read_signal(watch, &sender);
    if (number == SIGCONT) {
        continue_if_stopped(watch->helper);
        continue_if_stopped(watch->command);
    } else if (number && !command_received(watch, number, sender) && sender != watch->command) {
        kill(watch->command, number);
    }
    /* The shell sees only us, and waits for us to stop. */
    if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU)
        raise_unblocked(number);
}

enum event { EVENT_NONE, EVENT_OUTPUT, EVENT_SIGNAL };

/* Waits for something to happen, and moves what output there is. -1 is no limit. */
static enum event step(struct watch *watch, int limit_ms)
{
    struct pollfd polls[CAPTURE_POLLS + 1];
    polls[CAPTURE_POLLS] = (struct pollfd){watch->signals, POLLIN, 0};
    int due_ms = capture_prepare_poll(&watch->captures, polls);
    int ready = poll(polls, COUNT_OF(polls), due_ms == 0 || limit_ms < 0 ? due_ms : limit_ms);
    struct captures before = watch->captures;
    capture_step(&watch->captures, polls);
    for (int i = 0; i < CAPTURE_COUNT; i++)
        if (watch->captures.of[i].pipe != before.of[i].pipe)
            send_to_helper(watch, (struct request){.capture = i});
    if (polls[CAPTURE_POLLS].revents)
        return EVENT_SIGNAL;
    return ready > 0 || due_ms == 0 ? EVENT_OUTPUT : EVENT_NONE;
}

/* A job that was told to stop does not wait for a stalled reader. The helper gets the rest. */
static void drain_output(struct watch *watch, bool is_stopping)
{
    capture_mark_end(&watch->captures);
    while (!capture_has_reached_end(&watch->captures)) {
        enum event event = step(watch, is_stopping ? STALLED_READER_MS : -1);
        if (event == EVENT_NONE && is_stopping)
            return;
        is_stopping |= event == EVENT_SIGNAL && read_signal(watch, &(pid_t){0});
    }
    /* Reap an idle helper here, since a container may have no init process to do that. */
    step(watch, 0);
    if (watch->helper > 0 && watch->captures.of[0].pipe < 0 && watch->captures.of[1].pipe < 0) {
        kill(watch->helper, SIGKILL);
        waitpid(watch->helper, NULL, 0);
    }
}

/* Leaves all our signals blocked. The command gets the mask and the SIGCHLD that we were given. */
static bool start_command(struct watch *watch, struct command_line command, struct error *err)
{
    sigset_t all;
    sigset_t given;
    int failure[2];
    pid_t parent = getpid();
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &given);
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    watch->signals = capture_open(&watch->captures) ? signalfd(-1, &all, SFD_CLOEXEC) : -1;
    watch->command = watch->signals >= 0 && pipe2(failure, O_CLOEXEC) == 0 ? fork() : -1;
    if (watch->command < 0)
        return error_from_errno(err, "cannot start %s", command.arguments.items[0]);
    if (watch->command == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent)
            _exit(1);
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &given, NULL);
        capture_redirect(&watch->captures);
        process_become(command, err);
        _exit(write(failure[1], err, sizeof *err) < 0);
    }
    capture_started(&watch->captures);
    close(failure[1]);
    start_helper(watch);
    /* A successful exec closes this pipe with nothing written. */
    bool has_started = read(failure[0], err, sizeof *err) != sizeof *err;
    close(failure[0]);
    return has_started;
}

bool process_watch(struct command_line command, process_listener *listen, void *context,
                   struct process *ended, struct error *err)
{
    struct watch watch = {.captures = {.listen = listen, .context = context}};
    fflush(NULL);
    if (!start_command(&watch, command, err))
        return false;
    int status = 0;
    while (waitpid(watch.command, &status, WNOHANG) == 0) {
        while (step(&watch, -1) != EVENT_SIGNAL) {
        }
        forward_signal(&watch);
    }
    *ended = WIFSIGNALED(status)
                 ? (struct process){.state = PROCESS_CRASHED, .code = WTERMSIG(status)}
                 : (struct process){.state = PROCESS_EXITED, .code = WEXITSTATUS(status)};
    drain_output(&watch, process_was_interrupted(ended));
    return true;
}

bool process_was_interrupted(const struct process *ended)
{
    int number = ended->state == PROCESS_CRASHED ? ended->code : ended->code - 128;
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGPIPE;
}

void process_end_like(const struct process *ended)
{
    fflush(NULL);
    if (ended->state == PROCESS_EXITED)
        _Exit(ended->code);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* ours would overwrite the child's */
    signal(ended->code, SIG_DFL);
    raise_unblocked(ended->code);
    /* A container's first process cannot signal itself, so it says what a shell would. */
    _Exit(128 + ended->code);
}

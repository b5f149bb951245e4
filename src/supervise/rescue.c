#include "supervise/rescue.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/oom.h"
#include "base/process.h"
#include "profile/rescue.h"
#include "supervise/child.h"
#include "supervise/process.h"

/* A launcher often ends just before the processes that it has killed. */
#define STRAGGLER_TIMEOUT_NS (5 * NS_PER_SECOND)
#define STRAGGLER_POLL_MS 20

static ARRAY(struct supervised) processes;

static int start_listening(void)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_un address;
    char name[64];

    snprintf(name, sizeof(name), "gpuprof-%ld-%" PRIx64, (long)getpid(), clock_wall_ns());
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, rescue_address(name, &address)) < 0 ||
        listen(fd, SOMAXCONN) < 0 || setenv(RESCUE_VARIABLE, name, 1) < 0)
        return -errno;
    return fd;
}

static bool receive(int connection, void *to, size_t size, int *attached)
{
    while (size) {
        union rescue_control control = {.bytes = {0}};
        struct iovec part = {to, size};
        struct msghdr message = {.msg_iov = &part,
                                 .msg_iovlen = 1,
                                 .msg_control = &control,
                                 .msg_controllen = *attached < 0 ? sizeof(control) : 0};
        ssize_t got = recvmsg(connection, &message, MSG_CMSG_CLOEXEC);

        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return false;
        if (control.header.cmsg_type == SCM_RIGHTS && control.header.cmsg_len > CMSG_LEN(0))
            memcpy(attached, CMSG_DATA(&control.header), sizeof(*attached));
        to = (char *)to + got;
        size -= got;
    }
    return true;
}

/* Takes over `fd`. */
static bool deliver(const struct rescue_header *header, pid_t peer, struct span body, int fd)
{
    /* SO_PEERCRED's pid is right across PID namespaces, but some sandboxes report our own. */
    struct supervised new = {header->pid, header->birth_ns,
                             peer > 0 && peer != getpid() ? peer : (long)header->pid,
                             .draft.fd = -1};
    struct supervised *process = NULL;
    bool accepted;

    for (size_t i = 0; i < processes.count; i++)
        if (processes.items[i].own_pid == new.own_pid &&
            processes.items[i].birth_ns == new.birth_ns)
            process = &processes.items[i];
    /* A process that has sent RESCUE_END stores its own counts from then on. */
    if (!process && header->kind == RESCUE_AREA && !span_uint(body, 0, sizeof(uint64_t))) {
        oom_unless(array_push(&processes, new));
        process = &processes.items[processes.count - 1];
    }
    if (!process) {
        if (fd >= 0)
            close(fd);
        return true;
    }
    accepted = supervised_receive(process, header->kind, body, fd);
    if (header->kind == RESCUE_END) {
        supervised_free(process);
        *process = processes.items[--processes.count];
    }
    return accepted;
}

static void serve(int connection)
{
    struct timeval timeout = {.tv_sec = RESCUE_TIMEOUT_SECONDS / 3};
    socklen_t size = sizeof(struct ucred);
    struct rescue_header header;
    struct buffer body = {0};
    struct ucred peer;
    int attached = -1;
    void *room;

    /* We write where a message tells us to, so it must come from our own user. */
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 || peer.uid != geteuid())
        return;
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
    if (receive(connection, &header, sizeof(header), &attached) &&
        header.version == RESCUE_VERSION && header.size <= LIMIT_IMAGE_SIZE &&
        (room = buffer_extend(&body, header.size)) &&
        receive(connection, room, header.size, &attached))
        send(connection, &(char){(char)deliver(&header, peer.pid, buffer_span(&body), attached)}, 1,
             MSG_NOSIGNAL);
    else if (attached >= 0)
        close(attached);
    buffer_free(&body);
}

static void serve_waiting(int listener)
{
    for (int connection; (connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        serve(connection);
        close(connection);
    }
}

static bool any_alive(void)
{
    for (size_t i = 0; i < processes.count; i++)
        if (process_live_threads(processes.items[i].pid))
            return true;
    return false;
}

/* A process that lives on stores its own counts. It can once it finds that we have gone. */
static void rescue_ended_processes(int listener)
{
    uint64_t deadline = clock_steady_ns() + STRAGGLER_TIMEOUT_NS;

    while (any_alive() && clock_steady_ns() < deadline) {
        poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, STRAGGLER_POLL_MS);
        serve_waiting(listener);
    }
    for (size_t i = processes.count; i-- > 0;) {
        if (process_live_threads(processes.items[i].pid)) {
            log_warning("process %ld outlives the command, and can no longer be rescued",
                        processes.items[i].pid);
            supervised_free(&processes.items[i]);
            processes.items[i] = processes.items[--processes.count];
        }
    }
    close(listener);
    for (size_t i = 0; i < processes.count; i++) {
        supervised_rescue(&processes.items[i]);
        supervised_free(&processes.items[i]);
    }
}

int rescue_run(char **command)
{
    const char *verbose = getenv("GPUPROF_VERBOSE");
    bool quiet = verbose && !strcmp(verbose, "0");
    struct rlimit files;
    struct child child;
    int listener, status;

    listener = start_listening();
    if (listener < 0) {
        log_warning("--rescue: cannot open a socket: %s", strerror(-listener));
        return EXIT_LAUNCHER_FAILED;
    }
    status = child_start(&child, command);
    if (status)
        return status;
    if (quiet)
        log_start("gpuprof", LOG_LEVEL_QUIET);
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});

    while (!child_check(&child)) {
        struct pollfd sources[] = {{child.events, POLLIN, 0}, {listener, POLLIN, 0}};

        poll(sources, COUNT_OF(sources), -1);
        serve_waiting(listener);
    }
    rescue_ended_processes(listener);
    return child_exit_alike(&child);
}

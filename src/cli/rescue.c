/* gpuprof-exec --rescue: runs a command, and listens to its processes until it has ended. */
#include "cli/rescue.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/process.h"
#include "cli/child.h"
#include "cli/cli.h"

/* A launcher often ends just before the processes that it has killed. */
#define STRAGGLER_PATIENCE_NS (5 * NS_PER_SECOND)
#define STRAGGLER_POLL_MS 20

static ARRAY(struct ward) wards;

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
    /* The kernel's word holds across PID namespaces, but some sandboxes give our own. */
    struct ward new = {header->pid, header->birth_ns,
                       peer > 0 && peer != getpid() ? peer : (long)header->pid, .draft.fd = -1};
    struct ward *ward = NULL;
    bool accepted;

    for (size_t i = 0; i < wards.count; i++)
        if (wards.items[i].own_pid == new.own_pid && wards.items[i].birth_ns == new.birth_ns)
            ward = &wards.items[i];
    /* One that has ended goes on storing its own counts, and gets no more slots. */
    if (!ward && header->kind == RESCUE_SLOT && !span_uint(body, 0, sizeof(uint64_t))) {
        cli_need(array_push(&wards, new));
        ward = &wards.items[wards.count - 1];
    }
    if (!ward) {
        if (fd >= 0)
            close(fd);
        return true;
    }
    accepted = ward_hear(ward, header->kind, body, fd);
    if (header->kind == RESCUE_END) {
        ward_free(ward);
        *ward = wards.items[--wards.count];
    }
    return accepted;
}

static void serve(int connection)
{
    struct timeval patience = {.tv_sec = RESCUE_PATIENCE_SECONDS / 3};
    socklen_t size = sizeof(struct ucred);
    struct rescue_header header;
    struct buffer body = {0};
    struct ucred peer;
    int attached = -1;
    void *room;

    /* We write where a message tells us to, so it must come from our own user. */
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 || peer.uid != geteuid())
        return;
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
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
    for (size_t i = 0; i < wards.count; i++)
        if (process_live_threads(wards.items[i].pid))
            return true;
    return false;
}

/* A process that lives on stores its own counts. It can once it finds that we have gone. */
static void rescue_the_dead(int listener)
{
    uint64_t deadline = clock_steady_ns() + STRAGGLER_PATIENCE_NS;

    while (any_alive() && clock_steady_ns() < deadline) {
        poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, STRAGGLER_POLL_MS);
        serve_waiting(listener);
    }
    for (size_t i = wards.count; i-- > 0;) {
        if (process_live_threads(wards.items[i].pid)) {
            log_warning("process %ld outlives the command, and can no longer be rescued",
                        wards.items[i].pid);
            ward_free(&wards.items[i]);
            wards.items[i] = wards.items[--wards.count];
        }
    }
    close(listener);
    for (size_t i = 0; i < wards.count; i++) {
        ward_rescue(&wards.items[i]);
        ward_free(&wards.items[i]);
    }
}

int rescue_main(int argc, char **argv)
{
    const char *verbose = getenv("GPUPROF_VERBOSE");
    bool quiet = verbose && !strcmp(verbose, "0");
    struct rlimit files;
    struct child child;
    int listener, status;

    if (argc < 3 || strcmp(argv[1], "--") != 0)
        return cli_bad_usage("this command is for gpuprof-exec --rescue");
    listener = start_listening();
    if (listener < 0) {
        log_warning("--rescue: cannot open a socket: %s", strerror(-listener));
        return EXIT_LAUNCHER_FAILED;
    }
    status = child_start(&child, argv + 2);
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
    rescue_the_dead(listener);
    return child_imitate(&child);
}

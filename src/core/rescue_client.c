#include "core/rescue_client.h"

#include <errno.h>
#include <unistd.h>

#include "core/config.h"
#include "core/record.h"

static int connect_to_supervisor(int fd)
{
    const char *name = config_variable(RESCUE_VARIABLE);
    struct timeval timeout = {.tv_sec = RESCUE_TIMEOUT_SECONDS};
    socklen_t size = sizeof(struct ucred);
    struct sockaddr_un address;
    struct ucred peer;

    if (!name)
        return -ECONNREFUSED;
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
    while (connect(fd, (struct sockaddr *)&address, rescue_address(name, &address)) < 0)
        if (errno != EINTR)
            return -errno;
    /* Anyone can take the address of a supervisor that has gone. */
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 ||
        (peer.uid != geteuid() && peer.uid != 0))
        return -ECONNREFUSED;
    return 0;
}

static int send_all(int fd, struct span rest, int attached)
{
    while (rest.size) {
        union rescue_control control = {.bytes = {0}};
        struct iovec part = {(void *)rest.data, rest.size};
        struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
        ssize_t sent;

        if (attached >= 0) {
            control.header.cmsg_len = CMSG_LEN(sizeof(int));
            control.header.cmsg_level = SOL_SOCKET;
            control.header.cmsg_type = SCM_RIGHTS;
            memcpy(CMSG_DATA(&control.header), &attached, sizeof(int));
            message.msg_control = &control;
            message.msg_controllen = sizeof(control);
        }
        sent = sendmsg(fd, &message, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return -errno;
        if (sent > 0) {
            rest = span_skip(rest, sent);
            attached = -1;
        }
    }
    return 0;
}

/* -ECONNREFUSED if there is no supervisor. */
static int exchange(const struct state *state, enum rescue_kind kind, struct span body,
                    int attached)
{
    struct rescue_header header = {RESCUE_VERSION, kind, state->pid, state->birth_ns, body.size};
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), error;
    char accepted = 0;

    if (fd < 0)
        return -errno;
    error = connect_to_supervisor(fd);
    if (!error)
        error = send_all(fd, span_of(&header, sizeof(header)), attached);
    if (!error)
        error = send_all(fd, body, -1);
    while (!error && recv(fd, &accepted, 1, 0) < 0 && errno == EINTR)
        continue;
    close(fd);
    return error || accepted ? error : -ECOMM;
}

/* A write that the supervisor has not heard of would be added again, so it must not happen. */
static int announce(const struct draft *draft, void *totals)
{
    struct state *state = state_get();
    struct buffer body = {0};
    int error;

    buffer_append(&body, draft->name.data, draft->name.size + 1);
    for (uint64_t i = 0; i < state->areas.count; i++) {
        const struct profile *counts = state->areas.items[i].counts;

        if (state->areas.items[i].totals != totals)
            continue;
        buffer_append(&body, &i, sizeof(i));
        buffer_append(&body, counts->counters.items, counts->counters.count * sizeof(uint64_t));
    }
    error = body.failed ? -ENOMEM : exchange(state, RESCUE_DRAFT, buffer_span(&body), draft->fd);
    buffer_free(&body);
    /* A supervisor that was ending as we called has gone by the second try. */
    if (error && exchange(state, RESCUE_DRAFT_CLOSED, (struct span){0}, -1) == -ECONNREFUSED)
        return 0;
    return error;
}

int rescue_client_add_area(struct state *state, struct totals *totals, const struct profile *counts,
                           const struct shared_counts *shared, struct fault *fault)
{
    const struct store *store = &totals->store;
    struct rescue_area area = {
        .number = state->areas.count,
        .place = shared->place,
        .format = store->format,
        .accumulate = store->accumulate,
        .run = store->run,
        .path_size = totals->path.size,
        .unit_size = shared->unit.size,
        .plan_size = shared->plan.size,
    };
    struct buffer body = {0};
    int error = -ENOMEM;

    record_follow_profile(state);
    area.record_accumulates = state->record.accumulate;
    area.record_counted_in = state->record.counted_in;
    area.record_name_size = state->record.name.size;
    area.record_tag_size = state->record.tag.size;
    buffer_append(&body, &area, sizeof(area));
    buffer_append_span(&body, buffer_span(&totals->path));
    buffer_append_span(&body, shared->unit);
    buffer_append_span(&body, shared->plan);
    buffer_append_span(&body, buffer_span(&state->record.name));
    buffer_append_span(&body, buffer_span(&state->record.tag));
    if (!body.failed && array_reserve(&state->areas, 1))
        error = exchange(state, RESCUE_AREA, buffer_span(&body), shared->fd);
    buffer_free(&body);
    if (error == -ECONNREFUSED)
        return fault_set(fault, ECONNREFUSED,
                         "no supervisor answers; start the program with 'gpuprof-exec --rescue' on "
                         "the machine and in the container where it runs");
    if (error)
        return error;
    state->areas.items[state->areas.count++] = (struct rescued_area){totals, counts};
    totals->store.announce = announce;
    totals->store.context = totals;
    if (state->region == DUMP_REGION_CLOSED)
        rescue_client_tell(state, RESCUE_PAUSE);
    return 0;
}

void rescue_client_tell(struct state *state, enum rescue_kind kind)
{
    if (state->areas.count)
        exchange(state, kind, (struct span){0}, -1);
}

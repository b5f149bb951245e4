/*
 * What a process tells the supervisor of gpuprof-exec --rescue.
 *
 * The process keeps each unit's counts in an area of device memory that the supervisor holds too.
 * Areas only ever grow. The process reads and stores them as it does any counts, and before each
 * write says how much of each area the new file accounts for. If it dies, the supervisor adds the
 * rest.
 *
 * Each message has a connection of its own, since programs close descriptors, and is answered with
 * one byte: 1 if it was accepted.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "profile/run.h"

#define RESCUE_VARIABLE "GPUPROF_SUPERVISOR"
#define RESCUE_VERSION 2
#define RESCUE_TIMEOUT_SECONDS 30

enum rescue_kind {
    /* With the memory's descriptor: a rescue_area, then the parts whose sizes end it. */
    RESCUE_AREA,
    /*
     * With a draft's descriptor (base/draft.h): its name and a NUL, then for each area its number
     * and its counters, all 64 bits wide. These hold if the draft turns out to be published.
     */
    RESCUE_DRAFT,
    RESCUE_DRAFT_CLOSED,
    RESCUE_PAUSE, /* What is counted from now on is not wanted. */
    RESCUE_RESUME,
    RESCUE_END, /* Everything has been stored. */
};

struct rescue_header {
    uint32_t version, kind;
    uint64_t pid, birth_ns; /* A process is a new one after exec. */
    uint64_t size;          /* Of what follows. */
};

struct rescue_place {
    uint8_t device[16];           /* Its UUID. */
    uint64_t memory, memory_size; /* Memories are numbered by the process. */
    uint64_t offset, size;
};

struct rescue_area {
    uint64_t number;
    struct rescue_place place;
    uint64_t format, accumulate; /* These three as in struct store. */
    struct run run;
    uint64_t record_accumulates, record_counted_in; /* These, the name and tag as in run_store. */
    uint64_t path_size, unit_size, plan_size, record_name_size, record_tag_size;
};

/* An abstract address, so that no file is left behind. Gives its length. */
static inline socklen_t rescue_address(const char *name, struct sockaddr_un *address)
{
    size_t length = strnlen(name, sizeof(address->sun_path) - 1);

    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path + 1, name, length);
    return offsetof(struct sockaddr_un, sun_path) + 1 + length;
}

/* Room for one descriptor in a message. */
union rescue_control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

/*
 * A stand-in for AMD's kernel driver. Preloaded under the real ROCr, it shows the GPUs that
 * make-topology describes and runs their kernels on the CPU. As on a card without a large BAR, the
 * CPU cannot touch device memory.
 *
 *     KFD_TOPOLOGY   the folder that make-topology filled
 *     KFD_DELAY_MS   how long each of the program's kernels waits before it starts
 *     KFD_TRACE      if set, prints each instruction
 *
 * Each *_ioctl function takes the arguments of the ioctl that it is named for, and returns 0 or a
 * negative errno.
 */
#pragma once

#include <hsa/hsa.h>
#include <linux/kfd_ioctl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))

/* Where flat addresses reach a work-group's and a lane's own memory. */
#define SHARED_APERTURE (UINT64_C(1) << 48)
#define PRIVATE_APERTURE (UINT64_C(2) << 48)

/* Places in the file that stands for the driver. Allocations follow the doorbells. */
#define EVENT_PAGE_OFFSET 0x1000
#define DOORBELL_OFFSET (INT64_C(1) << 32) /* ROCm 5.2 takes the low half as a further offset. */
#define DOORBELL_SIZE 0x2000

/* Ends the process: a test must not pass on behaviour that is not simulated. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* driver.c */
int driver_open(void);
int driver_file(void);
bool driver_owns(int fd);
int driver_ioctl(unsigned long request, void *arguments);

/* memory.c */
int memory_allocate_ioctl(struct kfd_ioctl_alloc_memory_of_gpu_args *arguments);
int memory_free_ioctl(const struct kfd_ioctl_free_memory_of_gpu_args *arguments);
/* Where the simulator finds what the GPU sees at `address`. */
void *memory_at(uint64_t address);

/* event.c */
int event_create_ioctl(struct kfd_ioctl_create_event_args *arguments);
int event_wait_ioctl(struct kfd_ioctl_wait_events_args *arguments);
void event_destroy(uint32_t id);
void event_set(uint32_t id, bool raised);

/* queue.c */
int queue_create_ioctl(struct kfd_ioctl_create_queue_args *arguments);
int queue_destroy_ioctl(const struct kfd_ioctl_destroy_queue_args *arguments);

/* dispatch.c: runs a kernel to its end, or until `stop` is set. */
void dispatch_run(const hsa_kernel_dispatch_packet_t *packet, uint64_t id, const atomic_bool *stop);

/* decode.c: loads the disassembler for a processor such as "gfx900". */
void decode_start(const char *processor);

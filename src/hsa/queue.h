/* The program's queues. ROCr has no call that waits for a device, so each gets a barrier packet. */
#pragma once

#include "hsa/api.h"

/* `type` is what the program asked for: ROCr marks every queue as having several producers. */
void hsa_queues_add(hsa_queue_t *queue, hsa_queue_type32_t type);

/* Quick, and takes no lock. It may say no for a queue that is listed. */
bool hsa_queues_know(const hsa_queue_t *queue);

/* Lists a queue that the program writes to, however it was made, unless it is listed. */
void hsa_queues_adopt(hsa_queue_t *queue, hsa_queue_type32_t type);

/* After this the queue is not touched. NULL stands for every queue. */
void hsa_queues_remove(hsa_queue_t *queue);

/*
 * Lets all that has been submitted finish, until the steady time `deadline`: then -ETIMEDOUT. Never
 * call it on a thread of the runtime's, which the work may be waiting for.
 */
int hsa_queues_wait(uint64_t deadline, struct fault *fault);

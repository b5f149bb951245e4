/* Functions return a negative errno. Those with more to tell also fill in a fault. */
#pragma once

struct fault {
    char text[400];
};

void fault_describe(struct fault *fault, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Describes the fault and yields -code: `return fault_set(fault, EINVAL, "...", ...);` */
#define fault_set(fault, code, ...) (fault_describe(fault, __VA_ARGS__), -(code))

/* The description, or if there is none, the usual text for the negative errno `error`. */
const char *fault_text(struct fault *fault, int error);

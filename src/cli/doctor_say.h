/* The findings of gpuprof doctor. */
#pragma once

#include <stdbool.h>

enum verdict {
    VERDICT_OK,
    VERDICT_ABSENT,  /* Matters only to those who want it. */
    VERDICT_PROBLEM, /* Makes the exit status 1. */
};

/* Prints one finding, and under it `fix` unless that is NULL. */
void doctor_say(enum verdict verdict, const char *fix, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Runs checks that may crash or hang in a process of their own. `what` names what they try. */
void doctor_say_in_child(void (*checks)(void), const char *what);

bool doctor_said_problem(void);

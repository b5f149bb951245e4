/* The checks of gpuprof doctor. */
#pragma once

enum verdict {
    VERDICT_OK,
    VERDICT_ABSENT,  /* Matters only to those who want it. */
    VERDICT_PROBLEM, /* Makes the exit status 1. */
};

/* Prints one finding, and under it `fix` unless that is NULL. */
void doctor_say(enum verdict verdict, const char *fix, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* These load a vendor's runtime, which may crash or hang: call them in a process of their own. */
void doctor_probe_nvidia(void);
void doctor_probe_amd(void);

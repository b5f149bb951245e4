/* Steps in sequence, in loops, on threads and in children. */
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "drive.h"

struct worker {
    pthread_t thread;
    struct state state;
    char **steps;
};

static struct worker workers[64];
static int worker_count;

static void run_steps(struct state *state, char **steps);

int number(const char *value)
{
    return (int)strtol(value, NULL, 10);
}

void say(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vdprintf(STDOUT_FILENO, format, arguments);
    va_end(arguments);
}

static void give_up(const char *step, int result)
{
    fprintf(stderr, "drive: %s gave %d\n", step, result);
    _exit(99);
}

static bool is(const char *word, const char *name)
{
    return strcspn(word, "=") == strlen(name) && strncmp(word, name, strlen(name)) == 0;
}

static char **end_of_block(char **step)
{
    for (int depth = 0; *step; step++) {
        depth += is(*step, "[") - is(*step, "]");
        if (!depth)
            return step;
    }
    give_up("[", -1);
    return NULL;
}

static void *run_worker(void *argument)
{
    struct worker *worker = argument;

    adopt_context(&worker->state);
    run_steps(&worker->state, worker->steps);
    return NULL;
}

/* Before glibc 2.34 only the system call did this. */
static pid_t fork_without_handlers(void)
{
#if __GLIBC_PREREQ(2, 34)
    return _Fork();
#else
    return (pid_t)syscall(SYS_clone, SIGCHLD, NULL, NULL, NULL, NULL);
#endif
}

static void run_block(struct state *state, const char *word, int count, char **steps)
{
    if (is(word, "repeat")) {
        while (count--)
            run_steps(state, steps);
    } else if (is(word, "threads")) {
        while (count--) {
            struct worker *worker = &workers[worker_count++];

            *worker = (struct worker){.state = *state, .steps = steps};
            if (pthread_create(&worker->thread, NULL, run_worker, worker))
                give_up(word, -1);
        }
    } else if (is(word, "fork") || is(word, "_Fork")) {
        if ((is(word, "fork") ? fork() : fork_without_handlers()) == 0) {
            run_steps(state, steps);
            exit(0);
        }
    } else {
        give_up(word, -1);
    }
}

static int run_step(struct state *state, const char *word, const char *value)
{
    const struct step *tables[] = {cuda_steps, process_steps};

    if (is(word, "join")) {
        while (worker_count)
            pthread_join(workers[--worker_count].thread, NULL);
        return 0;
    }
    for (int i = 0; i < 2; i++) {
        for (const struct step *step = tables[i]; step->name; step++) {
            if (is(word, step->name))
                return step->run(state, value);
        }
    }
    give_up(word, -1);
    return -1;
}

static void run_steps(struct state *state, char **steps)
{
    for (; *steps && !is(*steps, "]"); steps++) {
        bool trying = is(*steps, "try") && steps[1];
        const char *word = *(steps += trying), *value = strchr(word, '=');
        int result;

        value = value ? value + 1 : "";
        if (steps[1] && is(steps[1], "[")) {
            run_block(state, word, number(value), steps + 2);
            steps = end_of_block(steps + 1);
            continue;
        }
        result = run_step(state, word, value);
        if (trying)
            say("%.*s: %d\n", (int)strcspn(word, "="), word, result);
        else if (result && result != CUDA_ERROR_DEINITIALIZED)
            give_up(word, result);
        else if (result)
            pause(); /* Another thread is ending the process. */
    }
}

int main(int argc, char **argv)
{
    static struct state state;

    (void)argc;
    run_steps(&state, argv + 1);
    return 0;
}

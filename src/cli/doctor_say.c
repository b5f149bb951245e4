#include "cli/doctor_say.h"

#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

#include "report/terminal.h"

#define CHECK_SECONDS 30

static bool has_problem;

void doctor_say(enum verdict verdict, const char *fix, const char *format, ...)
{
    static const char *const labels[] = {"ok     ", "absent ", "PROBLEM"};
    static const enum colour colours[] = {COLOUR_GREEN, COLOUR_YELLOW, COLOUR_RED};
    va_list arguments;
    char text[1024];

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    fputs("  ", stdout);
    print_in_colour(stdout, colours[verdict], labels[verdict]);
    fputs("  ", stdout);
    print_safely(stdout, text);
    printf("%s%s\n", fix ? "\n           fix: " : "", fix ? fix : "");
    fflush(stdout);
    has_problem |= verdict == VERDICT_PROBLEM;
}

void doctor_say_in_child(void (*checks)(void), const char *what)
{
    int status = 0;
    pid_t child;

    fflush(stdout);
    child = fork();
    if (!child) {
        has_problem = false;
        alarm(CHECK_SECONDS);
        if (freopen("/dev/null", "w", stderr))
            checks();
        _exit(has_problem);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0 || WIFSIGNALED(status))
        doctor_say(VERDICT_PROBLEM, "install it again", "%s crashed or hung when tried", what);
    has_problem |= status != 0;
}

bool doctor_said_problem(void)
{
    return has_problem;
}

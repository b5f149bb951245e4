/* rewrite PTX: prints the file as --instrument would load it, and on standard error what that took.
 */
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "ptx/instrument.h"

int main(int count, char **words)
{
    struct instrumented result = {0};
    struct buffer text = {0};
    struct fault fault = {0};
    struct rusage usage;
    int error = count == 2 ? file_read(words[1], &text) : -1;
    uint64_t start = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    double megabytes = (double)text.size / 1e6, seconds;

    if (!error)
        error =
            ptx_instrument(buffer_span(&text), &(struct instrument_request){0}, &result, &fault);
    seconds = (double)(clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - start) / 1e9;
    getrusage(RUSAGE_SELF, &usage);
    if (!error)
        error = file_write_all(STDOUT_FILENO, buffer_span(&result.text));
    if (error)
        fprintf(stderr, "rewrite: %s\n", fault_text(&fault, error));
    else
        fprintf(stderr, "%.1f MB of PTX: %.0f MB/s, %ld MB of memory\n", megabytes,
                megabytes / seconds, usage.ru_maxrss / 1000);
    instrumented_free(&result);
    buffer_free(&text);
    return error != 0;
}

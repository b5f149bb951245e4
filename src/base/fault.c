#include "base/fault.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void fault_describe(struct fault *fault, const char *format, ...)
{
    /* An argument may be the earlier description. */
    struct fault described;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(described.text, sizeof(described.text), format, arguments);
    va_end(arguments);
    *fault = described;
}

const char *fault_text(struct fault *fault, int error)
{
    return fault->text[0] ? fault->text : strerror_r(-error, fault->text, sizeof(fault->text));
}

#include "cc/shared/words.h"

void words_split(const char *text, struct command *words)
{
    struct buffer word = {0};

    if (span_starts_with(span_of_string(text), "\xef\xbb\xbf"))
        text += 3;
    while (*(text += strspn(text, " \t\r\n"))) {
        char quote = 0;

        buffer_truncate(&word, 0);
        for (; *text && (quote || !strchr(" \t\r\n", *text)); text++) {
            if (*text == '\\' && text[1])
                buffer_append(&word, ++text, 1);
            else if (*text == quote || (!quote && (*text == '"' || *text == '\'')))
                quote = (char)(quote ? 0 : *text);
            else
                buffer_append(&word, text, 1);
        }
        words->failed |= word.failed;
        command_add(words, buffer_string(&word));
    }
    buffer_free(&word);
}

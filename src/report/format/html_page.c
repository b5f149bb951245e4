#include "report/format/html_page.h"

#include <inttypes.h>

#include "report/format/markup.h"

static void print_way_to_top(FILE *out, const char *source)
{
    for (const char *at = source; at && (at = strchr(at, '/')); at++)
        fputs("../", out);
}

void html_page_link_index(FILE *out, const char *source, const char *text)
{
    fputs("<a href=\"", out);
    print_way_to_top(out, source);
    fprintf(out, "index.html\">%s</a>", text);
}

const char *html_measure_name(enum measure measure)
{
    static const char *const names[MEASURE_COUNT] = {"Lines", "Functions", "Branches", "MC/DC"};

    return names[measure];
}

void html_page_tally(FILE *out, struct tally tally)
{
    unsigned share = tally_share(tally);

    if (!tally.total) {
        fputs("<span class=\"share\">-</span>", out);
        return;
    }
    fprintf(out,
            "<span class=\"share\">%u.%u%%</span> <span class=\"bar %s\"><i style=\"width:%u%%\">"
            "</i></span> <span class=\"fraction\">%" PRIu64 "/%" PRIu64 "</span>",
            share / 10, share % 10,
            share == 1000               ? "full"
            : share >= TALLY_FAIR_SHARE ? "fair"
                                        : "low",
            share / 10, tally.covered, tally.total);
}

static void print_header(FILE *out, const char *source, const char *title,
                         const struct tally *tallies)
{
    fputs("<header>\n<h1>", out);
    if (source) {
        html_page_link_index(out, source, "Coverage");
        fputs(" / ", out);
    }
    markup_text(out, title);
    fputs("</h1>\n<dl id=\"totals\">", out);
    for (int measure = 0; measure < MEASURE_COUNT; measure++) {
        if (!tallies[measure].total && measure != MEASURE_LINES)
            continue;
        fprintf(out, "<div><dt>%s</dt><dd>", html_measure_name(measure));
        html_page_tally(out, tallies[measure]);
        fputs("</dd></div>", out);
    }
    fputs("</dl>\n<button id=\"theme\" type=\"button\">Light or dark</button>\n</header>\n", out);
}

void html_page_start(FILE *out, const char *source, const struct tally *tallies)
{
    const char *title = source ? path_for_display(source) : "Coverage";

    fputs("<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n" HTML_SIGNATURE
          "\n<meta name=\"viewport\" content=\"width=device-width\">\n<title>",
          out);
    markup_text(out, title);
    fputs("</title>\n<link rel=\"stylesheet\" href=\"", out);
    print_way_to_top(out, source);
    fputs("style.css\">\n<script src=\"", out);
    print_way_to_top(out, source);
    fputs("control.js\"></script>\n</head>\n<body>\n", out);
    print_header(out, source, title, tallies);
    fputs("<main>\n", out);
}

void html_page_end(FILE *out)
{
    fputs("</main>\n</body>\n</html>\n", out);
}

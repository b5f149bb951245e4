/* What all pages of the HTML report have. */
#pragma once

#include <stdio.h>

#include "report/model/model.h"

/* A source's page is in this folder, under its absolute path. */
#define HTML_SOURCES_FOLDER "coverage"
/* By these a file is known to be one that a later report may replace. */
#define HTML_ASSET_SIGNATURE "/* Part of a gpuprof report. */"
#define HTML_SIGNATURE "<meta name=\"generator\" content=\"gpuprof\">"

/* Starts the page of a source, or the index if that is NULL, with a header that has the tallies. */
void html_page_start(FILE *out, const char *source, const struct tally *tallies);
void html_page_end(FILE *out);

/* A link from that page to the index. */
void html_page_link_index(FILE *out, const char *source, const char *text);

const char *html_measure_name(enum measure measure);

/* A percentage, a bar and a fraction. */
void html_page_tally(FILE *out, struct tally tally);

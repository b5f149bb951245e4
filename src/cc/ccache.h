/* `gpuprof-cc ccache COMPILER`: ccache must be outermost, so it is told to run gpuprof-cc. */
#pragma once

/*
 * Sets ccache's variables so that it does, next to the compiler, and so that it does not take a
 * plain build's objects for ours. What the user has set stays in force. 0 or a negative errno.
 */
int ccache_prepare(const char *ccache);

/* The path of ccache, to be freed, if `program` is that or a link to it. Else NULL. */
char *ccache_find(const char *program);

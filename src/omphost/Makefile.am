noinst_LTLIBRARIES += src/libomphost.la
BACK_ENDS += src/libomphost.la
src_libomphost_la_SOURCES = \
	src/omphost/hooks.c \
	src/omphost/omphost.c \
	src/omphost/omphost.h

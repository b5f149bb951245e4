if HAVE_HSA
noinst_LTLIBRARIES += src/libhsatool.la
BACK_ENDS += src/libhsatool.la
src_libhsatool_la_CPPFLAGS = $(AM_CPPFLAGS) $(HSA_CPPFLAGS)
src_libhsatool_la_SOURCES = \
	src/hsa/api.c \
	src/hsa/api.h \
	src/hsa/code.c \
	src/hsa/code.h \
	src/hsa/copy.c \
	src/hsa/copy.h \
	src/hsa/queue.c \
	src/hsa/queue.h \
	src/hsa/start.c \
	src/hsa/start.h \
	src/hsa/tool.c \
	src/hsa/tool.h
endif

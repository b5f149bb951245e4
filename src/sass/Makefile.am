src_libcommon_la_SOURCES += \
	src/sass/calls.c \
	src/sass/calls.h \
	src/sass/code.c \
	src/sass/code.h \
	src/sass/copies.c \
	src/sass/copies.h \
	src/sass/debug_rows.c \
	src/sass/debug_rows.h \
	src/sass/inlined_names.c \
	src/sass/inlined_names.h \
	src/sass/line_row.h \
	src/sass/line_table.c \
	src/sass/line_table.h \
	src/sass/map.c \
	src/sass/map.h \
	src/sass/relocations.c \
	src/sass/relocations.h

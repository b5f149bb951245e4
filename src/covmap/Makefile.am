src_libcommon_la_SOURCES += \
	src/covmap/cursor.h \
	src/covmap/entry.c \
	src/covmap/entry.h \
	src/covmap/file_list.c \
	src/covmap/file_list.h \
	src/covmap/holes.c \
	src/covmap/holes.h \
	src/covmap/regions.c \
	src/covmap/regions.h

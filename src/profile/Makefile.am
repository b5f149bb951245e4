src_libcommon_la_SOURCES += \
	src/profile/launch.c \
	src/profile/launch.h \
	src/profile/load_time.h \
	src/profile/mapping.c \
	src/profile/mapping.h \
	src/profile/names.c \
	src/profile/names.h \
	src/profile/pattern.c \
	src/profile/pattern.h \
	src/profile/profile.c \
	src/profile/profile.h \
	src/profile/raw.c \
	src/profile/raw.h \
	src/profile/rescue.h \
	src/profile/run.c \
	src/profile/run.h \
	src/profile/run_record.c \
	src/profile/run_record.h \
	src/profile/run_store.c \
	src/profile/run_store.h \
	src/profile/sections.c \
	src/profile/sections.h \
	src/profile/store.c \
	src/profile/store.h \
	src/profile/unit.c \
	src/profile/unit.h

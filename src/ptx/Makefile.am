src_libcommon_la_SOURCES += \
	src/ptx/code.c \
	src/ptx/code.h \
	src/ptx/derive.c \
	src/ptx/edit.c \
	src/ptx/edit.h \
	src/ptx/emit.c \
	src/ptx/emit.h \
	src/ptx/flow.c \
	src/ptx/flow.h \
	src/ptx/flush.c \
	src/ptx/groups.h \
	src/ptx/hold.c \
	src/ptx/lexer.c \
	src/ptx/lexer.h \
	src/ptx/loops.c \
	src/ptx/module.c \
	src/ptx/module.h \
	src/ptx/options.c \
	src/ptx/options.h \
	src/ptx/plan.c \
	src/ptx/plan.h \
	src/ptx/probe.c \
	src/ptx/probe.h \
	src/ptx/rewrite.c \
	src/ptx/rewrite.h \
	src/ptx/tune.c \
	src/ptx/tune.h

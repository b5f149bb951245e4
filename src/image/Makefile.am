src_libcommon_la_SOURCES += \
	src/image/image.h \
	src/image/survey.h

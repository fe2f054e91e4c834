/* The Ruby that Prong says it is. */
#ifndef PRONG_VM_BASE_LANGUAGE_H
#define PRONG_VM_BASE_LANGUAGE_H

#include "config.h"

#define LANGUAGE_VERSION "4.0.6"
#define LANGUAGE_RELEASE_DATE "2026-07-14"
/* On an engine that it has never heard of, a gem refuses to load or takes a path that nobody runs. */
#define LANGUAGE_ENGINE "ruby"

#if defined(__x86_64__)
#define LANGUAGE_PLATFORM "x86_64-linux"
#elif defined(__aarch64__)
#define LANGUAGE_PLATFORM "aarch64-linux"
#else
#define LANGUAGE_PLATFORM "unknown-linux"
#endif

#define LANGUAGE_COPYRIGHT "prong - Copyright (C) the Prong authors"
#define LANGUAGE_DESCRIPTION "prong " PACKAGE_VERSION " (ruby " LANGUAGE_VERSION ") +PRISM [" LANGUAGE_PLATFORM "]"

#endif

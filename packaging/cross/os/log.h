// Just enough of Apple's <os/log.h> for the oslog crate's C wrapper, so that the macOS code can be
// checked and linked without Apple's SDK. Builds on a Mac never see this file.
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef struct os_log_s *os_log_t;
typedef uint8_t os_log_type_t;
enum { LEASH_LOG_DEFAULT = 0, LEASH_LOG_INFO = 1, LEASH_LOG_DEBUG = 2, LEASH_LOG_ERROR = 16, LEASH_LOG_FAULT = 17 };

extern struct os_log_s _os_log_default;
#define OS_LOG_DEFAULT (&_os_log_default)

extern char __dso_handle;
bool os_log_type_enabled(os_log_t log, os_log_type_t type);
void _os_log_impl(void *image, os_log_t log, os_log_type_t type, const char *format, uint8_t *packed, uint32_t size);

// The log stores a format by its place in the image, so the format needs its own section.
#define os_log_with_type(log, type, format, ...)                                                     \
  do {                                                                                               \
    static const char stored[] __attribute__((section("__TEXT,__oslogstring,cstring_literals"))) =  \
        format;                                                                                      \
    uint8_t packed[__builtin_os_log_format_buffer_size(format, __VA_ARGS__)]                         \
        __attribute__((aligned(16)));                                                                \
    if (!os_log_type_enabled(log, type)) break;                                                      \
    __builtin_os_log_format(packed, format, __VA_ARGS__);                                            \
    _os_log_impl(&__dso_handle, log, type, stored, packed, sizeof packed);                           \
  } while (0)

#define os_log(log, ...) os_log_with_type(log, LEASH_LOG_DEFAULT, __VA_ARGS__)
#define os_log_info(log, ...) os_log_with_type(log, LEASH_LOG_INFO, __VA_ARGS__)
#define os_log_debug(log, ...) os_log_with_type(log, LEASH_LOG_DEBUG, __VA_ARGS__)
#define os_log_error(log, ...) os_log_with_type(log, LEASH_LOG_ERROR, __VA_ARGS__)
#define os_log_fault(log, ...) os_log_with_type(log, LEASH_LOG_FAULT, __VA_ARGS__)

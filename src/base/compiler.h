/* Where the two systems' C libraries differ. */
#pragma once

/* MinGW's own printf stands in for Microsoft's, which has no %zu. */
#if defined(_WIN32) && !defined(__clang__)
#define PLATFORM_PRINTF gnu_printf
#else
#define PLATFORM_PRINTF printf
#endif

#ifdef _WIN32
#define PLATFORM_OVER_QUOTA ENOSPC
#define PLATFORM_IS_WINDOWS true
#else
#define PLATFORM_OVER_QUOTA EDQUOT
#define PLATFORM_IS_WINDOWS false
#endif

#include "platform/parent.h"

#include "platform/windows/win32.h"

#include <winternl.h>

unsigned long process_parent_id(unsigned long id)
{
    SCOPED_POOL(scratch);
    HANDLE process = win32_own(scratch, OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, id));
    PROCESS_BASIC_INFORMATION basics;
    if (!process ||
        NtQueryInformationProcess(process, ProcessBasicInformation, &basics, sizeof basics, NULL))
        return 0;
    return (unsigned long)basics.InheritedFromUniqueProcessId;
}

/* Which process started another. */
#pragma once

/* In this system's own numbering, even for a process in a container. 0 when it cannot be told. */
unsigned long process_parent_id(unsigned long id);

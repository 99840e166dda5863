/* What a tracer that was given CAP_SYS_PTRACE by setcap does before it starts a program. */
#pragma once

/* It needs none for its own child, which could not open the session of a privileged parent. */
void give_up_file_capabilities(void);

/* Checks of drivers and devices. They use no vendor header, so they need no back end. */
#pragma once

/* These load a vendor's runtime, which may crash or hang: call them in a process of their own. */
void doctor_check_nvidia(void);
void doctor_check_amd(void);

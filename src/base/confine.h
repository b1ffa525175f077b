/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/*
 * Readies this process to parse what others have sent: closes inherited descriptors, becomes
 * "nobody" with no capabilities, and caps its memory. There is no way back.
 */
int confine_process(void);

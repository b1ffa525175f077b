/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* REASON(code, id, one sentence, the fix, the explanation). An id is never renamed or removed. */

#include "model/reasons/host.inc"
#include "model/reasons/guest.inc"
#include "model/reasons/platform.inc"
#include "model/reasons/loss.inc"
#include "model/reasons/trial.inc"
#include "model/reasons/start.inc"

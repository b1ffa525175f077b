/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "platform/libvirt/domain.h"
#include "policy/decision.h"

/* Logs a decision, with fields to search by. The domain's XML is never logged. */
void journal_decision(const char *operation, const struct domain *domain,
                      const struct verdict *verdict, const struct decision *decision);
void journal_trouble(const char *name, const char *what, int code);

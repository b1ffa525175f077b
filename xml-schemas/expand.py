#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""expand.py TABLE TEMPLATE: repeats each line with @NAME@ or @PROPERTY@ for every capability."""

import re
import sys
from pathlib import Path

table, template = (Path(name).read_text() for name in sys.argv[1:])
rows: list[tuple[str, str]] = re.findall(r'(?m)^CAPABILITY\(\w+,\s+"(.*?)",\s+"(.*?)"', table)
for line in template.splitlines():
    copies = (line.replace("@NAME@", name).replace("@PROPERTY@", member) for name, member in rows)
    print(*dict.fromkeys(copies), sep="\n")

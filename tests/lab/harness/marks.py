# SPDX-License-Identifier: LGPL-2.1-or-later
import pytest


def on_profiles(*profiles: str, slow: list[str]) -> pytest.MarkDecorator:
    """The slow ones run only when their scenario is named."""
    marked = [pytest.param(profile, marks=pytest.mark.slow) for profile in slow]
    return pytest.mark.parametrize("profile", [*profiles, *marked])

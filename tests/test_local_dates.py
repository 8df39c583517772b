"""Dates that people read or type are in their time zone."""

import pytest


@pytest.mark.parametrize(
    ("zone", "created", "clock"),
    [
        ("JST-9", "2026-11-30T22:30:00Z", "2026-12-01 07:30"),
        ("EST+5", "2026-12-02T03:00:00Z", "2026-12-01 22:00"),
        ("JST-9", "2026-12-01", "2026-12-01 by"),
        ("EST+5", "2026-12-01", "2026-12-01 by"),
    ],
)
def test_a_note_of_the_first_of_december(project, zone, created, clock):
    project.commit("Note", {"oak/memories/a.md": f"---\nid: m-a\ncreated: {created}\n---\n# Pay on time\n"})

    def said(*arguments):
        return project.spawn(*arguments, env={"TZ": zone}).out

    assert "2026-12-01" in said("memories", "--since", "2026-12-01", "--before", "2026-12-02")
    assert said("memories", "--before", "2026-12-01") == said("memories", "--since", "2026-12-02") == ""
    assert clock in said("show", "m-a")

"""Plans that keep their overview and to-dos in a YAML header, as Cursor writes them."""

from journals import Agent

PLAN = """---
name: Move billing
overview: Invoices go through a queue.
todos:
  - id: queue
    content: Add the queue
    status: completed
  - id: tell
    content: "Tell support: before Friday"
    status: pending
---

Start with the worker.
"""
BODY = """Invoices go through a queue.

Start with the worker.

## To-dos

- [x] Add the queue
- [ ] Tell support: before Friday"""


def test_a_plan_reads_the_same_private_and_shared(project):
    file = project.write(".cursor/plans/billing.plan.md", PLAN)
    Agent(project, "one", "cursor").asked("Plan it").uses("Write", file_path=str(file), content=PLAN)
    (plan,) = project.oak.list_plans().results
    assert (plan.title, plan.body) == ("Move billing", BODY)
    shared = project.oak.share_plan(plan.id)
    assert project.oak.show_plan(plan.id).body == BODY
    assert project.read(shared.path).count("Add the queue") == 1

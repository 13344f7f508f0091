"""Combines the pins of a workflow with those that its published sub-workflows brought along."""

from collections.abc import Mapping

from edgewise.models.common import Pins


def combine(
    workflows: Mapping[str, int | None], activities: Mapping[str, int | None], published: Mapping[str, Pins]
) -> Pins:
    """The first two have what each name means now, None if nothing. `published` is by sub-workflow.

    Usually all agree, and one flat list serves. Otherwise each sub-workflow keeps its own, so that it
    behaves just as it does alone.
    """
    flat = dict(workflows), dict(activities)
    agree = all(
        not pins.within
        and all(flat[0].setdefault(name, version) == version for name, version in pins.workflows.items())
        and all(flat[1].setdefault(name, version) == version for name, version in pins.activities.items())
        for pins in published.values()
    )
    workflows, activities = flat if agree else (workflows, activities)
    return Pins(
        workflows={name: version for name, version in workflows.items() if version},
        activities={name: version for name, version in activities.items() if version},
        within={} if agree else {name: pins for name, pins in published.items() if pins != Pins()},
    )

"""Lays a file over the stored object, and takes out what its manager no longer sends."""

from collections import Counter, deque
from typing import Any

from kubeverdict.applying.server_side.fields import Fields, fields_in, with_parents, without
from kubeverdict.applying.server_side.schema import MergeSchema
from kubeverdict.budget import Budget, prices


def merge(live: Any, new: Any, schema: MergeSchema, budget: Budget) -> Any:
    """Changes no argument. A null removes nothing from a map or a list that is merged."""
    if live and isinstance(live, list) and isinstance(new, list | None) and schema.is_merged:
        return _merge_lists(live, new or [], schema, budget)
    if live and isinstance(live, dict) and isinstance(new, dict | None) and not schema.is_atomic:
        sent = budget.over((new or {}).items(), 1)
        return live | {
            key: merge(live.get(key), item, schema.at(key), budget) for key, item in sent
        }
    return new


def _merge_lists(live: list[Any], new: list[Any], schema: MergeSchema, budget: Budget) -> list[Any]:
    """In the file's order. Somebody else's item stays ahead of the stored ones that it preceded."""
    written = {schema.key_of(item): item for item in budget.over(new, prices.ITEM)}
    pending = deque((schema.key_of(item), item) for item in budget.over(live, prices.ITEM))
    uses = Counter(key for key, _ in pending)
    twins = {key: item for key, item in pending if uses[key] == 1}
    shared, merged = deque(key for key in written if key in uses), []
    for key, item in written.items():
        while pending and not (shared and pending[0][0] == shared[0]):
            other, stored = pending.popleft()
            if other not in written:
                merged.append(stored)
            elif not shared:
                break
        if shared and shared[0] == key:
            shared.popleft()
            if pending:
                pending.popleft()
        merged.append(merge(twins.get(key), item, schema.items, budget))
    return merged + [stored for key, stored in pending if key not in written]


def prune(merged: Any, schema: MergeSchema, last: Fields, owned: Fields, budget: Budget) -> Any:
    """Without what the manager applied `last` time, unless it is still `owned` by anybody."""

    def present(value: Any) -> Fields:
        return with_parents(fields_in(value, schema, budget), schema)

    if last <= owned:
        return merged
    everything, last = present(merged), with_parents(last, schema)
    wanted = present(without(merged, schema, last)) | with_parents(owned, schema)
    # What nobody owns, such as a default, goes only along with what holds it.
    unwanted = everything - present(without(merged, schema, everything - wanted))
    return without(merged, schema, unwanted & last)

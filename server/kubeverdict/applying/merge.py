"""The three-way merge of `kubectl apply`: kubectl makes a patch, and kube-apiserver applies it.

The two steps are kept apart because of list items that share a key, such as a port for both TCP and
UDP. kubectl compares them in pairs, but the patch can only reach the first.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from kubeverdict.applying import rules
from kubeverdict.applying.patch_schema import PatchSchema
from kubeverdict.applying.stored import Json
from kubeverdict.budget import Budget, prices
from kubeverdict.findings import Violation
from kubeverdict.findings.paths import Place


class MergeError(Exception):
    def __init__(self, violation: Violation) -> None:
        self.violation = violation


@dataclass(slots=True)
class _ListPatch:
    items: list[Any]
    removed: set[str]
    order: list[str]
    key_of: Callable[[Any], str]


@dataclass(slots=True)
class _Replacement:
    value: Json


def three_way_merge(
    last_applied: Json, new: Json, live: Json, schema: PatchSchema, budget: Budget
) -> Json:
    """What `live` becomes. Changes no argument. Raises MergeError, with a path in `new`."""
    return _patch_map(live, _diff_maps(last_applied, new, live, schema, (), budget), budget)


def without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def indexes_by_key(items: list[Any], key_of: Callable[[Any], str]) -> dict[str, list[int]]:
    indexes: dict[str, list[int]] = {}
    for index, item in enumerate(items):
        indexes.setdefault(key_of(item), []).append(index)
    return indexes


def _diff_maps(
    last: Any, new: Json, live: Json, schema: PatchSchema, place: Place, budget: Budget
) -> Json:
    """In a patch, None removes a field."""
    budget.spend(prices.ITEM + len(new))
    last = last if isinstance(last, dict) else {}
    retain = schema.retains_keys and any(value is not None for value in new.values())
    patch: Json = dict.fromkeys((last | live if retain else last).keys() - new.keys())
    for field, value in new.items():
        applied, before = last.get(field), live.get(field)
        own, inner = schema.at(field), (*place, field)
        if isinstance(value, dict) and isinstance(before, dict):
            if own.is_replaced:
                patch[field] = _Replacement(value)
            elif changes := _diff_maps(applied, value, before, own, inner, budget):
                patch[field] = changes
        elif _is_merged(applied, value, before, own, inner, budget):
            if list_changes := _diff_lists(applied, value, before or [], own, inner, budget):
                patch[field] = list_changes
        elif value != before or type(value) is not type(before):  # In Python, 1 == True.
            _refuse_patch_of_nothing(applied, value, own, inner, budget)
            patch[field] = value
    return patch


def _is_merged(
    last: Any, new: Any, live: Any, schema: PatchSchema, place: Place, budget: Budget
) -> bool:
    """A list that is not stored is sent as it is, unless something has to be removed from it."""
    if not schema.is_merged or not isinstance(new, list):
        return False
    if live is None:
        return bool(last and _diff_lists(last, new, new, schema, place, budget))
    return isinstance(live, list)


def _refuse_patch_of_nothing(
    last: Any, new: Any, schema: PatchSchema, place: Place, budget: Budget
) -> None:
    """For what is no longer stored. kube-apiserver takes the patch's directives for fields."""
    if isinstance(last, dict) and isinstance(new, dict):
        removals = _diff_maps(last, new, new, schema, place, budget)
        if (schema.retains_keys and removals) or _has_list_patch(removals):
            raise MergeError(rules.GONE.at(*place))


def _has_list_patch(patch: Any) -> bool:
    if isinstance(patch, dict):
        return any(map(_has_list_patch, patch.values()))
    return isinstance(patch, _ListPatch) and bool(patch.order)


def _diff_lists(
    last: Any, new: list[Any], live: list[Any], schema: PatchSchema, place: Place, budget: Budget
) -> _ListPatch | None:
    last = last if isinstance(last, list) else []
    merge_key, key_of = schema.merge_key, schema.key_of
    order = [key_of(item) for item in budget.over(new, prices.ITEM)]
    last_items, live_items = _by_key(last, key_of), _by_key(live, key_of)
    if "" in order:
        raise MergeError(rules.MERGE_KEY.at(*place, order.index(""), key=merge_key, item="it"))
    if "" in last_items or "" in live_items:
        raise MergeError(rules.MERGE_KEY.at(*place, key=merge_key, item="a stored item"))
    new_indexes = indexes_by_key(new, key_of)
    removed = {key for key, each in last_items.items() if len(each) > len(new_indexes.get(key, ()))}
    removals, items = [], []
    for key, indexes in budget.over(new_indexes.items(), prices.ITEM):
        # kubectl pairs the items that share a key from the last to the first.
        twins = last_items.get(key, [])[::-1], live_items.get(key, [])[::-1]
        for index, applied, stored in zip_longest(indexes[::-1], *twins):
            if index is None or key in removed:
                break
            item, inner = new[index], (*place, index)
            if stored is None:
                _refuse_patch_of_nothing(applied, item, schema, inner, budget)
                items.append(item)
            elif len(indexes) == 1:
                items += _diff_items(applied, item, stored, schema, inner, budget)
            else:  # They all reach one item, where what is set wins over what is removed.
                removals += _diff_items(applied, item, item, schema, inner, budget)
                items += _diff_items(None, item, stored, schema, inner, budget)
    stored_order = [key_of(item) for item in budget.over(live, prices.ITEM)]
    # kubectl sorts the stored strings before it compares their order.
    is_in_order = order == stored_order or (not merge_key and order == sorted(stored_order))
    if is_in_order and not (items or removals or removed):
        return None
    remaining = iter(order)
    for key in (key_of(item) for item in items):
        if key not in remaining:  # kube-apiserver wants the patch in the order of the file.
            raise MergeError(rules.SCATTERED.at(*place, key=merge_key or "value"))
    return _ListPatch(removals + items, removed, order, key_of)


def _diff_items(
    last: Any, new: Any, live: Any, schema: PatchSchema, place: Place, budget: Budget
) -> list[Json]:
    """The item of a patch, or none."""
    if not (key := schema.merge_key):
        return []
    patch = _diff_maps(last, new, live, schema, place, budget)
    return [patch | {key: new[key]}] if patch else []


def _by_key(items: list[Any], key_of: Callable[[Any], str]) -> dict[str, list[Any]]:
    indexes = indexes_by_key(items, key_of)
    return {key: [items[index] for index in each] for key, each in indexes.items()}


def _patch_map(live: Json, patch: Json, budget: Budget) -> Json:
    budget.spend(len(live))  # Items that share a key patch the same one again and again.
    merged = dict(live)
    for field, change in patch.items():
        before = merged.get(field)
        if change is None:
            merged.pop(field, None)
        elif isinstance(change, _Replacement):
            merged[field] = change.value
        elif isinstance(change, _ListPatch):
            merged[field] = _patch_list(before if isinstance(before, list) else [], change, budget)
        elif isinstance(change, dict) and isinstance(before, dict):
            merged[field] = _patch_map(before, change, budget)
        elif isinstance(change, list) and isinstance(before, list):
            merged[field] = change
        else:
            merged[field] = without_nulls(change)
    return merged


def _patch_list(live: list[Any], patch: _ListPatch, budget: Budget) -> list[Any]:
    budget.spend(prices.ITEM * len(live))
    key_of = patch.key_of
    merged = [item for item in live if key_of(item) not in patch.removed]
    first = _first_places([key_of(item) for item in merged])
    for item in patch.items:
        place = first.setdefault(key_of(item), len(merged))
        if place == len(merged):
            merged.append(item)
        elif isinstance(item, dict):
            merged[place] = _patch_map(merged[place], item, budget)
    # An added item counts as stored if it took the place that a removed one left.
    stored = _first_places([key_of(item) for item in merged[: len(live)]])
    return _in_order(merged, _first_places(patch.order), stored, key_of)


def _in_order(
    items: list[Any], written: dict[str, int], stored: dict[str, int], key_of: Callable[[Any], str]
) -> list[Any]:
    """As in the file. An item that somebody else added stays ahead of those that it preceded."""
    keyed = [(key_of(item), item) for item in items]
    own = sorted((each for each in keyed if each[0] in written), key=lambda each: written[each[0]])
    others = [each for each in keyed if each[0] not in written]
    others.sort(key=lambda each: stored[each[0]])
    ordered, taken = [], 0
    for key, item in own:
        while taken < len(others) and stored[others[taken][0]] < stored.get(key, -1):
            ordered.append(others[taken][1])
            taken += 1
        ordered.append(item)
    return ordered + [item for _, item in others[taken:]]


def _first_places(keys: list[str]) -> dict[str, int]:
    return {key: index for index, key in reversed(list(enumerate(keys)))}

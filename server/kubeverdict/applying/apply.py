"""What applying a file would leave, on the client's side or on the server's."""

from collections.abc import Iterable
from itertools import islice

from msgspec import Struct

from kubeverdict.applying.client_side import apply_on_client
from kubeverdict.applying.creation import as_created
from kubeverdict.applying.merge import MergeError
from kubeverdict.applying.merged import Merged
from kubeverdict.applying.patch_schema import PatchSchema
from kubeverdict.applying.server_side import apply as server_side
from kubeverdict.applying.server_side.fields import Fields
from kubeverdict.applying.server_side.managers import Manager, author_of, managers_of
from kubeverdict.applying.server_side.refusals import check_nulls
from kubeverdict.applying.server_side.schema import MergeSchema
from kubeverdict.applying.stored import Json, last_applied_to, was_stored
from kubeverdict.budget import Budget
from kubeverdict.decoding.document import Document
from kubeverdict.findings import Violation
from kubeverdict.v1 import service_pb2 as api

_NO_MANAGERS = (
    "is applied to an old object without managedFields, so nothing is removed and nothing "
    "conflicts; print it with kubectl get --show-managed-fields"
)


class Applied(Struct):
    new: Merged
    old: Document | None
    """As it is stored."""
    note: str = ""


class Applier(Struct, kw_only=True):
    """For the objects of one kind."""

    options: api.ApplyOptions
    patch_schema: PatchSchema
    merge_schema: MergeSchema
    namespace: str
    """For an object that names none."""
    most_refusals: int
    budget: Budget

    def apply(self, written: Document, old: Document | None) -> Applied:
        """Raises UnreadableRecord."""
        new = written.value
        if self.options.side == api.APPLY_SIDE_CLIENT:
            return self._on_client(new, written, old)
        managers = managers_of(old.value, self.budget) if old else []
        name = self.options.field_manager
        if not name and any(manager.has_applied for manager in managers):
            author = author_of(self._owned_by(new), managers)
            name = author.name if author else ""
        if name or self.options.side == api.APPLY_SIDE_SERVER:
            return self._on_server(new, written, old, managers, name or server_side.KUBECTL)
        return self._on_client(new, written, old)

    def _on_client(self, new: Json, written: Document, old: Document | None) -> Applied:
        schema, live = self.patch_schema, None
        last_applied: Json = {}
        if old:
            last_applied = last_applied_to(old.value) or (
                {} if was_stored(old.value) else old.value
            )
            live = (old := self._as_stored(old, new)).value
        try:
            merged = apply_on_client(new, live, last_applied, self.namespace, schema, self.budget)
        except MergeError as error:
            return Applied(Merged(new, written, schema, [error.violation]), old)
        return Applied(Merged(merged, written, schema), old)

    def _on_server(
        self, new: Json, written: Document, old: Document | None, managers: list[Manager], name: str
    ) -> Applied:
        schema, force = self.merge_schema, self.options.force_conflicts
        merged, note = new, ""
        faults = self._first(server_side.check_file(new, schema))
        if old and not faults:
            if not was_stored(old.value):
                managers = [Manager(name, self._owned_by(old.value))]
            elif not managers and self._owned_by(new):
                note = _NO_MANAGERS
            old = self._as_stored(old, new)
            merged, faults = server_side.apply_on_server(
                new, old.value, schema, managers, name=name, force=force, budget=self.budget
            )
        faults = self._first(faults or check_nulls(merged, schema))
        return Applied(Merged(merged, written, schema, faults), old, note)

    def _first(self, faults: Iterable[Violation]) -> list[Violation]:
        return list(islice(faults, self.most_refusals))

    def _owned_by(self, file: Json) -> Fields:
        return server_side.owned_by_applying(file, self.merge_schema, self.budget)

    def _as_stored(self, old: Document, new: Json) -> Document:
        if was_stored(old.value) or not self.patch_schema.mirror:  # A custom kind may be a Job too.
            return old
        return Document(as_created(old.value, new), old.size, old.repeats, old.locate)

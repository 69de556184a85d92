"""Editing a record that someone else may have changed since the page was opened."""

from typing import Any

from django import forms


class MergingForm(forms.ModelForm):
    """Applies only what its user changed, and asks again where both of them changed the same field.

    The page sends back each value that it showed, in a hidden input beside the field.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for field in self.fields.values():
            field.show_hidden_initial = True

    def full_clean(self) -> None:
        conflicts = self._merge() if self.is_bound else {}
        super().full_clean()
        for name, theirs in conflicts.items():
            self.add_error(name, f"Someone else has since changed this to “{theirs}”. Save again to replace it.")

    def _merge(self) -> dict[str, str]:
        """Bring the data up to date with the record. Returns the other person's value for each field in conflict."""
        data, conflicts = self.data.copy(), {}  # type: ignore[attr-defined]
        edited = [bound for bound in self if bound.field.show_hidden_initial]
        for bound in edited:
            has_changed, shown = bound.field.has_changed, data.get(bound.html_initial_name)
            now = "" if bound.initial is None else str(bound.field.prepare_value(bound.initial))
            if shown is not None and has_changed(bound.initial, shown):
                if bound.name not in self.changed_data:
                    data[bound.html_name] = now
                elif has_changed(bound.initial, bound.data):
                    conflicts[bound.name] = now
            data[bound.html_initial_name] = now
        self.data = data
        self.__dict__.pop("changed_data", None)
        return conflicts

    def save(self, commit: bool = True) -> Any:
        """Only the changed columns are written: a whole save could undo an activation, or a new password."""
        record = super().save(commit=False)
        if commit:
            columns = {field.name for field in record._meta.concrete_fields}.intersection(self.changed_data)
            record.save(update_fields=None if record._state.adding else columns)
        return record

"""The chain of migrations that converts a model file of any released format to the current one.

A migration works on JSON and arrays alone and imports no model class, so that it stays valid
when the classes change.
"""

from collections.abc import Callable, Sequence

from nervura.errors import NervuraError
from nervura.serialization.document import ModelDocument
from nervura.serialization.migrations.format_1 import migrate_format_1

type Migration = Callable[[ModelDocument], ModelDocument]
"""A pure function from a document of one format to the equivalent document of the next."""

MIGRATIONS: tuple[Migration, ...] = (migrate_format_1,)
"""Item `i` converts format `i + 1` to format `i + 2`."""

FORMAT_VERSION = len(MIGRATIONS) + 1


def migrate_document(
    document: ModelDocument, version: int, migrations: Sequence[Migration] = MIGRATIONS
) -> ModelDocument:
    """Convert `document` from format `version` by applying each later migration in order."""
    latest_version = len(migrations) + 1
    if type(version) is not int or not 1 <= version <= latest_version:
        raise NervuraError(
            f"format is {version!r}; expected an integer from 1 to {latest_version}."
        )
    for migrate in migrations[version - 1 :]:
        document = migrate(document)
    return document

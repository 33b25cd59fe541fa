import pytest

import nervura
from nervura.serialization import registry

TYPES = registry.list_registered_types()


@pytest.mark.parametrize(("tag", "cls"), TYPES.items())
def test_tags_and_classes_correspond_one_to_one(tag, cls):
    assert registry.get_registered_type(tag) is cls
    assert registry.get_type_tag(cls) == tag


def test_every_public_trainable_estimator_is_registered():
    exported = [getattr(nervura, name) for name in nervura.__all__]
    assert {cls for cls in exported if hasattr(cls, "fit_steps")} <= set(TYPES.values())


def test_a_subclass_does_not_inherit_the_tag():
    class SOM(nervura.SOM):
        pass

    with pytest.raises(nervura.NervuraError, match=r"cannot contain a .*<locals>\.SOM"):
        registry.get_type_tag(SOM)


@pytest.mark.parametrize("tag", ["", "maps", "maps.", ".som", "os.system", "__init__.x"])
def test_an_unknown_tag_is_rejected(tag):
    with pytest.raises(nervura.NervuraError, match="is not registered"):
        registry.get_registered_type(tag)

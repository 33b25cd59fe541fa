"""Type tags of table maps."""

from nervura.tabular.mapping.model import TableModel
from nervura.tabular.transactions.recipe import EntityRecipe

TYPES = {
    "tabular.entity_recipe": EntityRecipe,
    "tabular.map_model": TableModel,
}

"""What the names of a transaction table's columns say about their roles."""

from nervura.features.column_names import split_words

_KEY_WORDS = {
    *("id", "no", "nr", "num", "number", "numero", "code", "cod", "codigo", "key", "ref", "uuid"),
    *("name", "nome", "email", "unique", "de", "do", "da"),
}
_ENTITY_WORDS = {
    *("customer", "cust", "client", "cliente", "buyer", "user", "usuario", "member", "account"),
    *("card", "donor", "subscriber", "patient", "paciente", "cpf", "email", "kunde"),
    *("machine", "maquina", "device", "sensor", "meter", "vehicle"),
}
_ORDER_WORDS = {
    *("order", "invoice", "receipt", "transaction", "txn", "basket", "cart", "ticket", "bill"),
    *("pedido", "fatura", "factura", "nota", "cupom", "transacao"),
}
_AMOUNT_WORDS = {
    *("amount", "amt", "total", "subtotal", "revenue", "sales", "spend", "spent", "value", "paid"),
    *("valor", "receita", "importe", "monto", "betrag", "umsatz", "montant"),
}
_PRICE_WORDS = {"price", "unitprice", "preco", "precio", "preis", "prix"}
_UNIT_WORDS = {"unit", "unitario", "each"}
_QUANTITY_WORDS = {"quantity", "qty", "units", "quantidade", "qtd", "qtde", "cantidad", "menge"}
_PART_WORDS = {
    *("tax", "taxes", "vat", "discount", "discounts", "shipping", "freight", "fee", "fees", "tip"),
    *("refund", "refunded", "compare", "weight", "imposto", "desconto", "frete"),
}


def is_entity_name(column_name: str) -> bool:
    """Return whether the name denotes the key of a customer, an account or a machine."""
    return _is_key_name(column_name, _ENTITY_WORDS)


def is_order_name(column_name: str) -> bool:
    """Return whether the name denotes the key of an order."""
    return _is_key_name(column_name, _ORDER_WORDS)


def _is_key_name(column_name: str, nouns: set[str]) -> bool:
    words = {
        word if word in nouns else word.removesuffix("id") for word in split_words(column_name)
    }
    return bool(words & nouns) and words <= {*nouns, *_KEY_WORDS, "", "uu"}


def classify_number(column_name: str) -> str | None:
    """Return "amount", "price" (of one unit), "quantity", or None for any other number.

    >>> list(map(classify_number, ["Total price", "Valor unitário", "Qty", "Tax amount"]))
    ['amount', 'price', 'quantity', None]
    """
    words = set(split_words(column_name))
    if words & _PART_WORDS:
        return None
    if words & _QUANTITY_WORDS:
        return "quantity"
    if words & _AMOUNT_WORDS:
        return "price" if words & _UNIT_WORDS else "amount"
    return "price" if words & _PRICE_WORDS else None

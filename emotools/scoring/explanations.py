"""KEY_why as JSON, for the commands and the API alike."""

from collections.abc import Sequence

from emotools.arrays import FloatArray
from emotools.records.byte_columns import ByteColumn, concatenate_columns, join_lists, replace_with_null
from emotools.records.editing import serialize_scores
from emotools.scales import round_scores
from emotools.weighted_mean import PRIOR, WeightedTerms, compute_contributions


def _serialize_terms(
    names: ByteColumn | bytes, counts: ByteColumn | bytes, values: ByteColumn | bytes, shares: ByteColumn
) -> ByteColumn:
    """Return an object for each row, preceded by a comma."""
    parts = b',{"term":', names, b',"count":', counts, b',"value":', values, b',"share":', shares, b"}"
    return concatenate_columns(parts, len(shares.starts))


def serialize_explanations(terms: WeightedTerms, scores: FloatArray, dimensions: Sequence[str]) -> ByteColumn:
    """Return for each text a JSON list of its terms and then its prior, or null. `scores` is (texts, dimensions)."""
    contributions = compute_contributions(terms, scores)
    names = list(map(terms.names.__getitem__, contributions.terms.tolist()))
    objects = _serialize_terms(
        ByteColumn.from_scalars(names),
        ByteColumn.from_numbers(contributions.counts),
        serialize_scores(dimensions, contributions.values),
        serialize_scores(dimensions, contributions.shares),
    )
    prior: ByteColumn | bytes = b""
    if terms.prior:
        [values] = serialize_scores(dimensions, round_scores(terms.prior.values)).to_list()
        shares = serialize_scores(dimensions, contributions.prior_shares)
        prior = _serialize_terms(b'"%b"' % PRIOR.encode(), b"1", values, shares)
    return replace_with_null(join_lists(objects, contributions.offsets, prior), terms.is_null)

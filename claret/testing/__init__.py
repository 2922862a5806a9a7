"""Conformance checks for plugin authors.

@pytest.mark.parametrize("case", claret.testing.cases("foo"), ids=str)
def test_keeps_its_contract(case):
    case()
"""

from claret.testing.conformance import ConformanceCase, cases
from claret.testing.contract import ContractError

__all__ = ["ConformanceCase", "ContractError", "cases"]

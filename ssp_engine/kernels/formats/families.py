"""The lines of a family of itemsets, each made from an earlier one."""

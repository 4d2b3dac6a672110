"""Itemsets in tree order, gathered straight into the columns of a batch."""

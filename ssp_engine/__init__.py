"""Frequent itemsets and association rules under a hard memory cap."""

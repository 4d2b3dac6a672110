"""What is computed from a finished store: counts, itemsets, rules, recommendations, and its soundness."""

"""The model: keys, requests, failures and budgets."""

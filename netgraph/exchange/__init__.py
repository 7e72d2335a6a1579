"""Networks in other forms: the formula, the exports and the imports."""

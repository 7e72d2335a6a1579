"""The search behind `fit`: from a table to the best network of each size.

For each family of networks and each fold of the rows, a generous network is trained and then
pruned step by step to nothing. The rows that each fold held out say how good each family is at each
size, and the choice is made on that curve.
"""

"""The report: one HTML file of sections, whose charts are inline SVG.

`learning`, `scores` and `spreads` turn arrays into `Chart`s and `Table`s. `page` writes them.
"""
